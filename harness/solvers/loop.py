"""An attempt: turns until there is an answer, then the checks and the review."""

from harness.solvers import second_look, stepwise
from harness.solvers.agent import Agent
from runs.events import Stop


def attempt(agent: Agent) -> Stop:
    settings = agent.settings
    with agent.session:
        agent.load_toolkit()
        if (
            settings.read_first
            and agent.opening.prepared.documents.with_data
            and not agent.opening.only_calls
        ):
            agent.read_first()
        planned = settings.strategy == "stepwise" and stepwise.solve(agent)
        reason = "answered" if planned else _solve(agent)
        if reason == "answered":
            second_look.take(agent)
        return reason


def _solve(agent: Agent) -> Stop:
    reason: Stop = "max_turns"
    stumbles = 0
    while agent.turns_left > 0:
        outcome = agent.turn()
        if outcome == "answered":
            return "answered"
        stumbles = 0 if outcome in ("ran", "failed") else stumbles + 1
        if stumbles == agent.settings.max_stumbles:
            reason = "repeated" if outcome == "repeated" else "malformed"
            break
    if agent.settings.sql_only:  # every reply was already its best answer
        return reason
    agent.conversation.tell(agent.say("last_turn"))
    return "answered" if agent.turn() == "answered" else reason
