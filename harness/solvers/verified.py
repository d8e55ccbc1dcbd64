"""Answers that need no model: the user's own query, and that of a verified example."""

from harness.query.adapting import adapted
from harness.query.editing import answering
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Turn
from runs.errors import HarnessError
from runs.events import Assessed, Given
from scouting.relevance import terms

AS_GIVEN, ADAPTED = 0.99, 0.95
LEAST_TERMS = 2
"""A shorter follow-up means what came before it, even if it has been kept."""


def answer_without_model(attempt: Attempt) -> Assessed | None:
    brief = attempt.brief
    if brief.task.query:
        attempt.sink(Given(by="user" if brief.task.chance is None else "candidate"))
        if attempt.run([answering(brief.task.query)], turn := Turn("")) != "answered":
            raise HarnessError(turn.outputs[-1])
        if brief.task.chance is None:
            return Assessed(signs={}, probability=AS_GIVEN)
        return Assessed(
            signs={}, probability=brief.task.chance, reasons=["it is one of several likely queries"]
        )
    if brief.earlier and len(terms(brief.task.question)) < LEAST_TERMS:
        return None
    found = [
        (example, query)
        for example in reversed(brief.prepared.examples)
        if (query := adapted(example, brief.task.question, brief.context))
    ]
    for example, query in sorted(found, key=lambda pair: pair[1] != pair[0].sql):
        if query != example.sql and not _finds_something(attempt, query):
            continue
        if attempt.run([answering(query)], Turn("")) == "answered":
            attempt.sink(Given(by="example", example=example.question))
            return Assessed(signs={}, probability=AS_GIVEN if query == example.sql else ADAPTED)
    return None


def _finds_something(attempt: Attempt, query: str) -> bool:
    """Another of its values may have depended on the old one, as a country does on a city."""
    answer = attempt.trial(answering(query), is_first=True)
    return bool(answer and any(map(any, answer.rows)))
