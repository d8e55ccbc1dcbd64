"""Plan one step, code it, run it, and have a verifier judge whether the plan is enough.

If it is not, a router adds a step or withdraws the wrong one. The method is that of DS-STAR.
"""

from dataclasses import dataclass

from harness.solvers.consulting import consult, preview
from harness.solvers.loop import Loop, Wrapper
from runs.events import Planned, Stop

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


class Stepwise(Wrapper):
    def solve(self, loop: Loop) -> Stop:
        with self.attempt.optional("planning"):
            self._plan(loop)
        if loop.outcome != "answered":
            loop.tell("plan_done")
        return self.inner.solve(loop)

    def _plan(self, loop: Loop) -> None:
        attempt = self.attempt
        steps: list[Step] = []
        withdrawn: list[Step] = []
        for round in range(1, MOST_ROUNDS + 1):
            _, plan = consult(attempt, "plan", steps=steps, withdrawn=withdrawn)
            attempt.sink(Planned(steps=[*(step.plan for step in steps), plan]))
            loop.conversation.tell(
                attempt.profile.render("step", number=len(steps) + 1, plan=plan, withdrawn=withdrawn)
            )
            steps.append(self._carry_out(loop, plan))
            verdict, lack = consult(attempt, "verify", ["enough", "more"], steps=steps)
            if verdict == "enough" or (steps[-1].answered and not verdict):
                return
            if loop.turns_left <= 0 or round == MOST_ROUNDS or attempt.meter.hurry:
                return
            choices = ["add", *(f"replace {number}" for number in range(1, len(steps) + 1))]
            route, _ = consult(attempt, "route", choices, steps=steps, lack=lack)
            kept = choices.index(route) - 1 if route in choices[1:] else len(steps)
            steps, withdrawn = steps[:kept], steps[kept:]

    def _carry_out(self, loop: Loop, plan: str) -> Step:
        attempt, before = self.attempt, len(self.attempt.ran)
        for _ in range(TURNS_A_STEP):
            if loop.turn() in ("answered", "ran") or loop.turns_left <= 0:
                break
        cells = [ran for ran in attempt.ran[before:] if not ran.failed] or attempt.ran[before:][-1:]
        outputs = [ran.output for ran in cells if ran.output]
        if answered := loop.outcome == "answered":
            outputs.append(preview(attempt.answer))
        chars = int(3 * WORK_SHARE * attempt.settings.context_window / MOST_ROUNDS)
        code = "\n".join(ran.code for ran in cells)
        return Step(plan, code[:chars], "\n".join(outputs)[-chars:], answered)
