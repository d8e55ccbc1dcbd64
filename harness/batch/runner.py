"""The batch: start attempts, record their events, and keep the best answer so far on disk."""

import logging
import math
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from harness.batch import resume
from harness.batch.executors import Executor, open_executor
from harness.batch.schedule import Standing, pick
from harness.batch.summary import Summary, summarise
from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.data.tasks import Task
from harness.session import containment
from harness.solvers.job import Job
from runs import submission, trace, vote
from runs.events import Answered, Event, Finished, Replied, Started
from runs.folder import RunFolder
from runs.trace import Trace

log = logging.getLogger("harness")

Progress = Callable[[float], None]
"""Takes the number of tasks done, with fractions for those under way."""

POLL_SECONDS = 0.2
SUBMISSION_SECONDS = 10
OUTAGE_SECONDS = 60
OUTAGE_ATTEMPTS = 3
"""A server is given up once it has sent no reply for so long, and so many attempts have failed meanwhile."""


class Batch:
    def __init__(self, tasks: Sequence[Task], out: Path, settings: Settings, profile: Profile) -> None:
        self.began = time.monotonic()
        self.settings = settings
        self.profile = profile
        self.folder = RunFolder(out, settings.records)
        self.standings = {task.id: Standing.of(task, settings.attempts) for task in tasks}
        self.live: dict[tuple[str, int], Trace] = {}
        self.inbox: queue.SimpleQueue[tuple[str, int, Event | BaseException]] = queue.SimpleQueue()
        self.stopped: str | None = None
        self.warned: set[str] = set()
        self.last_reply = self.began
        self.failures_since = 0
        self.listed = [task.listed.task_id for task in tasks if task.listed]
        self.submitted = self.began

    def run(self, source: Path, fresh: bool = False, progress: Progress | None = None) -> Summary:
        tasks = [standing.task for standing in self.standings.values()]
        with resume.locked(self.folder):
            resume.begin(self.folder, source, tasks, self.settings, self.profile, fresh)
            for standing in self.standings.values():
                self._recall(standing)
            if pick(list(self.standings.values())):
                for gap in containment():
                    log.warning(gap)
                executor = open_executor(self.settings, lambda *news: self.inbox.put(news))
                with self._catching_signals(), closing(executor):
                    self._work(executor, progress)
            self._submit()
            seconds = time.monotonic() - self.began
            return summarise(self.folder, list(self.standings), seconds, self.stopped, self.settings.quiet)

    def _work(self, executor: Executor, progress: Progress | None) -> None:
        deadline = self.began + (self.settings.time_limit or math.inf)
        self._fill(executor, progress)
        while self.live and not self.stopped:
            if time.monotonic() >= deadline:
                self.stopped = "time_limit"
            elif isinstance(self._receive(POLL_SECONDS), Finished) and not self.stopped:
                self._fill(executor, progress)
                if time.monotonic() > self.submitted + SUBMISSION_SECONDS:
                    self._submit()
        for _ in range(self.inbox.qsize()):
            self._receive(0)

    def _fill(self, executor: Executor, progress: Progress | None) -> None:
        standings = list(self.standings.values())
        while len(self.live) < self.settings.in_flight and (standing := pick(standings)):
            number = standing.next_number()
            standing.running.add(number)
            self.live[standing.task.id, number] = Trace()
            executor.start(Job(standing.task, self.settings, self.profile, number, standing.disputed))
        if progress:
            progress(sum(standing.progress for standing in standings))

    def _receive(self, seconds: float) -> Event | None:
        try:
            task_id, number, event = self.inbox.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(event, BaseException):
            raise event
        if (task_id, number) in self.live:
            self._record(self.standings[task_id], number, event)
        return event

    def _record(self, standing: Standing, number: int, event: Event) -> None:
        key = standing.task.id, number
        path = self.folder.trace_path(*key)
        if isinstance(event, Started):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(b"")
            self.live[key] = Trace()
            self._warn(event)
        trace.append(path, event)
        self.live[key].events.append(event)
        self._watch_server(event)
        if isinstance(event, Answered) and standing.salvaged:
            self.folder.trace_path(standing.task.id, resume.SALVAGED).unlink(missing_ok=True)
            standing.salvaged = None
        if isinstance(event, Finished):
            standing.running.remove(number)
            standing.ballots[number] = vote.ballot(self.live.pop(key))
            if event.reason == "bad_input":
                standing.most = 0
        if isinstance(event, Answered | Finished):
            result = self._publish(standing, [self.live[key[0], other] for other in standing.running])
            if not result and isinstance(event, Finished) and event.reason not in resume.RETRIED:
                vote.withdraw(self.folder, standing.task.id)  # left by a run whose record is lost

    def _recall(self, standing: Standing) -> None:
        traces = self.folder.traces(standing.task.id)
        standing.ballots = {each.started.attempt: vote.ballot(each) for each in traces if resume.kept(each)}
        redone = [each for each in traces if not resume.kept(each)]
        result = self._publish(standing, redone)
        for each in redone:
            if result and result.winner == each.started.attempt:
                standing.salvaged = vote.ballot(resume.salvage(self.folder, each))
                self._publish(standing, [])

    def _publish(self, standing: Standing, unfinished: list[Trace]) -> vote.Vote | None:
        ballots = [*standing.ballots.values(), *(vote.ballot(each) for each in unfinished if each.answer)]
        ballots += [standing.salvaged] if standing.salvaged else []
        result = vote.publish(self.folder, standing.task.id, ballots)
        if result and result.firm:
            standing.count(result)
        return result

    def _submit(self) -> None:
        if self.listed:
            submission.write(self.folder, self.listed)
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
                log.warning(f"{started.task_id}: {warning}" if len(self.standings) > 1 else warning)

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
