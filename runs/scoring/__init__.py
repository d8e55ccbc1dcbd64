"""Score a folder of predictions against gold answers."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from runs.errors import RunError
from runs.events import Record
from runs.folder import RunFolder
from runs.scoring.gold import PENALTY, Gold
from runs.wording import ending

__all__ = ["Gold", "Scores", "TaskScore", "score_run"]


class TaskScore(Record):
    task_id: str
    score: float
    reason: str
    """Why the score is below 1; else empty."""
    attempted: bool = True


class Scores(Record):
    rule: str
    mean: float
    tasks: list[TaskScore]


def score_run(
    out: Path,
    gold: Path,
    *,
    configs: Path | None = None,
    rule: str | None = None,
    penalty: float = PENALTY,
    records: Path | None = None,
    only: Callable[[Gold], list[str]] | None = None,
) -> Scores:
    """Score `out`/task_N/prediction.csv for every task of the suite. Records only help to explain a miss."""
    if not out.is_dir():
        raise RunError(f"{out} is not a folder; give the one that holds task_N/prediction.csv.")
    suite = Gold(gold, configs=configs, rule=rule, penalty=penalty)
    tasks = [
        _score_task(RunFolder(out, records), name, suite)
        for name in (only(suite) if only else suite.task_ids)
    ]
    return Scores(rule=suite.rule, mean=fmean([task.score for task in tasks] or [0]), tasks=tasks)


def _score_task(folder: RunFolder, task_id: str, suite: Gold) -> TaskScore:
    path = folder.prediction_path(task_id)
    verdict = suite.key(task_id).judge_run(folder, task_id)
    reason = verdict.difference.reason if verdict.difference else ""
    if not path.exists() and (traces := folder.traces(task_id)):
        reason += f" ({', '.join(dict.fromkeys(map(ending, traces)))})"
    listed = suite.lines[task_id].task_id if suite.lines else task_id
    return TaskScore(
        task_id=listed,
        score=verdict.score,
        reason=reason,
        attempted=path.exists() or bool(folder.trace_paths(task_id)),
    )
