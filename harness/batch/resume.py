"""Opening an output folder: one run at a time, and only on the data, prompts and settings it began with."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from harness.config.errors import HarnessError
from harness.config.profile import Profile
from harness.config.settings import OPERATIONAL, Settings
from harness.data import loaders
from harness.data.inputs import fingerprint_inputs
from harness.data.tasks import Task
from runs.errors import RunError
from runs.events import Started
from runs.files import write_atomically
from runs.folder import Manifest, RunFolder
from runs.trace import Trace, read, write
from runs.vote import withdraw

log = logging.getLogger("harness")

RETRIED = {"service", "bad_input", "error"}
"""An attempt that ended so says nothing of the model, and is made again on resuming."""


SALVAGED = 0
"""The number of an attempt that is being made again, and whose answer stands until there is another."""


@contextmanager
def locked(folder: RunFolder) -> Iterator[None]:
    for path in (folder.out, folder.records):
        if path.exists() and not path.is_dir():
            raise HarnessError(f"{path} is a file; name a folder for the run.")
        path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder.records / "run.lock", timeout=0))
            if sys.platform != "win32":
                _lock_folder(folder.out, held)
        except (Timeout, BlockingIOError):
            raise HarnessError(
                f"Another run is writing to {folder.out} or its records; wait for it, or use another --out."
            ) from None
        yield


def _lock_folder(path: Path, held: ExitStack) -> None:
    """The output may hold nothing but predictions, so the lock is on the folder itself."""
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    held.callback(os.close, descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        pass  # such as on NFS, where only the records' lock holds


def new_manifest(source: Path, settings: Settings, profile: Profile) -> Manifest:
    return Manifest(
        version=version("sql-harness"),
        time=datetime.now(UTC),
        input=str(source.resolve()),
        profile=profile.name,
        settings=settings.recorded(),
        prompts=profile.fingerprints(),
    )


def begin(
    folder: RunFolder, source: Path, tasks: Sequence[Task], settings: Settings, profile: Profile, fresh: bool
) -> None:
    """Check the folder against this run, or clear what runs wrote if `fresh`, and write the manifest."""
    manifest = new_manifest(source, settings, profile)
    changes = _setup_changes(folder, manifest)
    if fresh:
        folder.submission_path.unlink(missing_ok=True)
        for task_id in {task.id for task in tasks}.union(folder.task_ids() if changes else ()):
            withdraw(folder, task_id)
            for path in folder.trace_paths(task_id):
                path.unlink()
    elif changes := changes or [f"{c} of {task.id}" for task in tasks for c in _task_changes(folder, task)]:
        named = ", ".join(changes[:5]) + (f" and {len(changes) - 5} more" if changes[5:] else "")
        raise HarnessError(
            f"The run in {folder.out} cannot resume, since this has changed: {named}; "
            "add --fresh to start again, or use another --out."
        )
    write_atomically(folder.manifest_path, manifest.model_dump_json(indent=2) + "\n")


def kept(trace: Trace) -> bool:
    return trace.finished is not None and trace.finished.reason not in RETRIED


def salvage(folder: RunFolder, trace: Trace) -> Trace:
    """Move an attempt's record out of the way of its retry."""
    moved = trace.renumbered(SALVAGED)
    write(folder.trace_path(trace.started.task_id, SALVAGED), moved)
    if trace.started.attempt != SALVAGED:
        folder.trace_path(trace.started.task_id, trace.started.attempt).unlink()
    return moved


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def changed_inputs(started: Started, paths: Sequence[Path]) -> list[str]:
    if not started.inputs:  # the attempt ended before it had read them
        return []
    return differing(started.inputs, fingerprint_inputs(loaders.discover(paths)))


def _first_standing(folder: RunFolder, task_ids: Iterable[str]) -> Started | None:
    """The start of an attempt that a resumed run would build on."""
    traces = (read(path) for task_id in task_ids for path in folder.trace_paths(task_id))
    return next((trace.started for trace in traces if kept(trace) or trace.answer), None)


def _setup_changes(folder: RunFolder, new: Manifest) -> list[str]:
    started = _first_standing(folder, folder.task_ids())
    if started is None:
        return []
    try:
        old = folder.manifest()
    except RunError:
        log.warning(f"{folder.manifest_path} is lost or damaged, so changed prompts go unnoticed this time.")
        old = new.model_copy(update={"settings": started.settings})
    return [
        f"the setting {name} (was {old.settings[name]}, now {new.settings.get(name)})"
        for name in differing(old.settings, new.settings)
        if name in old.settings and name not in OPERATIONAL
    ] + [f"the {'prompt ' * name.endswith('.jinja')}{name}" for name in differing(old.prompts, new.prompts)]


def _task_changes(folder: RunFolder, task: Task) -> list[str]:
    started = _first_standing(folder, [task.id])
    if started is None:
        return []
    question = ["the question"] if (started.question, started.listed) != (task.question, task.listed) else []
    return question + [f"the file {name}" for name in changed_inputs(started, task.paths)]
