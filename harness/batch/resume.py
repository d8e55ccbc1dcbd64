"""What resuming rests on: one run at a time in a folder, which attempts are kept, and what has changed."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.data import loaders
from harness.data.inputs import find_dataset, fingerprint_inputs
from runs.errors import HarnessError
from runs.events import Started
from runs.folder import Manifest, RunFolder
from runs.trace import Trace

RETRIED = {"service", "bad_input", "error", "paused"}
"""An attempt that ended so says nothing of the model, and is made again on resuming."""


@contextmanager
def locked(folder: RunFolder) -> Iterator[None]:
    for path in (folder.out, folder.records):
        if path.exists() and not path.is_dir():
            raise HarnessError(f"{path} is a file; name a folder for the run.")
    folder.create()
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


def kept(trace: Trace) -> bool:
    return trace.finished is not None and trace.finished.reason not in RETRIED


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def changed_inputs(started: Started, paths: Sequence[Path]) -> list[str]:
    if not started.inputs:  # the attempt ended before it had read them
        return []
    stated = started.settings.get("dataset")
    return differing(
        started.inputs,
        fingerprint_inputs(loaders.discover(paths), find_dataset(paths, stated and Path(stated))),
    )
