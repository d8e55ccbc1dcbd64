"""An answer has been written. The checks and the reviewer may each send it back once."""

from harness.solvers.agent import Agent
from harness.solvers.consulting import consult, preview
from harness.solvers.conversation import Turn
from runs.events import Judged

MOST_SAMPLES = 3
MOST_REVISING_TURNS = 5
LEAST_PROBE_SECONDS = 2
CODE_CHARS = 6000


def take(agent: Agent) -> None:
    settings = agent.settings
    if settings.check:
        with agent.optional("the checks"):
            doubts = _check(agent)
            if settings.resample:
                _sample_again(agent, doubts)
            elif doubts or (agent.changes and not settings.sql_only):
                _send_back(agent, doubts)
    if settings.review:
        with agent.optional("the review"):
            if objection := _review(agent):
                _send_back(agent, objection)


def _check(agent: Agent) -> list[str]:
    from harness.query import checks

    answer = agent.answers[-1]
    work = checks.Work(agent.opening.context(), agent.ran, answer, lambda query: _look(agent, query))
    doubts = checks.doubts(work, only_sql=agent.settings.sql_only)
    agent.sink(Judged(by="checks", answer=answer.fingerprint(), doubts=doubts))
    return doubts


def _sample_again(agent: Agent, doubts: list[str]) -> None:
    """If no answer passes the checks, the earliest of the least doubted stands."""
    turns = agent.conversation.turns
    samples, before = [(doubts, turns[-1])], len(turns) - 1
    with agent.optional("sampling again"):
        while samples[-1][0] and len(samples) < MOST_SAMPLES and agent.turns_left > 0:
            if turns[before:]:
                agent.discard()
            if agent.turn() == "answered":
                samples.append((_check(agent), turns[-1]))
    doubts, best = min(samples, key=lambda sample: len(sample[0]))
    if agent.ran[-1].code != best.cells[-1]:
        turns[before:] = [Turn(best.text)]
        agent.run(best.cells, turns[-1])
        agent.sink(Judged(by="checks", answer=agent.answers[-1].fingerprint(), doubts=doubts))


def _send_back(agent: Agent, doubts: list[str]) -> None:
    """The answer stands unless the model writes another."""
    agent.conversation.tell(agent.say("sent_back", points=doubts))
    for _ in range(min(max(agent.turns_left, 1), MOST_REVISING_TURNS)):
        outcome = agent.turn()
        if outcome == "answered" and agent.settings.check:
            _check(agent)
        if outcome in ("answered", "said", "repeated"):
            return


def _review(agent: Agent) -> list[str]:
    from harness.query.provenance import behind, last_query

    answer, source = agent.answers[-1], behind(last_query(agent.ran))
    code = "\n\n".join(ran.code for ran in agent.ran if not ran.failed)
    verdict, reasons = consult(
        agent,
        "review",
        ["accept", "revise"],
        code=code[-CODE_CHARS:],
        answer=preview(answer),
        source=source,
        records=source and _look(agent, source),
    )
    objection = [reasons or agent.say("no_reason")] if verdict == "revise" else []
    agent.sink(Judged(by="reviewer", answer=answer.fingerprint(), doubts=objection))
    return objection


def _look(agent: Agent, query: str) -> str | None:
    """What the session shows for a query of the harness's own. It changes nothing, so it is not recorded."""
    seconds = max(LEAST_PROBE_SECONDS, 4 * max(ran.seconds for ran in agent.ran))
    cell = f"print(sql({query!r}).to_csv(index=False))"
    result = agent.session.run(cell, min(seconds, agent.settings.cell_timeout))
    return None if result.failed else result.output.strip()
