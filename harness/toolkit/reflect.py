"""A model reviews a finished run, without gold, and what it finds becomes the toolkit's insights."""

import logging
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from harness.batch.replay import recorded_setup
from harness.batch.runner import Batch
from harness.config import toolkit as folder
from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.config.toolkit import Toolkit
from harness.data.tasks import Task
from harness.solvers.consulting import ONE_LINE, pattern_for, preview, read_verdict
from harness.toolkit import families
from harness.toolkit.adviser import Adviser
from harness.toolkit.training import Source, Training
from runs.errors import HarnessError
from runs.events import Ran
from runs.folder import RunFolder
from runs.trace import Trace
from runs.wording import abridge, count, shorten

log = logging.getLogger("harness")

MOST_INSIGHTS, INSIGHT_CHARS = 8, 240
CODE_CHARS = 2000
WAYS_SHOWN = 3
AUDITED = ["followed", "strayed"]


@dataclass(frozen=True)
class Audit:
    task_id: str
    attempt: int
    question: str
    code: str
    method: frozenset[str]
    used_toolkit: bool
    fault: str
    """How the code strays from the question, if it does."""


@dataclass
class Reflection:
    audits: list[Audit]
    families: list[list[str]]
    conflicts: list[list[str]] = field(default_factory=list)
    insights: list[str] = field(default_factory=list)
    """The new ones."""
    outcome: str = "There is nothing to add to the toolkit."

    def describe(self) -> str:
        strayed = [audit for audit in self.audits if audit.fault]
        used = sum(audit.used_toolkit for audit in self.audits)
        return "\n".join(
            [
                f"Audited {count(len(self.audits), 'attempt')}: {used} used the toolkit, "
                f"and {len(strayed)} did not follow the question.",
                *(f"  {audit.task_id}, attempt {audit.attempt}: {audit.fault}" for audit in strayed),
                f"{count(len(self.families), 'group')} of similar questions; "
                f"{len(self.conflicts)} solved in conflicting ways.",
                *(f"  {', '.join(family)}" for family in self.conflicts),
                *(f"Insight: {insight}" for insight in self.insights),
                self.outcome,
            ]
        )


def reflect(
    run: RunFolder, out: Path, source: Source | None, settings: Settings, profile: Profile
) -> Reflection:
    run.manifest()  # refuses a folder that holds no run
    traces = [trace for task_id in run.task_ids() for trace in run.traces(task_id) if trace.finished]
    if not traces:
        raise HarnessError(f"The run in {run.out} has no finished attempt; resume it first.")
    toolkit = folder.read(out) if folder.exists(out) else Toolkit()
    work = folder.work_folder(out)
    source = source or Source.recall(work)
    if toolkit.tests and not source:
        raise HarnessError(f"Insights must be tested on the training tasks of {out}; name them with --train.")
    training = Training(source) if source else None
    tasks = training.tasks if training else []
    with closing(Adviser(settings, profile, work / "calls.jsonl")) as adviser:
        found = _review(traces, toolkit, adviser)
    if not found.insights:
        return found
    insights = {"insights": [*toolkit.insights, *found.insights], "insights_tested": bool(training)}
    draft = toolkit.model_copy(update=insights)
    lost: list[Task] = []
    if training:
        student, prompts = recorded_setup(traces[0].started)
        student = student.model_copy(update=settings.model_dump(include={"api_base", "api_key", "cache"}))
        lost = _failed(tasks, training, student, prompts.with_toolkit(draft))
        excused = _failed(lost, training, student, prompts.with_toolkit(toolkit))
        lost = [task for task in lost if task not in excused]
    if lost:
        found.outcome = (
            f"The insights were not kept: {', '.join(task.id for task in lost)} passed without them."
        )
    else:
        latest = folder.read(out) if folder.exists(out) else toolkit  # its files may have been edited since
        folder.write(out, latest.model_copy(update=insights))
        tested = "no training task is lost with them" if training else "they are marked untested"
        found.outcome = f"The insights are in {out / folder.INSIGHTS}; {tested}."
    return found


def _review(traces: list[Trace], toolkit: Toolkit, adviser: Adviser) -> Reflection:
    faults: dict[tuple[str, str], str] = {}
    audits = [_audit(trace, toolkit, adviser, faults) for trace in traces]
    found = Reflection(audits, families.families({audit.task_id: audit.question for audit in audits}))
    briefings = {trace.started.task_id: trace.started.briefing for trace in traces}
    for family in sorted(found.families, key=len, reverse=True):
        ways = defaultdict(list)
        for audit in (audit for audit in audits if audit.task_id in family):
            ways[audit.method].append(audit)
        if len(ways) > 1:
            found.conflicts.append(family)
        common = sorted(ways.values(), key=len, reverse=True)
        shown = [max(way, key=lambda audit: bool(audit.fault)) for way in common[:WAYS_SHOWN]]
        unused = bool(toolkit.functions) and not all(audit.used_toolkit for audit in shown)
        if (len(ways) > 1 or shown[0].fault or unused) and len(found.insights) < MOST_INSIGHTS:
            known = [*toolkit.insights, *found.insights]
            about = {"briefing": briefings[family[0]], "functions": toolkit.signatures(), "known": known}
            _, said = read_verdict(adviser.ask("insight", ONE_LINE, ways=shown, **about), [])
            insight = shorten(" ".join(said.split()).lstrip("-* "), INSIGHT_CHARS)
            if insight.lower().strip(".") not in ("", "none") and insight not in known:
                found.insights.append(insight)
    return found


def _audit(trace: Trace, toolkit: Toolkit, adviser: Adviser, faults: dict[tuple[str, str], str]) -> Audit:
    started = trace.started
    code = abridge(trace.code or "".join(ran.code for ran in trace.of(Ran)[-1:] if not ran.setup), CODE_CHARS)
    if trace.answer is None:
        faults[started.question, code] = "it wrote no answer"
    elif (started.question, code) not in faults:
        log.info(f"Auditing {started.task_id}")
        shown = {"briefing": started.briefing, "question": started.question, "answer": preview(trace.answer)}
        verdict, why = read_verdict(adviser.ask("audit", pattern_for(AUDITED), code=code, **shown), AUDITED)
        faults[started.question, code] = (" ".join(why.split()) or "no reason given") * (verdict == "strayed")
    used = toolkit.is_used_by(code)
    method = families.method([code] if used else trace.queries[-1:])
    return Audit(
        started.task_id, started.attempt, started.question, code, method, used, faults[started.question, code]
    )


def _failed(tasks: list[Task], training: Training, settings: Settings, profile: Profile) -> list[Task]:
    """Those that the run's own model gets wrong in one attempt."""
    if not tasks:
        return []
    with tempfile.TemporaryDirectory() as out:
        settings = settings.model_copy(update={"records": None, "attempts": 1, "time_limit": None})
        Batch(tasks, Path(out), settings, profile).run(training.source.tasks).require_whole()
        run = RunFolder(Path(out))
        return [task for task in tasks if training.fault(task, run.traces(task.id)[-1].answer)]
