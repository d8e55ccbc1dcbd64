"""From solved tasks to a tested toolkit. Each revision that is accepted is on disk, so learning resumes."""

import logging
import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from harness.config import toolkit as folder
from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.config.toolkit import Toolkit
from harness.data.prepare import prepare
from harness.solvers import choosing
from harness.solvers.consulting import preview
from harness.toolkit import distilling, solving
from harness.toolkit.adviser import Adviser
from harness.toolkit.training import Training
from harness.toolkit.trial import Results, Trial
from runs.errors import HarnessError
from runs.wording import abridge, count

log = logging.getLogger("harness")

TASKS_A_CALL = 10
SOLUTION_CHARS = 3000


@dataclass(frozen=True)
class Learned:
    toolkit: Toolkit
    tasks: int
    faults: dict[str, str]

    def describe(self) -> str:
        functions, examples = len(self.toolkit.functions), len(self.toolkit.examples)
        made = f"{count(functions, 'function')}, {count(examples, 'example')}"
        passing = f"{self.tasks - len(self.faults)} of {count(self.tasks, 'training task')} pass"
        faults = [f"{task_id}: {' '.join(fault.split())}" for task_id, fault in self.faults.items()]
        return "\n".join([*faults, f"Revision {self.toolkit.revision}: {made}; {passing}."])


def learn(
    training: Training, out: Path, settings: Settings, profile: Profile, passes: int, fresh: bool
) -> Learned:
    """With no passes, the toolkit is only tested."""
    tasks = training.tasks
    toolkit = folder.read(out) if folder.exists(out) or not passes else Toolkit()
    work = folder.work_folder(out)
    training.source.remember(work)
    if fresh:
        toolkit = Toolkit(insights=toolkit.insights)
        for earlier in work.glob("pass_*"):
            shutil.rmtree(earlier)
    with closing(Adviser(settings, profile, work / "calls.jsonl")) as teacher:
        trial = Trial(training, settings, profile, teacher.read)
        results = trial.run(toolkit)
        if passes and results.faults:
            solutions = solving.solve(
                [task for task in tasks if task.id in results.faults], trial, work, passes
            )
            results = _distil(toolkit, results, solutions, trial, teacher, out, passes)
    return Learned(folder.read(out), len(tasks), results.faults)


def _distil(
    toolkit: Toolkit,
    results: Results,
    solutions: dict[str, str],
    trial: Trial,
    teacher: Adviser,
    out: Path,
    patience: int,
) -> Results:
    """Revise until every task passes, or each that fails has been put to the teacher `patience` times."""
    tasks = trial.training.tasks
    brief = choosing.brief(tasks[0], prepare(tasks[0].paths, trial.settings), trial.settings, trial.profile)
    tries = dict.fromkeys((task.id for task in tasks), 0)
    rejected = ""
    while failing := [task for task in tasks if task.id in results.faults and tries[task.id] < patience]:
        failing = sorted(failing, key=lambda task: tries[task.id])[:TASKS_A_CALL]
        tries |= {task.id: tries[task.id] + 1 for task in failing}
        shown = [
            {
                "id": task.id,
                "question": task.question,
                "answer": preview(trial.training.expected(task)),
                "solution": abridge(solutions.get(task.id, ""), SOLUTION_CHARS),
                "call": toolkit.tests.get(task.id),
                "fault": results.faults[task.id],
            }
            for task in failing
        ]
        reply = teacher.ask("distil", briefing=brief.text(), toolkit=toolkit, tasks=shown, rejected=rejected)
        try:
            draft = distilling.revised(toolkit, reply, list(tries))
            tried = trial.run(draft)
            _require_no_harm(results, tried)
        except distilling.Unusable as refusal:
            rejected = str(refusal)
            log.warning(f"A revision was rejected, since {rejected}.")
            continue
        toolkit, results, rejected = draft, tried, ""
        log.info(f"Revised: {len(tasks) - len(results.faults)} of {len(tasks)} pass")
        if len(results.faults) < len(tasks):
            about = {"needs": results.needs, "teacher": trial.settings.model, "insights_tested": False}
            folder.write(
                out, distilling.with_few_examples(toolkit, set(results.faults)).model_copy(update=about)
            )
    if len(results.faults) == len(tasks):
        why = rejected or f"{tasks[0].id} fails: {' '.join(results.faults[tasks[0].id].split())}"
        raise HarnessError(f"No toolkit was learned, since {why}; name a stronger teacher with --model.")
    return results


def _require_no_harm(before: Results, after: Results) -> None:
    if after.held:
        raise distilling.Unusable(f"it merely holds the answer of {', '.join(after.held)}")
    if broken := [task_id for task_id in after.faults if task_id not in before.faults]:
        raise distilling.Unusable(f"it breaks {', '.join(broken)}, which passed: {after.faults[broken[0]]}")
