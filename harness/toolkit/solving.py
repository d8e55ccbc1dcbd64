"""The teacher solves each training task against its answer. Each pass is an ordinary run, so it resumes."""

import logging
from dataclasses import replace
from pathlib import Path

from harness.batch.runner import Batch
from harness.data.tasks import Task
from harness.solvers.consulting import preview
from harness.toolkit.trial import Trial
from runs.folder import RunFolder

log = logging.getLogger("harness")

SOLUTIONS_SHOWN = 2


def solve(tasks: list[Task], trial: Trial, work: Path, passes: int) -> dict[str, str]:
    """The code that rightly computes each task's answer. A later pass sees what the earlier ones found."""
    training, settings = trial.training, trial.settings.model_copy(update={"records": None, "attempts": 1})
    solved: dict[str, str] = {}
    missed: dict[str, dict[str, str]] = {}
    for number in range(1, passes + 1):
        shown = [(task.question, solved[task.id]) for task in tasks if task.id in solved][-SOLUTIONS_SHOWN:]
        hinted = [
            replace(
                task,
                hint=trial.profile.render(
                    "solve", answer=preview(training.expected(task)), solved=shown, missed=missed.get(task.id)
                ),
            )
            for task in tasks
            if task.id not in solved
        ]
        if not hinted:
            break
        out = work / f"pass_{number}"
        Batch(hinted, out, settings, trial.profile).run(training.source.tasks).require_whole()
        for task in hinted:
            for trace in RunFolder(out).traces(task.id)[-1:]:
                fault = training.fault(task, trace.answer)
                if not fault and trial.holds_answer(task, [trace.code]):
                    fault = "the answer was typed in, and not computed from the data"
                if fault:
                    missed[task.id] = {"code": trace.code, "fault": fault}
                else:
                    solved[task.id] = trace.code
        log.info(f"Pass {number}: {len(solved)} of {len(tasks)} solved")
    return solved
