"""Run recorded attempts again with no model, and name whatever differs."""

import logging
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from pathlib import Path

from harness.batch.resume import changed_inputs
from harness.config.profile import Profile, open_profile
from harness.config.settings import OPERATIONAL, Settings, gather, validate
from harness.data.tasks import is_task, read_task
from harness.repair.plumbing import own_plumbing
from harness.solvers import choosing
from harness.solvers.interactive import Interactive, recorded_readings
from runs import fingerprint, submission
from runs.errors import HarnessError, RunError
from runs.events import FORMAT, Answered, FellBack, Ran, Repaired, Replied, Reply, Started
from runs.folder import RunFolder, natural_order
from runs.taskfile import Line, each_line, read_lines
from runs.trace import Trace, read
from runs.vote import read_vote
from runs.wording import shorten

log = logging.getLogger("harness")

ADDRESS = re.compile(r"0x[0-9a-f]{6,}")
"""In the text of a Python object; it differs from one process to the next."""


def recorded_setup(started: Started, config: Path | None = None) -> tuple[Settings, Profile]:
    """The attempt's settings, with this machine's cache and addresses."""
    here = {name: value for name, value in gather({}, config).items() if name in OPERATIONAL}
    recorded = {name: value for name, value in started.settings.items() if name not in OPERATIONAL}
    try:
        profile = open_profile(started.settings.get("profile") or "generic")
    except HarnessError:
        # Only a record of format 1 needs its prompts, and a changed one is noticed when it is used.
        profile = open_profile("generic")
    return validate(here | recorded | {"today": started.today}), profile


