"""Which attempt comes next, and for how long. Every task gets its share before any gets more."""

import heapq
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from statistics import median

from harness.config.settings import Settings
from harness.data.tasks import Task
from runs.events import Finished
from runs.vote import Vote, decided

AUTO_ATTEMPTS = 10
AUTO_LEAD = 3
"""Under `auto`, an answer this many votes ahead is no longer disputed."""
RETURN = 3
"""A paused attempt goes on with at least this many times its last share, so that some slow ones end."""
LEAST_SECONDS = 0.5


@dataclass
class Standing:
    """Where one task stands."""

    task: Task
    most: int
    auto: bool
    exhaustive: bool = False
    """Every attempt is made, whatever the vote."""
    finished: set[int] = field(default_factory=set)
    running: set[int] = field(default_factory=set)
    shares: dict[int, float] = field(default_factory=dict)
    """The last share of each attempt that is running or paused."""
    lead: int = 0
    """How many votes the winner is ahead."""
    probability: float = 0
    decided: bool = False
    disputed: bool = False
    halted: str = ""
    """Why the task gets no more attempts, if something outside them is the cause."""

    @classmethod
    def of(cls, task: Task, settings: Settings) -> "Standing":
        most = AUTO_ATTEMPTS if settings.attempts == "auto" else settings.attempts
        return cls(task, most, settings.attempts == "auto", settings.all_attempts)

    @property
    def begun(self) -> int:
        return len(self.finished) + len(self.running)

    @property
    def remaining(self) -> int:
        return max(self.most - len(self.finished), 0)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return 1 if self.halted or self.decided or not self.remaining else len(self.finished) / self.most

    def count(self, vote: Vote, probability: float = 1) -> None:
        """`probability` is the winning attempt's own."""
        self.lead = math.ceil(vote.support[0] - max(vote.support[1:], default=0))
        self.disputed, self.probability = len(vote.groups) > 1, probability * vote.confidence
        settled = decided(vote, self.remaining) or (self.auto and self.lead >= AUTO_LEAD)
        self.decided = settled and not self.exhaustive

    def next_number(self) -> int:
        return next(number for number in count(1) if number not in self.finished | self.running)

    def wants_attempt(self) -> bool:
        """Start no attempt that those in flight could make needless."""
        if self.halted:
            return False
        if not self.finished:
            return not self.running
        if self.next_number() < max(self.finished):
            return True  # one that was interrupted, and that an undisturbed run would have counted
        if self.decided or self.begun >= self.most:
            return False
        needed = (self.remaining - self.lead + 1) // 2
        needed = min(needed, AUTO_LEAD - self.lead) if self.auto else needed
        return self.exhaustive or len(self.running) < max(needed, 1)

    def urgency(self) -> tuple[int, float, float]:
        """First the untried, then the paused, second attempts and later ones. Of each, the least sure."""
        had = self.shares.get(self.next_number(), 0)
        return min(self.begun, 2), had, (self.probability - 1) / max(self.begun, 1)


class Schedule:
    def __init__(self, standings: Iterable[Standing], workers: int) -> None:
        self.standings = list(standings)
        self.places = {standing.task.id: place for place, standing in enumerate(self.standings)}
        self.workers = workers
        self.waiting: list[tuple[tuple[int, float, float], int]] = []
        self.parts = [0.0] * len(self.standings)
        self.progress, self.unfinished = 0.0, len(self.standings)
        self.needed: deque[float] = deque(maxlen=50)
        """The seconds of the latest attempts that answered."""
        self.pauses = 0
        for standing in self.standings:
            self.update(standing)

    def update(self, standing: Standing) -> None:
        """After any change to it."""
        place = self.places[standing.task.id]
        before, self.parts[place] = self.parts[place], standing.progress
        self.progress += standing.progress - before
        self.unfinished += (before == 1) - (standing.progress == 1)
        if standing.wants_attempt():
            heapq.heappush(self.waiting, (standing.urgency(), place))

    def ended(self, finished: Finished) -> None:
        self.pauses += finished.reason == "paused"
        if finished.reason == "answered":
            self.needed.append(finished.seconds)

    def start(self, left: float) -> tuple[Standing, int] | None:
        """The next attempt that is worth starting with `left` seconds to go. Its share is in its standing."""
        while self.waiting:
            urgency, place = heapq.heappop(self.waiting)
            standing, had = self.standings[place], urgency[1]
            if standing.wants_attempt() and standing.urgency() == urgency and left > had / RETURN:
                number = standing.next_number()
                standing.running.add(number)
                standing.shares[number] = max(self._share(left), RETURN * had)
                self.update(standing)
                return standing, number
        return None

    def _share(self, left: float) -> float:
        """An equal one, unless that is too little for anything: then some tasks answered beat all begun."""
        equal = max(left * self.workers / max(self.unfinished, self.workers), LEAST_SECONDS)
        if self.needed:
            return max(equal, 2 * median(self.needed))
        return float(equal * 2 ** min(self.pauses // (self.workers + 1), 20))
