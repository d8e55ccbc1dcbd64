"""Where attempts run: on threads here, or on a Dask cluster."""

import asyncio
import logging
import threading
import uuid
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Protocol

from pydantic import TypeAdapter

from harness.config.settings import Settings
from harness.models.background import in_background
from harness.models.base import Model
from harness.models.connect import open_model
from harness.session import warm_up
from harness.solvers.job import Abandoned, Job, run_job
from runs.errors import HarnessError
from runs.events import Event, Finished

Report = Callable[[str, int, Event | BaseException], None]
"""Takes a task's id, an attempt's number, and its next event or the fault that stops the run."""

log = logging.getLogger("harness")

CONNECT_SECONDS = 10
WARNING_SECONDS, WORKER_SECONDS = 3, 60


class Executor(Protocol):
    def start(self, job: Job) -> None: ...

    def close(self) -> None:
        """Return at once, whatever is in flight."""


def open_executor(settings: Settings, report: Report, model: Model | None) -> Executor:
    """A `model` that is given stays open."""
    return (
        Cluster(settings.scheduler, report, bool(settings.time_limit))
        if settings.scheduler
        else Threads(settings, report, model)
    )


class Threads:
    def __init__(self, settings: Settings, report: Report, model: Model | None) -> None:
        self.report = report
        self.model, self.owns_model = model or open_model(settings), not model
        self.pool = ThreadPoolExecutor(settings.in_flight)
        self.closed = threading.Event()
        if settings.session_start == "auto":
            warm_up()

    def start(self, job: Job) -> None:
        def sink(event: Event) -> None:
            if self.closed.is_set():
                raise Abandoned
            self.report(job.task.id, job.number, event)

        def done(future: Future[None]) -> None:
            if fault := future.exception():
                self.report(job.task.id, job.number, fault)

        self.pool.submit(run_job, job, self.model, sink).add_done_callback(done)

    def close(self) -> None:
        self.closed.set()
        self.pool.shutdown(wait=False)
        if self.owns_model:
            self.model.close()


class Cluster:
    """If a worker dies, Dask runs its attempts again elsewhere, and their records start afresh."""

    def __init__(self, address: str, report: Report, patient: bool) -> None:
        """If it is `patient`, it waits for workers without end."""
        try:
            from distributed import Client
        except ImportError:
            raise HarnessError('--scheduler needs the cluster extra: pip install ".[cluster]".') from None
        try:
            in_background(lambda: asyncio.run(_knock(address))).result()  # a notebook has its own loop
            self.client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise HarnessError(
                f"No Dask scheduler answers at {address}; start one with `dask scheduler`."
            ) from None
        self.report = report
        self.topic = f"harness-{uuid.uuid4().hex}"
        self.futures: dict[tuple[str, int], Any] = {}
        self.events: TypeAdapter[Event] = TypeAdapter(Event)
        self.client.subscribe_topic(self.topic, self._receive)
        self.closed = threading.Event()
        in_background(partial(self._watch_workers, patient))

    def start(self, job: Job) -> None:
        # As a partial, the job is pickled whole: Dask would take a dataclass argument apart.
        key = f"{self.topic}-{job.task.id}-{job.number}"
        future = self.client.submit(partial(_run_on_worker, job, self.topic), key=key)
        self.futures[job.task.id, job.number] = future
        future.add_done_callback(partial(self._done, job))

    def close(self) -> None:
        # A message in flight as the client closes would be logged with a traceback.
        logging.getLogger("distributed.batched").setLevel(logging.WARNING)
        self.closed.set()
        with suppress(Exception):  # the scheduler may be gone
            in_background(partial(self.client.run_on_scheduler, _forgetter(self.topic))).result(2)
        self.client.close(timeout=2)

    def _watch_workers(self, patient: bool) -> None:
        idle = 0
        while not self.closed.wait(1):
            idle = 0 if self.client.nthreads() else idle + 1
            if idle == WARNING_SECONDS:
                log.warning(
                    "The Dask cluster has no workers, so the run is waiting; start one with `dask worker`."
                )
            if idle == WORKER_SECONDS and not patient:
                remedy = "start one with `dask worker`, and run the same command to resume"
                self.report(
                    "", 0, HarnessError(f"The Dask cluster has had no workers for {idle} s; {remedy}.")
                )

    def _receive(self, logged: tuple[float, dict[str, Any]]) -> None:
        _, message = logged
        event = self.events.validate_json(message["event"])
        if isinstance(event, Finished):
            self.futures.pop((message["task"], message["attempt"]), None)  # or Dask would redo a lost result
        self.report(message["task"], message["attempt"], event)

    def _done(self, job: Job, future: Any) -> None:
        from distributed import KilledWorker

        if future.status == "finished" or (job.task.id, job.number) not in self.futures:
            return
        lost = HarnessError("The Dask scheduler was lost; start it, and run the same command to resume.")
        fault = lost if future.cancelled() else future.exception()
        if isinstance(fault, KilledWorker):
            detail = "every worker that took the attempt died"
            self.report(job.task.id, job.number, job.started())
            self.report(job.task.id, job.number, Finished(reason="service", detail=detail, seconds=0))
        else:
            self.report(job.task.id, job.number, fault)


def _forgetter(topic: str) -> Callable[[Any], None]:
    """The scheduler keeps a topic's events, which quote the data, with no public way to drop them."""

    def forget(dask_scheduler: Any) -> None:  # nested, so that the scheduler needs no harness to unpickle it
        dask_scheduler._broker._topics[topic].events = deque(maxlen=0)

    return forget


async def _knock(address: str) -> None:
    """A client that fails to connect takes long to die, and prints a traceback as it does."""
    from distributed.comm.core import connect

    await (await connect(address, timeout=CONNECT_SECONDS)).close()


@lru_cache(maxsize=4)
def _worker_model(settings: Settings, _topic: str) -> Model:
    """One for each run, since a model remembers that its server was unusable."""
    return open_model(settings)


def _run_on_worker(job: Job, topic: str) -> None:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def sink(event: Event) -> None:
        if task.state == "cancelled":  # the run has ended, and Dask cannot stop a thread
            raise Abandoned
        worker.log_event(
            topic, {"task": job.task.id, "attempt": job.number, "event": event.model_dump_json()}
        )

    with suppress(Abandoned):
        run_job(job, _worker_model(job.settings, topic), sink)
