"""Which attempt comes next. Every task gets one before any gets two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from harness.data.tasks import Task
from runs.vote import Ballot, Vote, decided

AUTO_ATTEMPTS = 10
AUTO_LEAD = 3
"""Under `auto`, an answer this many votes ahead is no longer disputed."""


@dataclass
class Standing:
    """Where one task stands."""

    task: Task
    most: int
    auto: bool
    ballots: dict[int, Ballot] = field(default_factory=dict)
    """Of the attempts that have finished, by number."""
    salvaged: Ballot | None = None
    """The answer of an interrupted attempt, which stands until another is written."""
    running: set[int] = field(default_factory=set)
    lead: int = 0
    """How many votes the winner is ahead."""
    decided: bool = False
    disputed: bool = False
    halted: str = ""
    """Why the task gets no more attempts, if something outside them is the cause."""

    @classmethod
    def of(cls, task: Task, attempts: int | Literal["auto"]) -> "Standing":
        return cls(task, AUTO_ATTEMPTS if attempts == "auto" else attempts, attempts == "auto")

    @property
    def begun(self) -> int:
        return len(self.ballots) + len(self.running)

    @property
    def remaining(self) -> int:
        return max(self.most - len(self.ballots), 0)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return 1 if self.halted or self.decided or not self.remaining else len(self.ballots) / self.most

    def count(self, vote: Vote) -> None:
        self.lead = math.ceil(vote.support[0] - max(vote.support[1:], default=0))
        self.disputed = len(vote.groups) > 1
        self.decided = decided(vote, self.remaining) or (self.auto and self.lead >= AUTO_LEAD)

    def next_number(self) -> int:
        return next(
            number for number in count(1) if number not in self.ballots and number not in self.running
        )

    def wants_attempt(self) -> bool:
        """Start no attempt that those in flight could make needless."""
        if self.halted:
            return False
        if not self.ballots:
            return not self.running
        if self.next_number() < max(self.ballots):
            return True  # one that was interrupted, and that an undisturbed run would have counted
        if self.decided or self.begun >= self.most:
            return False
        needed = (self.remaining - self.lead + 1) // 2
        return len(self.running) < max(min(needed, AUTO_LEAD - self.lead) if self.auto else needed, 1)

    def urgency(self) -> tuple[int, int, int]:
        return min(self.begun, 2), self.lead + len(self.running) if self.auto else 0, self.begun


def pick(standings: Sequence[Standing]) -> Standing | None:
    wanting = (standing for standing in standings if standing.wants_attempt())
    return min(wanting, key=Standing.urgency, default=None)
