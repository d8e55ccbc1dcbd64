"""Each task's standing in a run, and the weights that would have predicted which were right."""

from collections.abc import Iterator, Sequence

from runs.errors import RunError
from runs.events import Record
from runs.folder import RunFolder
from runs.scoring import Gold
from runs.standing import Standing, assessment, fit
from runs.vote import trust_in

LEAST_FITTED = 20


class TaskStanding(Record):
    task_id: str
    standing: Standing
    probability: float
    sql: str


class Standings(Record):
    tasks: list[TaskStanding]

    def __str__(self) -> str:
        width = max((len(task.task_id) for task in self.tasks), default=0)
        return "\n".join(
            f"{task.task_id:<{width}}  {task.standing:<12}  {task.probability:4.0%}  "
            + " ".join(task.sql.split())
            for task in self.tasks
        )


def standings(folder: RunFolder) -> Standings:
    folder.manifest()  # refuses a folder that holds no run
    return Standings(tasks=list(_each(folder)))


def _each(folder: RunFolder) -> Iterator[TaskStanding]:
    for task_id in folder.task_ids():
        if found := trust_in(folder, task_id):
            winner, trust = found
            yield TaskStanding(
                task_id=task_id, standing=trust.standing, probability=trust.probability, sql=winner.sql
            )
        else:
            yield TaskStanding(task_id=task_id, standing="unsure", probability=0, sql="")


def calibration(folders: Sequence[RunFolder], gold: Gold) -> str:
    """Fitted to every attempt that answered a task of the gold."""
    traces = [
        trace
        for run in folders
        for task in run.task_ids()
        if task in gold.task_ids
        for trace in run.traces(task)
    ]
    answered = [(trace, trace.answer) for trace in traces if trace.answer]
    if len(answered) < LEAST_FITTED:
        raise RunError(
            f"Only {len(answered)} attempts answered a task of the gold; run at least {LEAST_FITTED}."
        )
    right = [
        gold.key(t.started.task_id).judge(answer, t.started.guidelines).score == 1 for t, answer in answered
    ]
    return fit([assessment(trace).signs for trace, _ in answered], right)
