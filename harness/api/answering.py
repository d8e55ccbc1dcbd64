"""Putting questions to a model. Any setting is a keyword: `model=`, `api_base=`, `attempts=` and so on."""

import signal
import stat
from collections.abc import Callable
from pathlib import Path

from harness.api.arguments import Paths, StrPath, announced, check_outside, check_text, new_record, optional
from harness.api.result import Result
from harness.batch.runner import Batch
from harness.batch.summary import Summary
from harness.config.errors import HarnessError
from harness.data.inputs import is_private
from harness.data.tasks import Task, find_tasks, select
from prose.errors import ProseError
from prose.reading import decode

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
    if not question.strip():
        raise HarnessError("The question is empty; give it first, in quotes, and then the paths.")
    chosen, profile = announced(settings, config)
    check_text("retype the question", question)
    defined = _text(Path(notes)) if notes else ""
    out, found = new_record(chosen, "asked", paths)
    task = Task(ASKED, question, found, defined)
    batch = Batch([task], out, chosen.model_copy(update={"records": None}), profile)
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
    config: StrPath | None = None,
    progress: Callable[[float, int], None] | None = None,
    **settings: object,
) -> Summary:
    """Answer a task folder, a folder of them, or a task file about `context`, into `out`.

    The same call again resumes. `progress` is called with the number of tasks done and their total. Ctrl-C or
    SIGTERM ends the attempts early, and the summary's `stopped` says so.
    """
    selected = select(find_tasks(Path(input), optional(context)), tasks, limit)
    batch = Batch(selected, Path(out), *announced(settings, config))
    paths = list(dict.fromkeys(path for task in selected for path in task.paths))
    for folder in (batch.folder.out, batch.folder.records):
        check_outside(folder, paths)
    if not batch.folder.records.exists() and is_private(paths):
        batch.folder.records.mkdir(stat.S_IRWXU, parents=True)
    return batch.run(Path(input), fresh, (lambda done: progress(done, len(selected))) if progress else None)


def _text(path: Path) -> str:
    try:
        return decode(path)
    except ProseError as error:
        raise HarnessError(f"Cannot read the notes in {path}: {error}.") from None


def _passing_signals(summary: Summary) -> Summary:
    """Hand a signal that the batch caught on to the program's own handler."""
    if summary.signal:
        signal.raise_signal(summary.signal)
    return summary
