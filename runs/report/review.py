"""One task of a run, read from its records and held against the gold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from sys import intern
from typing import Any

from runs import fingerprint
from runs.folder import RunFolder, natural_order
from runs.scoring import Gold
from runs.scoring.difference import NO_PREDICTION, Verdict
from runs.scoring.table import Table
from runs.trace import Trace
from runs.vote import Vote, ballot, read_vote, vote
from runs.wording import ending

PROMPT = "prompt "


@dataclass(frozen=True)
class Attempt:
    """The figures of one attempt."""

    seconds: float | None
    """None if it is unfinished, or a cached reply makes its time meaningless."""
    tokens: int
    ending: str
    merit: float
    """Its own answer's score; without gold, 1 for any answer."""
    voted: float
    """The merit of the vote over this attempt and those before it."""


@dataclass(frozen=True)
class Outcome:
    """All that a page keeps of a task once its details are rendered."""

    task_id: str
    question: str
    identity: str
    """The fingerprint of the input files and guidelines; empty if no attempt could read them."""
    models: set[str]
    setup: dict[str, Any]
    """The settings of its first attempt, and the fingerprint of each prompt that its attempts used."""
    attempts: list[Attempt]
    answered: bool
    agreement: float | None
    score: float | None
    cause: str
    """Why it failed, in one of a few fixed phrases; empty if it did not."""
    reason: str
    service: bool
    """Whether the model's server failed it, so that it says nothing of the run's quality."""

    @property
    def merit(self) -> float:
        return float(self.answered) if self.score is None else self.score

    @property
    def status(self) -> str:
        if not self.answered:
            return "unanswered"
        if self.score is None:
            return "answered"
        return "right" if self.score == 1 else "partial" if self.score else "wrong"

    @property
    def tokens(self) -> int:
        return sum(attempt.tokens for attempt in self.attempts)

    def seconds(self, first: int | None = None) -> float | None:
        """The time of the `first` attempts, or of all. None unless all were timed, whatever `first` is."""
        times = [attempt.seconds for attempt in self.attempts if attempt.seconds is not None]
        return sum(times[:first]) if times and len(times) == len(self.attempts) else None


class Review:
    """A task's attempts, their vote and, if the gold has the task, their verdicts."""

    def __init__(self, folder: RunFolder, task_id: str, gold: Gold | None) -> None:
        self.folder, self.task_id = folder, task_id
        self.traces = folder.traces(task_id)
        self.question = self.traces[0].started.question if self.traces else ""
        self.briefing = next((t.started.briefing for t in self.traces if t.started.briefing), "")
        self.warnings = list(dict.fromkeys(text for t in self.traces for text in t.started.warnings))
        self.ballots = [ballot(trace) for trace in self.traces]
        self.answers = {each.attempt: each.answer for each in self.ballots if each.answer}
        self.vote: Vote | None = read_vote(folder, task_id) or vote(self.ballots)
        self.answered = folder.prediction_path(task_id).is_file()
        self.gold: Table | None = None
        self.verdict: Verdict | None = None
        self.verdicts: dict[int, Verdict] = {}
        if gold and task_id in gold.task_ids:
            key = gold.key(task_id)
            self.gold = key.table
            self.verdict = key.judge_run(folder, task_id)
            self.verdicts = {
                n: key.judge(answer, self.traces[0].started.guidelines) for n, answer in self.answers.items()
            }

    def outcome(self) -> Outcome:
        stops = {trace.finished.reason for trace in self.traces if trace.finished}
        service = "service" in stops and "answered" not in stops
        cause, reason = self._failure(service)
        read = next((trace.started for trace in self.traces if trace.started.inputs), None)
        return Outcome(
            task_id=self.task_id,
            question=self.question,
            identity=fingerprint.of_value([read.inputs, read.guidelines]) if read else "",
            models={trace.started.model for trace in self.traces},
            setup=self._setup(),
            attempts=[self._attempt(index, trace) for index, trace in enumerate(self.traces)],
            answered=self.answered,
            agreement=self.vote.confidence if self.vote else None,
            score=self.verdict.score if self.verdict else None,
            cause=cause,
            reason=reason,
            service=service,
        )

    def _setup(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for trace in reversed(self.traces):
            prompts = trace.started.prompts or self.folder.manifest().prompts
            found |= trace.started.settings or self.folder.manifest().settings
            found |= {PROMPT + name: intern(digest) for name, digest in prompts.items() if trace.used(name)}
        return found

    def _failure(self, service: bool) -> tuple[str, str]:
        """The cause and the reason."""
        difference = self.verdict.difference if self.verdict else None
        if self.answered and not difference:
            return "", ""
        if self.answered and difference:
            return "service failure" if service else difference.cause, difference.reason
        failed = [t for t, each in zip(self.traces, self.ballots, strict=True) if not each.clean]
        if not failed:
            return NO_PREDICTION.cause, NO_PREDICTION.reason
        cause = "service failure" if service else Counter(map(ending, failed)).most_common(1)[0][0]
        detail = next((t.finished.detail for t in failed if t.finished and ending(t) == cause), "")
        return cause, f"{cause}: {detail}" if detail else cause

    def _attempt(self, index: int, trace: Trace) -> Attempt:
        so_far = vote(self.ballots[: index + 1])
        return Attempt(
            seconds=trace.finished.seconds if trace.finished and not trace.cached else None,
            tokens=trace.tokens,
            ending=ending(trace),
            merit=self._merit(trace.started.attempt),
            voted=self._merit(so_far.winner) if so_far else 0,
        )

    def _merit(self, attempt: int) -> float:
        return self.verdicts[attempt].score if attempt in self.verdicts else float(attempt in self.answers)


def reviews(folder: RunFolder, gold: Gold | None) -> Iterator[Review]:
    """One at a time, so that only one task's answers are in memory."""
    for task_id in sorted(folder.predicted().union(folder.task_ids()), key=natural_order):
        yield Review(folder, task_id, gold)