def replay_run(
    folder: RunFolder, input: Path | None = None, config: Path | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Each task, and how it differs from its record. `input` is where the tasks are, if they have moved."""
    source = folder.manifest().input
    moved_file = cache(lambda recorded: _task_file(Path(recorded or source), input))
    lines = cache(lambda path: read_lines(path, Line))
    path = folder.submission_path
    entries = each_line(path, submission.Entry) if path.exists() else ()
    submitted = {entry.folder: entry.fingerprint() for entry in entries}
    for task_id in sorted(folder.predicted().union(folder.task_ids()), key=natural_order):
        traces, found = folder.traces(task_id), []
        moved = input and (input / task_id if (input / task_id).is_dir() else input)
        for started in (trace.started for trace in traces[:1] if trace.started.listed):
            if file := moved_file(started.task_file):
                now = lines(file).get(task_id)
                found += [
                    f"the {what} has changed" for what in (now.changes(started) if now else ["task file"])
                ]
                if input in (file, file.parent):
                    moved = _data_beside(file, Path(started.task_file or source), Path(started.paths[0]))
        found += [f"attempt {t.started.attempt}: {how}" for t in traces for how in _attempt(t, moved, config)]
        published = _published(folder, task_id, traces, submitted.get(task_id))
        yield task_id, [*_damaged(folder, task_id), *published, *found]


def _task_file(recorded: Path, moved: Path | None) -> Path | None:
    """`moved` may be the file, its folder or its data. Last, it is looked for where it was."""
    places = [moved / recorded.name, moved.absolute().parent / recorded.name] if moved else []
    is_itself = moved and moved.suffix.lower() == recorded.suffix.lower() != ""
    if found := next(
        (p for p in [*([moved] if moved and is_itself else places), recorded] if p.is_file()), None
    ):
        return found
    log.warning(f"The task file {recorded} is gone, so its questions are not checked.")
    return None


def _data_beside(file: Path, recorded: Path, data: Path) -> Path:
    """Where it lay from the task file, or else under its name beside it, or else where it was."""
    places = [file.parent / os.path.relpath(data, recorded.parent), file.parent / data.name]
    return next((place for place in places if place.exists()), data)


def _damaged(folder: RunFolder, task_id: str) -> Iterator[str]:
    for path in folder.trace_paths(task_id):
        whole = len(read(path).events)
        if whole < path.read_bytes().count(b"\n"):  # a kill tears only the last line, before its end
            yield f"{path.name} is damaged at line {whole + 1}"


def _attempt(trace: Trace, moved: Path | None, config: Path | None) -> Iterator[str]:
    if not trace.started.inputs:
        return
    settings, profile = recorded_setup(trace.started, config)
    paths = [moved] if moved else [Path(path) for path in trace.started.paths]
    try:
        yield from _record(trace, settings)
        yield from _inputs(trace, paths)
        yield from _cells(trace, paths, settings, profile)
    except HarnessError as error:
        yield str(error)


def _published(folder: RunFolder, task_id: str, traces: list[Trace], submitted: str | None) -> Iterator[str]:
    try:
        vote = read_vote(folder, task_id)
    except RunError as error:
        yield str(error)
        return
    path = folder.prediction_path(task_id)
    winner = next((trace.answer for trace in traces if vote and trace.started.attempt == vote.winner), None)
    if vote is None or winner is None:
        if path.exists() or vote or any(trace.answer for trace in traces):
            yield "the prediction, the vote and the attempts do not belong together"
        return
    if winner.fingerprint() != vote.answer:
        yield f"the saved result of attempt {vote.winner} is not the one that won the vote"
    if not path.exists():
        yield "prediction.csv is missing"
    elif fingerprint.of_file(path) != vote.prediction:
        yield "prediction.csv has changed"
    elif fingerprint.of_text(winner.to_csv()) != vote.prediction:
        yield "prediction.csv is not the saved result"
    if (entry := submission.entry(folder, task_id)) and entry.fingerprint() != submitted:
        yield "its line of submission.jsonl is not the saved result"


def _inputs(trace: Trace, paths: list[Path]) -> Iterator[str]:
    started = trace.started
    for name in changed_inputs(started, paths):
        yield f"the input {name} has changed"
    if (
        started.task_id == paths[0].name
        and is_task(paths[0])
        and ((task := read_task(paths[0])).question, list(task.history))
        != (started.question, started.history)
    ):
        yield "the question has changed"


def _record(trace: Trace, settings: Settings) -> Iterator[str]:
    """Does the record agree with itself: the replies with the cells, the results with their fingerprints?"""
    number, reply = 0, Reply()
    for event in trace.events:
        if isinstance(event, FellBack):
            settings = settings.model_copy(update=event.settings)
        elif isinstance(event, Replied) and event.purpose == "agent":
            number, reply = number + 1, event.reply
        elif isinstance(event, Repaired):
            cells = choosing.kind(settings).understand(reply, settings).cells
            if cells not in (event.cells, list(map(own_plumbing, event.cells))):  # format 1 left that undone
                yield f"reply {number} does not give the recorded code"
    if any(event.answer.fingerprint() != event.fingerprint for event in trace.of(Answered)):
        yield "a saved result has changed"


def _cells(trace: Trace, paths: list[Path], settings: Settings, profile: Profile) -> Iterator[str]:
    cells = trace.of(Ran)
    if not cells:
        return
    with Interactive(paths, settings, profile, recorded_readings(trace), trace.started.exploring) as session:
        for number, cell in enumerate(cells, 1):
            if cell.restarted:
                session.restart()
            result = session.run(cell.code)
            if result.failed != cell.failed:
                yield f"cell {number} now " + (
                    f"fails: {result.output[-200:]}" if result.failed else "succeeds"
                )
            elif not cell.failed and (change := _change(cell.output, result.output)):
                yield f"the output of cell {number} differs: {change}"
        if (now := session.answer) != (then := trace.whole_cells().answer):
            change = _change(*(answer.to_csv() if answer else "" for answer in (then, now)))
            older = " (an earlier version recorded it; CHANGELOG.md lists the results corrected since)"
            yield f"the answer differs: {change or 'in its types'}" + older * (trace.started.format < FORMAT)


def _change(then: str, now: str) -> str:
    """The first line that differs, if any does."""
    lines = zip_longest(*(ADDRESS.sub("", text).splitlines() for text in (then, now)))
    for number, pair in enumerate(lines, 1):
        if pair[0] != pair[1]:
            before, after = ("nothing" if line is None else repr(shorten(line, 80)) for line in pair)
            return f"line {number} was {before} and is now {after}"
    return ""
