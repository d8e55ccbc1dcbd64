"""The batch: start attempts, record their events, and keep the best answer so far on disk."""

import logging
import math
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness.batch import resume
from harness.batch.earlier import Earlier, data_of
from harness.batch.executors import Executor, open_executor
from harness.batch.ledger import Ledger
from harness.batch.overlay import lay_over
from harness.batch.schedule import Schedule, Standing
from harness.batch.summary import Summary, summarise
from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.data.tasks import Task
from harness.models.background import in_background
from harness.models.base import Model
from harness.session import containment
from harness.solvers.job import Job
from harness.solvers.meter import Share
from runs import submission
from runs.events import Answered, Event, Finished, Replied, Started
from runs.folder import RunFolder
from runs.report.terminal import printable
from runs.vote import Ballot, Vote, vote

log = logging.getLogger("harness")

Progress = Callable[[float], None]
"""Takes the number of tasks done, with fractions for those under way."""

POLL_SECONDS = 0.2
SUBMISSION_SECONDS = 10
LAST_VOTES_SECONDS = 1
OUTAGE_SECONDS = 60
OUTAGE_ATTEMPTS = 3
"""A server is given up once it has sent no reply for so long, and so many attempts have failed meanwhile."""


@dataclass(frozen=True)
class Sitting:
    """What lasts from one question of a chat to the next."""

    model: Model
    warned: set[str] = field(default_factory=set)


