"""Attempts vote by value, and the winner's own table becomes the prediction."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import ValidationError

from runs import equivalence, fingerprint
from runs.answer import Answer
from runs.errors import RunError
from runs.events import FORMAT, Record
from runs.files import write_atomically
from runs.folder import RunFolder
from runs.trace import Trace

DOUBTED = 0.25
"""Under the setting `weigh`, each doubt about an answer multiplies its vote by this."""


@dataclass(frozen=True)
class Ballot:
    attempt: int
    answer: Answer | None
    clean: bool
    """Whether the attempt finished with the reason "answered"."""
    weight: float = 1


class Vote(Record):
    format: int = FORMAT
    winner: int
    """The attempt whose table is the prediction."""
    groups: list[list[int]]
    """The attempts that answered, grouped by equal answers. The winner's group comes first."""
    counted: list[int]
    """The attempts whose ballots counted. The rest were empty or failed, beside better ones."""
    support: list[float]
    """For each group, the summed weight of its counted ballots."""
    firm: bool
    """Whether the winner finished cleanly and holds a value. If not, one such attempt would beat it."""
    confidence: float
    """The share of all attempts that agree with the winner."""
    answer: str
    """The fingerprint of the winner's saved answer."""
    prediction: str
    """The fingerprint of its CSV."""


def ballot(trace: Trace) -> Ballot:
    clean = trace.finished is not None and trace.finished.reason == "answered"
    weight = DOUBTED ** len(trace.doubts) if trace.started.settings.get("weigh") else 1
    return Ballot(trace.started.attempt, trace.answer, clean, weight)


def vote(question: str, ballots: Iterable[Ballot]) -> Vote | None:
    """The answer with the most weight, the earliest among equals; None if no attempt answered.

    Only the best kind of ballot counts: one that holds a value beats an empty one, then a clean one beats
    one whose attempt failed or still runs.
    """
    ballots = list(ballots)
    answers = {each.attempt: each.answer for each in ballots if each.answer is not None}
    if not answers:
        return None
    clean = {each.attempt for each in ballots if each.clean}
    kinds = {n: (not equivalence.is_empty(answer), n in clean) for n, answer in answers.items()}
    best = max(kinds.values())
    counted = sorted(n for n, kind in kinds.items() if kind == best)
    groups = equivalence.group(answers, ordered=equivalence.asks_for_order(question))
    weights = {each.attempt: each.weight for each in ballots if each.attempt in counted}

    def support(group: list[int]) -> float:
        return sum(weights.get(n, 0) for n in group)

    groups.sort(key=lambda group: (support(group), -_earliest(group, counted)), reverse=True)
    winner = next(n for n in groups[0] if n in counted)
    return Vote(
        winner=winner,
        groups=groups,
        counted=counted,
        support=[support(group) for group in groups],
        firm=all(best),
        confidence=len(groups[0]) / len(ballots),
        answer=answers[winner].fingerprint(),
        prediction=fingerprint.of_text(answers[winner].to_csv()),
    )


def _earliest(group: list[int], counted: list[int]) -> float:
    return min((n for n in group if n in counted), default=float("inf"))


def decided(vote: Vote, remaining: int) -> bool:
    """Whether the winner stands, whatever `remaining` later attempts answer."""
    if remaining <= 0:
        return True
    leader, *rivals = (
        (support, -_earliest(group, vote.counted))
        for group, support in zip([*vote.groups, []], [*vote.support, 0], strict=True)
    )
    return vote.firm and all((support + remaining, order) < leader for support, order in rivals)


def publish(folder: RunFolder, task_id: str, question: str, ballots: Iterable[Ballot]) -> Vote | None:
    """Vote, then write the prediction and the vote, each atomically. With no answer, nothing is written."""
    by_attempt = {each.attempt: each for each in ballots}
    result = vote(question, by_attempt.values())
    if result and (answer := by_attempt[result.winner].answer):
        write_atomically(folder.prediction_path(task_id), answer.to_csv())
        write_atomically(folder.vote_path(task_id), result.model_dump_json() + "\n")
    return result


def withdraw(folder: RunFolder, task_id: str) -> None:
    folder.prediction_path(task_id).unlink(missing_ok=True)
    folder.vote_path(task_id).unlink(missing_ok=True)


def read_vote(folder: RunFolder, task_id: str) -> Vote | None:
    """The vote last published for a task, if any was."""
    path = folder.vote_path(task_id)
    try:
        result = Vote.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise RunError(f"{path} is damaged; resume the run to vote again.") from None
    if result.format > FORMAT:
        raise RunError(f"{path} was written by a newer sql-harness; upgrade to read it.")
    return result
