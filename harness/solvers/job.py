"""An attempt as a plain function of picklable data, so that a thread or a cluster's worker can run it."""

import time
import traceback
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from harness.config.profile import READING_PROMPTS, Profile, PromptError
from harness.config.settings import SolverSettings
from harness.data.cache import CacheUnusable
from harness.data.prepare import prepare
from harness.data.tasks import Task
from harness.models.base import ContextOverflow, Model, ModelTimeout, ModelUnusable, ServiceFailure
from harness.solvers import choosing
from harness.solvers.attempt import Attempt
from harness.solvers.brief import Brief
from harness.solvers.calls import image_reader, within_abilities
from harness.solvers.falling_back import fall_back
from harness.solvers.loop import Loop
from harness.solvers.meter import WHOLE, Meter, Paused, Share, Sink
from harness.solvers.toolkit_use import check_fit
from harness.solvers.verified import answer_without_model
from runs.errors import HarnessError
from runs.events import Assessed, Event, FellBack, Finished, Reading, Replied, Started, Stop
from runs.trace import Trace

STOPS: dict[type[Exception], Stop] = {
    Paused: "paused",
    ModelTimeout: "timeout",
    ContextOverflow: "context",
    ServiceFailure: "service",
    HarnessError: "bad_input",
}


class Abandoned(BaseException):
    """Raised by the sink of a run that has stopped, to unwind an attempt."""


@dataclass(frozen=True)
class Job:
    task: Task
    settings: SolverSettings
    profile: Profile
    number: int = 1
    disputed: bool = False
    """Earlier attempts disagree, so this one does not share their extractions."""
    share: Share = WHOLE

    def started(self) -> Started:
        settings = self.settings
        later = max(settings.temperature, settings.later_temperature)
        varied = self.number <= len(choosing.angles(settings, self.profile))
        return Started(
            task_id=self.task.id,
            attempt=self.number,
            time=datetime.now(UTC),
            question=self.task.question,
            history=list(self.task.history),
            listed=self.task.listed,
            paths=[str(path) for path in self.task.paths],
            model=settings.model,
            seed=settings.seed + self.number - 1,
            temperature=settings.temperature if varied else later,
            settings=settings.recorded(),
        )

    def started_on(self, brief: Brief) -> Started:
        """With what preparing the data found."""
        prepared = brief.prepared
        found = {
            "today": brief.settings.today,
            "inputs": prepared.inputs,
            "warnings": prepared.warnings,
            "notes": prepared.notes,
        }
        return self.started().model_copy(update=found | {"briefing": brief.text()})


def run_job(job: Job, model: Model, sink: Sink) -> None:
    """Send `sink` the events from `Started` to `Finished`. Only a fault of the whole run is raised."""
    meter, attempt, assessed, trace = None, None, None, Trace()
    job, ends = replace(job, profile=job.profile.watched()), time.monotonic() + job.share.left

    def record(event: Event) -> None:
        trace.events.append(event)
        sink(event)

    try:
        brief = _brief(job, model)
        started = job.started_on(brief)
        meter = Meter(
            model,
            brief.settings,
            record,
            started,
            job.disputed,
            replace(job.share, left=ends - time.monotonic()),
        )
        sink(started)
        attempt = Attempt(brief, meter)
        with attempt.session:
            (reason, assessed), detail = _solve(attempt, trace), ""
    except (CacheUnusable, ModelUnusable, PromptError):
        raise
    except Exception as error:  # one bad task never stops the others
        reason = next((stop for kind, stop in STOPS.items() if isinstance(error, kind)), "error")
        detail = traceback.format_exc() if reason == "error" else str(error)
    if meter is None:
        sink(job.started())
    if attempt and (assessed := assessed or attempt.assessed(trace)):
        sink(assessed)
    has_read = trace.of(Reading) or any(each.purpose == "reading" for each in trace.of(Replied))
    used = sorted({*job.profile.used, *(READING_PROMPTS if has_read else ())})
    sink(Finished(reason=reason, detail=detail, seconds=meter.spent if meter else 0, prompts=used))


def _solve(attempt: Attempt, trace: Trace) -> tuple[Stop, Assessed | None]:
    if known := answer_without_model(attempt):
        return "answered", known
    solver = choosing.solver(attempt)
    reason = solver.solve(Loop(solver, attempt.meter, attempt.profile))
    assessed = None if reason == "paused" else fall_back(attempt, trace)
    return "answered" if assessed and trace.of(FellBack) else reason, assessed


def _brief(job: Job, model: Model) -> Brief:
    if job.task.problem:
        raise HarnessError(job.task.problem)
    settings = within_abilities(job.settings, model)
    prepared = prepare(job.task.paths, settings, image_reader(model, settings, job.profile))
    if job.profile.toolkit:
        check_fit(job.profile.toolkit, prepared.briefing)
    dated = settings.model_copy(update={"today": settings.today or date.today()})
    return choosing.brief(job.task, prepared, dated, job.profile, job.number)