class Batch:
    def __init__(
        self,
        tasks: Sequence[Task],
        out: Path,
        settings: Settings,
        profile: Profile,
        base: RunFolder | None = None,
        sitting: Sitting | None = None,
    ) -> None:
        """With `base`, `out` starts as a copy of that run, in which these tasks are answered again."""
        self.base = base
        self.began = time.monotonic()
        self.deadline = self.began + (settings.time_limit or math.inf)
        self.settings = settings
        self.profile = profile
        self.folder = RunFolder(out, settings.records)
        self.standings = {task.id: Standing.of(task, settings) for task in tasks}
        self.ledgers: dict[str, Ledger] = {}
        self.inbox: queue.SimpleQueue[tuple[str, int, Event | BaseException]] = queue.SimpleQueue()
        self.stopped: str | None = None
        self.model = sitting.model if sitting else None
        self.warned = sitting.warned if sitting else set[str]()
        self.last_reply = self.began
        self.failures_since = 0
        self.listed = [task.listed.task_id for task in tasks if task.listed]
        self.submitted = self.began
        self.may_submit = True
        self.places: submission.Places = {}
        self.in_flight = 0
        self.patience = math.inf
        """When a vote is no longer waited for."""

    def run(self, source: Path, fresh: bool = False, progress: Progress | None = None) -> Summary:
        tasks = [standing.task for standing in self.standings.values()]
        with resume.locked(self.folder):
            manifest = resume.new_manifest(source, self.settings, self.profile)
            inherited = lay_over(self.base, self.folder, manifest, self.standings) if self.base else None
            self._open(Earlier(self.folder, tasks, manifest, fresh, inherited))
            if self.schedule.waiting or not self.folder.has_manifest():
                self.earlier.write_manifest()
                self.folder.keep_prompts(self.profile.texts().values())
            if self.schedule.waiting:
                for gap in (gap for gap in containment() if gap not in self.warned):
                    self.warned.add(gap)
                    log.warning(gap)
                executor = open_executor(self.settings, lambda *news: self.inbox.put(news), self.model)
                with self._catching_signals(), closing(executor):
                    self._work(executor, progress)
            self._submit()
            seconds = time.monotonic() - self.began
            return summarise(self.ledgers.values(), seconds, self.stopped, self.settings.quiet)

    def _open(self, earlier: Earlier) -> None:
        earlier.check()
        self.earlier, self.inputs = earlier, earlier.inputs()
        replacing = set(earlier.to_replace)
        self.may_submit = not (replacing or earlier.strays)
        for name, standing in self.standings.items():
            self.ledgers[name] = Ledger(
                self.folder, standing, name in replacing, len(self.standings) == 1, self._count
            )
        self.schedule = Schedule(self.standings.values(), self.settings.in_flight)

    def _work(self, executor: Executor, progress: Progress | None) -> None:
        self._fill(executor, progress)
        while self.in_flight and not self._is_over():
            if isinstance(self._receive(POLL_SECONDS), Started | Finished) and not self._is_over():
                self._fill(executor, progress)
                if time.monotonic() > self.submitted + SUBMISSION_SECONDS:
                    self._submit()
        for _ in range(self.inbox.qsize()):
            self._receive(0)
        if self.settings.time_limit and any(each.wants_attempt() for each in self.standings.values()):
            self.stopped = self.stopped or "time_limit"

    def _is_over(self) -> bool:
        if self.in_flight and time.monotonic() >= self.deadline:
            self.stopped = self.stopped or "time_limit"
        return bool(self.stopped)

    def _fill(self, executor: Executor, progress: Progress | None) -> None:
        left = self.deadline - time.monotonic()
        while self.in_flight < self.settings.in_flight and (chosen := self.schedule.start(left)):
            standing, number = chosen
            share = Share(standing.shares[number], left, self.ledgers[standing.task.id].replies(number))
            self.in_flight += 1
            executor.start(Job(standing.task, self.settings, self.profile, number, standing.disputed, share))
        if progress:
            progress(round(self.schedule.progress, 6))

    def _count(self, ballots: Sequence[Ballot]) -> Vote | None:
        """Large tables can take seconds to compare, which a run that is told to stop does not wait for."""
        if len({each.fingerprint for each in ballots if each.answer}) < 2:
            return vote(ballots)
        if time.monotonic() > self.patience:
            return None
        counting = in_background(partial(vote, ballots))
        while not wait([counting], POLL_SECONDS).done:
            if self._is_over():
                self.patience = min(self.patience, time.monotonic() + LAST_VOTES_SECONDS)
            if time.monotonic() > self.patience:
                return None
        return counting.result()

    def _receive(self, seconds: float) -> Event | None:
        try:
            task_id, number, event = self.inbox.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(event, BaseException):
            raise event
        if number in self.standings[task_id].running:
            self._record(self.ledgers[task_id], number, event)
            self.in_flight -= number not in self.standings[task_id].running
            if isinstance(event, Started | Answered | Finished):
                self.schedule.update(self.standings[task_id])
                self.places.pop(task_id, None)
        return event

    def _record(self, ledger: Ledger, number: int, event: Event) -> None:
        if isinstance(event, Started):
            data = data_of(ledger.standing.task)
            if event.inputs and self.inputs.setdefault(data, event.inputs) != event.inputs:
                ledger.standing.running.remove(number)
                ledger.standing.halted = "changed"
                self._halt(data)
                return
            self._warn(event)
            run = self.earlier.manifest
            event = event.model_copy(
                update={"prompts": run.prompts, "task_file": run.input if event.listed else ""}
            )
        ledger.record(number, event)
        self._watch_server(event)
        if isinstance(event, Finished):
            self.schedule.ended(event)
        if isinstance(event, Finished) and event.reason not in resume.RETRIED and not ledger.replacing:
            self.earlier.replaced(ledger.id)
            self.may_submit = True

    def _halt(self, data: tuple[Path, ...]) -> None:
        """Data has changed in mid-run: no attempt on its new state may join those on the old."""
        log.warning("The data changed during the run; to answer on its new state, start again.")
        for standing in self.standings.values():
            if data_of(standing.task) == data and standing.wants_attempt():
                standing.halted = "changed"

    def _submit(self) -> None:
        if self.listed and self.may_submit:
            submission.write(self.folder, self.listed, self.earlier.stale, self.places)
        self.submitted = time.monotonic()

    def _watch_server(self, event: Event) -> None:
        """A run with a time limit keeps trying: its user has said how long to wait."""
        if isinstance(event, Replied) and not event.reply.cached:
            self.last_reply, self.failures_since = time.monotonic(), 0
        elif isinstance(event, Finished) and event.reason == "service" and not self.settings.time_limit:
            self.failures_since += 1
            silent = time.monotonic() - self.last_reply
            if silent >= OUTAGE_SECONDS and self.failures_since >= OUTAGE_ATTEMPTS:
                self.stopped = self.stopped or "outage"

    def _warn(self, started: Started) -> None:
        for warning in started.warnings:
            if warning not in self.warned and not self.settings.quiet:
                self.warned.add(warning)
                log.warning(
                    printable(f"{started.task_id}: {warning}" if len(self.standings) > 1 else warning)
                )

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def stop(number: int, _frame: object) -> None:
            self.stopped = signal.Signals(number).name

        caught = (
            (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        )
        previous = {number: signal.signal(number, stop) for number in caught}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
