"""A whole run's figures, from the outcomes of its tasks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from runs.folder import Manifest, RunFolder
from runs.report.review import Attempt, Outcome
from runs.scoring import Gold


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are known."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


@dataclass(frozen=True)
class Effort:
    """What a task gave and cost on average, had the run stopped at some number of attempts."""

    voted: float | None
    best: float | None
    """Had the best attempt always won the vote."""
    seconds: float | None
    tokens: float | None


@dataclass(frozen=True)
class Run:
    index: int
    name: str
    manifest: Manifest
    outcomes: list[Outcome]
    gold: Gold | None
    prompts: dict[str, str]
    """Their texts, by fingerprint."""

    @property
    def judged(self) -> list[Outcome]:
        """The tasks that count: with gold, those that it has."""
        return [outcome for outcome in self.outcomes if not self.gold or outcome.score is not None]

    @property
    def merit(self) -> float | None:
        return mean(outcome.merit for outcome in self.judged)

    @property
    def models(self) -> list[str]:
        return sorted({model for outcome in self.outcomes for model in outcome.models})

    @property
    def attempts(self) -> list[Attempt]:
        return [attempt for outcome in self.outcomes for attempt in outcome.attempts]

    @property
    def times(self) -> list[float]:
        return [attempt.seconds for attempt in self.attempts if attempt.seconds is not None]

    @property
    def median_time(self) -> float | None:
        return median(self.times) if self.times else None

    @property
    def failures(self) -> list[tuple[str, list[Outcome]]]:
        """The failed tasks by cause, the most common first."""
        causes = defaultdict(list)
        for outcome in self.outcomes:
            if outcome.cause:
                causes[outcome.cause].append(outcome)
        return sorted(causes.items(), key=lambda item: -len(item[1]))

    @property
    def waste(self) -> list[tuple[str, int, float]]:
        """How attempts ended without an answer: how many, and their share of the tokens."""
        tokens = defaultdict(list)
        for attempt in self.attempts:
            tokens[attempt.ending].append(attempt.tokens)
        total = sum(map(sum, tokens.values())) or 1
        found = [(how, len(each), sum(each) / total) for how, each in tokens.items() if how != "answered"]
        return sorted(found, key=lambda each: -each[2])

    def efforts(self) -> list[Effort]:
        """For 1 attempt, 2 attempts and so on. A task that stopped earlier keeps its last result."""
        most = max((len(outcome.attempts) for outcome in self.outcomes), default=0)
        return [self._effort(first) for first in range(1, most + 1)]

    def _effort(self, first: int) -> Effort:
        judged = [outcome.attempts[:first] for outcome in self.judged if outcome.attempts]
        return Effort(
            voted=mean(attempts[-1].voted for attempts in judged),
            best=mean(max(attempt.merit for attempt in attempts) for attempts in judged),
            seconds=mean(outcome.seconds(first) for outcome in self.outcomes),
            tokens=mean(sum(each.tokens for each in outcome.attempts[:first]) for outcome in self.outcomes),
        )


def names(folders: Sequence[RunFolder]) -> list[str]:
    """The folders' own names if they differ, else their paths."""
    names = [folder.out.resolve().name for folder in folders]
    return names if len(set(names)) == len(names) else [str(folder.out) for folder in folders]
