"""Attempts vote by value, and the winner's own table becomes the prediction."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import Field, ValidationError

from runs import equivalence, fingerprint
from runs.answer import Answer
from runs.errors import RunError
from runs.events import FORMAT, Answered, Record
from runs.files import write_atomically
from runs.folder import RunFolder
from runs.standing import Trust, assessment, trust
from runs.trace import Trace, read

EMPTY = 0.45
"""The vote of an empty answer. Different mistakes all find nothing, so it takes three to beat a value."""


@dataclass(frozen=True)
class Ballot:
    attempt: int
    answer: Answer | None
    clean: bool
    """Whether the attempt finished with the reason "answered"."""
    weight: float = 1
    probability: float = 0
    fingerprint: str = ""
    """Of the answer."""


class Vote(Record):
    format: int = FORMAT
    winner: int
    """The attempt whose table is the prediction."""
    groups: list[list[int]]
    """The attempts that answered, grouped by equal answers. The winner's group comes first."""
    counted: list[int]
    """The attempts whose ballots counted. The rest failed, beside better ones."""
    support: list[float]
    """For each group, the summed weight of its counted ballots."""
    orders: list[list[int]] = Field(default_factory=list)
    """The winning group's counted attempts, grouped by the order of their rows. The winner's come first."""
    order_support: list[float] = Field(default_factory=list)
    firm: bool
    """Whether the winner finished cleanly. If not, one attempt that does could beat it."""
    confidence: float
    """The share of all attempts that agree with the winner."""
    answer: str
    """The fingerprint of the winner's saved answer."""
    prediction: str
    """The fingerprint of its CSV."""
    ballots: str = ""
    """The fingerprint of what was voted on, so that the same vote need not be counted again."""


def ballot(trace: Trace) -> Ballot:
    clean = trace.finished is not None and trace.finished.reason == "answered"
    started, probability = trace.started, assessment(trace).probability
    weight = (
        started.weight if started.weight is not None else probability if started.settings.get("weigh") else 1
    )
    marks = [event.fingerprint for event in trace.of(Answered)]
    return Ballot(started.attempt, trace.answer, clean, weight, probability, "".join(marks[-1:]))


def vote(ballots: Iterable[Ballot]) -> Vote | None:
    """The answer with the most weight, the earliest among equals; None if no attempt answered.

    The order of rows does not part answers: the winning group votes on it afterwards.
    """
    ballots = sorted(ballots, key=lambda each: each.attempt)
    answers = {each.attempt: each.answer for each in ballots if each.answer is not None}
    if not answers:
        return None
    clean = {each.attempt for each in ballots if each.clean}
    empty = {n for n, answer in answers.items() if equivalence.is_empty(answer)}
    valued = {n: answer for n, answer in answers.items() if n not in empty}
    # An attempt that failed, or still runs, counts only for want of one that finished.
    counted = sorted(((valued.keys() & clean) or set(valued)) | (empty & clean) or empty)
    weights = {
        each.attempt: each.weight * (EMPTY if each.attempt in empty else 1)
        for each in ballots
        if each.attempt in counted
    }

    def support(group: list[int]) -> float:
        return sum(weights.get(n, 0) for n in group)

    def ranked(groups: list[list[int]]) -> list[list[int]]:
        return sorted(filter(None, groups), key=lambda group: (-support(group), _earliest(group, counted)))

    groups = ranked([*equivalence.group(valued, ordered=False), sorted(empty)])
    orders = ranked(equivalence.group({n: answers[n] for n in groups[0] if n in counted}, ordered=True))
    winner = orders[0][0]
    return Vote(
        winner=winner,
        groups=groups,
        counted=counted,
        support=list(map(support, groups)),
        orders=orders,
        order_support=list(map(support, orders)),
        firm=winner in clean,
        confidence=len(groups[0]) / len(ballots),
        answer=answers[winner].fingerprint(),
        prediction=fingerprint.of_text(answers[winner].to_csv()),
        ballots=_fingerprint(ballots),
    )


def _fingerprint(ballots: Iterable[Ballot]) -> str:
    return fingerprint.of_value(sorted((b.attempt, b.clean, float(b.weight), b.fingerprint) for b in ballots))


def _earliest(group: list[int], counted: list[int]) -> float:
    return min((n for n in group if n in counted), default=float("inf"))


def decided(vote: Vote, remaining: int) -> bool:
    """Whether the winner stands, rows and order, whatever `remaining` later attempts answer."""

    def holds(groups: list[list[int]], supports: list[float]) -> bool:
        leader, *rivals = (
            (support, -_earliest(group, vote.counted))
            for group, support in zip([*groups, []], [*supports, 0], strict=True)
        )
        return all((support + remaining, order) < leader for support, order in rivals)

    return remaining <= 0 or (
        vote.firm and holds(vote.groups, vote.support) and holds(vote.orders, vote.order_support)
    )


def published(folder: RunFolder, task_id: str, ballots: Sequence[Ballot]) -> Vote | None:
    """The vote on these very ballots, if it and its prediction are on disk."""
    with suppress(OSError, RunError):
        last = read_vote(folder, task_id)
        if last and last.ballots == _fingerprint(ballots):
            return last if fingerprint.of_file(folder.prediction_path(task_id)) == last.prediction else None
    return None


def publish(
    folder: RunFolder,
    task_id: str,
    ballots: Sequence[Ballot],
    count: Callable[[Sequence[Ballot]], Vote | None] = vote,
) -> Vote | None:
    """Vote, then write the prediction and the vote, each atomically. With no answer, nothing is written."""
    result = count(ballots)
    if result and (answer := next(each.answer for each in ballots if each.attempt == result.winner)):
        write_atomically(folder.prediction_path(task_id), answer.to_csv())
        write_atomically(folder.vote_path(task_id), result.model_dump_json() + "\n")
    return result


def withdraw(folder: RunFolder, task_id: str) -> None:
    """Remove a task's vote, and its prediction if these records account for it."""
    if not is_foreign(folder, task_id):
        folder.prediction_path(task_id).unlink(missing_ok=True)
    folder.vote_path(task_id).unlink(missing_ok=True)


def is_foreign(folder: RunFolder, task_id: str) -> bool:
    """Whether a prediction is there that a person, another program or a run with other records wrote."""
    path = folder.prediction_path(task_id)
    if not path.is_file():
        return False
    found = fingerprint.of_file(path)
    with suppress(RunError):
        if (last := read_vote(folder, task_id)) and last.prediction == found:
            return False
    # A kill may have come between the prediction and its vote.
    written = (event.answer for trace in folder.traces(task_id) for event in trace.of(Answered))
    return all(fingerprint.of_text(answer.to_csv()) != found for answer in written)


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


def trust_in(folder: RunFolder, task_id: str) -> tuple[Trace, Trust] | None:
    """The attempt whose answer is a task's prediction, and how far that can be trusted."""
    result = read_vote(folder, task_id)
    if (
        result
        and (path := folder.trace_path(task_id, result.winner)).exists()
        and (winner := read(path)).events
    ):
        return winner, trust(winner, result.confidence)
    return None
