"""Plan one step, code it, run it, and have a verifier judge whether the plan is enough.

If it is not, a router adds a step or withdraws the wrong one. The method is that of DS-STAR.
"""

from dataclasses import dataclass

from harness.solvers.agent import Agent
from harness.solvers.consulting import consult, preview
from runs.events import Planned

MOST_ROUNDS = 10
TURNS_A_STEP = 3
WORK_SHARE = 1 / 4
"""Of the context, for the code and output of all steps."""


@dataclass(frozen=True)
class Step:
    plan: str
    code: str
    output: str
    answered: bool


def solve(agent: Agent) -> bool:
    """Whether the plan ended with an answer. If not, the agent has been told to write one."""
    steps: list[Step] = []
    withdrawn: list[Step] = []
    with agent.optional("planning"):
        for round in range(1, MOST_ROUNDS + 1):
            _, plan = consult(agent, "plan", steps=steps, withdrawn=withdrawn)
            agent.sink(Planned(steps=[*(step.plan for step in steps), plan]))
            agent.conversation.tell(
                agent.opening.profile.render("step", number=len(steps) + 1, plan=plan, withdrawn=withdrawn)
            )
            steps.append(_carry_out(agent, plan))
            verdict, lack = consult(agent, "verify", ["enough", "more"], steps=steps)
            if verdict == "enough" or (steps[-1].answered and not verdict):
                break
            if agent.turns_left <= 0 or round == MOST_ROUNDS:
                break
            choices = ["add", *(f"replace {number}" for number in range(1, len(steps) + 1))]
            route, _ = consult(agent, "route", choices, steps=steps, lack=lack)
            kept = choices.index(route) - 1 if route in choices[1:] else len(steps)
            steps, withdrawn = steps[:kept], steps[kept:]
    if steps and steps[-1].answered:
        return True
    agent.conversation.tell(agent.say("plan_done"))
    return False


def _carry_out(agent: Agent, plan: str) -> Step:
    before = len(agent.ran)
    for _ in range(TURNS_A_STEP):
        outcome = agent.turn()
        if outcome in ("answered", "ran") or agent.turns_left <= 0:
            break
    cells = [ran for ran in agent.ran[before:] if not ran.failed] or agent.ran[before:][-1:]
    outputs = [ran.output for ran in cells if ran.output]
    if outcome == "answered":
        outputs.append(preview(agent.answers[-1]))
    chars = int(3 * WORK_SHARE * agent.settings.context_window / MOST_ROUNDS)
    code = "\n".join(ran.code for ran in cells)
    return Step(plan, code[:chars], "\n".join(outputs)[-chars:], outcome == "answered")
