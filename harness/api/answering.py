"""Putting questions to a model. Any setting is a keyword: `model=`, `api_base=`, `attempts=` and so on."""

import signal
import stat
from collections.abc import Callable
from pathlib import Path

from harness.api.arguments import (
    Paths,
    StrPath,
    announced,
    check_outside,
    check_question,
    data_of_tasks,
    new_record,
    optional,
)
from harness.api.result import Result
from harness.batch.overlay import check_apart
from harness.batch.runner import Batch, Sitting
from harness.batch.summary import Summary
from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.data.inputs import is_private
from harness.data.tasks import Task, find_tasks, select
from runs.errors import HarnessError
from runs.folder import RunFolder
from runs.scoring import Gold

ASKED = "question"
"""The task id of a question put by `ask`."""


def ask(
    question: str,
    paths: Paths,
    *,
    notes: StrPath | None = None,
    config: StrPath | None = None,
    **settings: object,
) -> Result:
    """Answer one question from files, folders, a task folder or DataFrames. `notes` is a file of definitions.

    Raises HarnessError if no attempt answers.
    """
    check_question(question)
    chosen, profile = announced(settings | {"notes": notes}, config)
    out, found = new_record(chosen, "asked", paths)
    return answer(Task(ASKED, question, found), out, chosen, profile)


def answer(
    task: Task, out: Path, settings: Settings, profile: Profile, sitting: Sitting | None = None
) -> Result:
    batch = Batch([task], out, settings.model_copy(update={"records": None}), profile, sitting=sitting)
    summary = _passing_signals(batch.run(task.paths[0]))
    vote, made = batch.ledgers[ASKED].vote, batch.ledgers[ASKED].made
    if not (vote and made):
        failure = summary.failed[ASKED]
        if failure.reason == "bad_input":
            raise HarnessError(failure.detail)
        if summary.stopped == "time_limit":
            raise HarnessError("The time limit came before any answer; raise --time-limit.")
        raise HarnessError(
            f"There is no answer, since {failure.describe()}; see `harness show {out} {ASKED}`."
        )
    trace = made[vote.winner]
    assert trace.answer is not None
    return Result(trace.answer, trace, vote.confidence, out)


def run(
    input: StrPath,
    out: StrPath,
    *,
    context: StrPath | None = None,
    tasks: str | None = None,
    limit: int | None = None,
    fresh: bool = False,
    base: StrPath | None = None,
    base_records: StrPath | None = None,
    gold: StrPath | None = None,
    configs: StrPath | None = None,
    rule: str | None = None,
    config: StrPath | None = None,
    progress: Callable[[float, int], None] | None = None,
    **settings: object,
) -> Summary:
    """Answer a task folder, a folder of them, or a task file about `context`, into `out`.

    The same call again resumes. `progress` is called with the number of tasks done and their total. Ctrl-C or
    SIGTERM ends the attempts early, and the summary's `stopped` says so. With `base`, `out` starts as a
    copy of that run, and only `tasks` are answered again. `gold` says which are `wrong`.
    """
    found = find_tasks(Path(input), data_of_tasks(context, settings, config))
    chosen, profile = announced(settings, config)
    folder, earlier = RunFolder(Path(out), chosen.records), None
    if base:
        check_apart(earlier := RunFolder(Path(base), optional(base_records)), folder)
    right = Gold(Path(gold), configs=optional(configs), rule=rule) if gold else None
    selected = select(found, tasks, limit, earlier or folder, right)
    batch = Batch(selected, Path(out), chosen, profile, earlier)
    paths = list(dict.fromkeys(path for task in (found if base else selected) for path in task.paths))
    for place in (folder.out, folder.records):
        check_outside(place, paths)
    if not batch.folder.records.exists() and is_private(paths):
        batch.folder.records.mkdir(stat.S_IRWXU, parents=True)
    summary = batch.run(
        Path(input), fresh, (lambda done: progress(done, len(selected))) if progress else None
    )
    if not base:
        summary.project(len(found), chosen.in_flight)
    return summary


def _passing_signals(summary: Summary) -> Summary:
    """Hand a signal that the batch caught on to the program's own handler."""
    if summary.signal:
        signal.raise_signal(summary.signal)
    return summary
