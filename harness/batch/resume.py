"""Opening an output folder: one run at a time, and only on the data, prompts and settings it began with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from harness import loaders
from harness.errors import HarnessError
from harness.inputs import fingerprint_inputs
from harness.profile import Profile
from harness.settings import OPERATIONAL, Settings
from harness.tasks import Task
from runs.errors import RunError
from runs.events import Started
from runs.files import write_atomically
from runs.folder import Manifest, RunFolder
from runs.trace import Trace

RETRIED = {"service", "bad_input", "error"}
"""An attempt that ended so says nothing of the model, and is made again on resuming."""


@contextmanager
def locked(folder: RunFolder) -> Iterator[None]:
    for path in (folder.out, folder.records):
        path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.records / "run.lock").acquire(timeout=0)
    except Timeout:
        raise HarnessError(
            f"Another run is writing to {folder.out}; wait for it, or use another --out."
        ) from None
    with lock:
        yield


def begin(
    folder: RunFolder, source: Path, tasks: Sequence[Task], settings: Settings, profile: Profile, fresh: bool
) -> None:
    """Check the folder against this run, or clear it if `fresh`, and write the manifest."""
    manifest = Manifest(
        version=version("sql-harness"),
        time=datetime.now(UTC),
        input=str(source.resolve()),
        profile=profile.name,
        settings=settings.recorded(),
        prompts=profile.fingerprints(),
    )
    if fresh:
        _clear(folder, [task.id for task in tasks] if _same_setup(folder, manifest) else folder.task_ids())
    elif any(kept(trace) for task_id in folder.task_ids() for trace in folder.traces(task_id)):
        changes = _setup_changes(folder.manifest(), manifest) or [
            f"{change} of {task.id}" for task in tasks for change in _task_changes(folder, task)
        ]
        if changes:
            named = ", ".join(changes[:5]) + (f" and {len(changes) - 5} more" if changes[5:] else "")
            raise HarnessError(
                f"The run in {folder.out} cannot resume, since this has changed: {named}; "
                "add --fresh to start again, or use another --out."
            )
    write_atomically(folder.manifest_path, manifest.model_dump_json(indent=2) + "\n")


def kept(trace: Trace) -> bool:
    return trace.finished is not None and trace.finished.reason not in RETRIED


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def changed_inputs(started: Started, paths: Sequence[Path]) -> list[str]:
    return differing(started.inputs, fingerprint_inputs(loaders.discover(paths)))


def _setup_changes(old: Manifest, new: Manifest) -> list[str]:
    settings = [name for name in differing(old.settings, new.settings) if name in old.settings]
    return [
        f"the setting {name} (was {old.settings[name]}, now {new.settings.get(name)})"
        for name in settings
        if name not in OPERATIONAL
    ] + [f"the prompt {name}" for name in differing(old.prompts, new.prompts)]


def _same_setup(folder: RunFolder, manifest: Manifest) -> bool:
    try:
        return not _setup_changes(folder.manifest(), manifest)
    except RunError:
        return False


def _task_changes(folder: RunFolder, task: Task) -> list[str]:
    started = next((trace.started for trace in folder.traces(task.id) if kept(trace)), None)
    if started is None:
        return []
    question = ["the question"] if started.question != task.question else []
    return question + [f"the file {name}" for name in changed_inputs(started, task.paths)]


def _clear(folder: RunFolder, task_ids: list[str]) -> None:
    """Remove what runs wrote for these tasks, and nothing else."""
    for task_id in task_ids:
        vote = folder.vote_path(task_id)
        for path in [folder.prediction_path(task_id), vote, *vote.parent.glob("attempt_*.jsonl")]:
            path.unlink(missing_ok=True)
