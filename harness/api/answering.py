"""The public functions. Each takes any setting as a keyword: `model=`, `api_base=`, `attempts=` and so on."""

import logging
import os
import re
import signal
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from harness.batch.runner import Batch
from harness.batch.summary import Summary
from harness.config import extras
from harness.config.errors import HarnessError
from harness.config.profile import BUILT_IN, Profile, configure
from harness.config.settings import Settings
from harness.data.loaders.sources import is_hidden
from harness.data.tasks import Task, find_tasks, is_task, is_text, select
from harness.solvers.interactive import Interactive
from prose.errors import ProseError
from prose.reading import decode
from runs.answer import Answer
from runs.events import Aided, Ran
from runs.trace import Trace
from runs.vote import ballot, read_vote

if TYPE_CHECKING:
    import pandas as pd

    from harness.notebook.data import Data

log = logging.getLogger("harness")

StrPath = str | os.PathLike[str]
ASKED = "question"
"""The task id of a question put by `ask`."""


@dataclass(frozen=True)
class Result:
    """What `ask` returns."""

    answer: Answer
    trace: Trace
    """The attempt that gave the answer."""
    confidence: float
    """The share of attempts that agree with it."""
    record: Path
    """The run folder, for `harness show`, `report` and `replay`."""

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.answer.rows, columns=range(len(self.answer.columns)), dtype=object)
        for number, values in frame.items():
            if len({type(value) for value in values if value is not None}) == 1:  # a mixture stays as it is
                frame[number] = pd.array(values.tolist())
        return frame.set_axis(self.answer.columns, axis="columns")

    @property
    def sql(self) -> str:
        """The query that the answer came from. `trace.queries` has them all."""
        return self.trace.sql

    @property
    def remarks(self) -> list[str]:
        """What to know before trusting the answer: what was converted in the tables used, and any doubt."""
        queries = "\n".join(self.trace.queries)
        used = (
            n
            for n in self.trace.started.notes
            if re.search(rf"(?i)(?<!\w){re.escape(n.table)}(?!\w)", queries)
        )
        remarks = [note.text for note in used]
        behind = [ran.code for ran in self.trace.of(Ran) if self.sql in ran.queries][-1:]
        for aided in (aided for aided in self.trace.of(Aided) if aided.code in behind):
            remarks += [f"The harness changed the model's query: it {change}." for change in aided.changes]
        remarks += [f"The answer is doubtful: {doubt.rstrip('.')}." for doubt in self.trace.doubts]
        if not ballot(self.trace).clean:
            remarks.append("The attempt did not finish cleanly; this is the last answer that it wrote.")
        if self.confidence < 1:
            remarks.append(f"Only {self.confidence:.0%} of the attempts gave this answer.")
        return list(dict.fromkeys(remarks))


def ask(
    question: str,
    paths: StrPath | Iterable[StrPath],
    *,
    notes: StrPath | None = None,
    config: StrPath | None = None,
    **settings: object,
) -> Result:
    """Answer one question from files, folders or a task folder. `notes` is a file of definitions.

    Raises HarnessError if no attempt answers.
    """
    if not question.strip():
        raise HarnessError("The question is empty; give it first, in quotes, and then the paths.")
    chosen, profile = _configure(settings, config)
    task = Task(ASKED, question, existing(paths), _text(Path(notes)) if notes else "")
    check_text("question", question, task.paths)
    out = new_record(chosen, "asked", task.paths)
    batch = Batch([task], out, chosen.model_copy(update={"records": None}), profile)
    summary = _passing_signals(batch.run(task.paths[0]))
    vote = read_vote(batch.folder, ASKED)
    if vote is None:
        failure = summary.failed[ASKED]
        if failure.reason == "bad_input":
            raise HarnessError(failure.detail)
        if summary.stopped == "time_limit":
            raise HarnessError("The time limit came before any answer; raise --time-limit.")
        raise HarnessError(
            f"There is no answer, since {failure.describe()}; see `harness show {out} {ASKED}`."
        )
    trace = next(trace for trace in batch.folder.traces(ASKED) if trace.started.attempt == vote.winner)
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
    selected = select(find_tasks(Path(input), Path(context) if context else None), tasks, limit)
    batch = Batch(selected, Path(out), *_configure(settings, config))
    for folder in (batch.folder.out, batch.folder.records):
        check_outside(folder, [path for task in selected for path in task.paths])
    return batch.run(Path(input), fresh, (lambda done: progress(done, len(selected))) if progress else None)


def open_session(
    paths: StrPath | Iterable[StrPath],
    *,
    readings: Mapping[str, str] | None = None,
    config: StrPath | None = None,
    **settings: object,
) -> Interactive:
    """The model's contained session on these files, as a context manager with `run(code)` and `answer`.

    `readings` holds recorded replies for `prose_helper`, which then calls no model.
    """
    return Interactive(existing(paths), *configure(settings, Path(config) if config else None), readings)


def open_data(
    paths: StrPath | Iterable[StrPath],
    *,
    readings: Mapping[str, str] | None = None,
    config: StrPath | None = None,
    **settings: object,
) -> "Data":
    """A notebook's helpers on these files: `schema`, `sql`, `prose_helper`, `predict` and `forecast`.

    They run in this process, with your own rights. It also sets matplotlib's style, and a font for Chinese.
    """
    extras.require("explore")
    from harness.notebook.data import Data

    return Data(open_session(paths, readings=readings, config=config, **settings))


def _configure(given: Mapping[str, object], config: StrPath | None) -> tuple[Settings, Profile]:
    return announced(*configure(given, Path(config) if config else None))


def announced(settings: Settings, profile: Profile) -> tuple[Settings, Profile]:
    log.info(f"Model {settings.model}, profile {profile.name}")
    # A cluster's workers, and a later replay, have other working directories.
    anchored = {
        "cache": settings.cache.absolute(),
        "reply_cache": settings.reply_cache and settings.reply_cache.absolute(),
        "profile": profile.name if profile.folder.parent == BUILT_IN else str(profile.folder),
    }
    return settings.model_copy(update=anchored), profile


def check_text(what: str, typed: str, paths: Iterable[Path]) -> None:
    for text in (typed, *map(str, paths)):
        if not is_text(text):
            raise HarnessError(f"{text!a} is not valid UTF-8; retype the {what}, or rename the file.")


def new_record(settings: Settings, kind: str, paths: Iterable[Path]) -> Path:
    """A new, dated folder in `records`, or else in the cache's folder for this kind."""
    home = settings.records or settings.cache / kind
    if settings.records:
        check_outside(home, paths)
    home.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-", dir=home))


def check_outside(folder: Path, paths: Iterable[Path]) -> None:
    for path in paths:
        data = (path / "context" if is_task(path) else path).resolve()
        inside = folder.resolve().is_relative_to(data)
        if inside and not any(map(is_hidden, folder.resolve().relative_to(data).parts)):
            raise HarnessError(
                f"{folder} would be read as part of the data in {path}; name a folder outside."
            )


def existing(paths: StrPath | Iterable[StrPath]) -> tuple[Path, ...]:
    listed = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    for path in listed:
        if not path.exists():
            raise HarnessError(f"{path} does not exist; check the path.")
    if not listed:
        raise HarnessError("No paths were given; name at least one file or folder.")
    return tuple(path.absolute() for path in listed)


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
