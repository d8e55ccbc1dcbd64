"""What a task's files are before any is loaded, and the fingerprints that the cache's keys are made of."""

import re
import sqlite3
import stat
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from harness.config.settings import DataSettings
from harness.data.dataset import NAME, Dataset, read_dataset
from harness.data.loaders import Source, discover
from harness.data.loaders.snapshots import TRIES, Changing, version, with_logs
from harness.data.loaders.sources import broken_link, format_of
from harness.data.tasks import is_task
from runs import fingerprint
from runs.errors import HarnessError

T = TypeVar("T")

TICK_SECONDS = 2
"""Some file systems tell no two times apart that are closer than this."""


def fingerprint_inputs(sources: Sequence[Source], dataset: Path | None) -> dict[str, str]:
    """A database's latest rows may be in its log alone."""
    files = {source.name: source.path for source in sources} | ({NAME: dataset} if dataset else {})
    return {name: "".join(map(file_fingerprint, with_logs(path))) for name, path in files.items()}


def file_fingerprint(path: Path) -> str:
    """A file is read once in a process, unless it changes. Its reader reports one that cannot be read."""
    try:
        status = path.stat()
        if abs(time.time() - status.st_mtime) < TICK_SECONDS:
            return fingerprint.of_file(path)
        return _file_fingerprint(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return "unreadable"


@lru_cache(maxsize=20_000)
def _file_fingerprint(path: Path, *_version: int) -> str:
    return fingerprint.of_file(path)


@cache
def code_fingerprint(*packages: str) -> str:
    """Of these packages and of the libraries, so that changed code never meets what older code prepared."""
    root = Path(__file__).parents[2]
    files = [path for package in packages for path in sorted((root / package).rglob("*.*"))]
    ours = [
        fingerprint.of_file(path) for path in files if path.is_file() and path.parent.name != "__pycache__"
    ]
    return fingerprint.of_value([ours, _libraries()])


@cache
def _libraries() -> list[str]:
    """With their versions, which are in the names of their folders: reading their metadata is slow."""
    from importlib.metadata import requires

    needed = {
        re.split(r"[^\w.]", line.lower().replace("-", "_"))[0] for line in requires("sql-harness") or []
    }
    found = {path.name.lower() for place in sys.path for path in Path(place).glob("*.dist-info")}
    return [
        sys.version,
        sqlite3.sqlite_version,
        *sorted(name for name in found if name.split("-")[0] in needed),
    ]


class Watch:
    """Notices a write to a source from now on."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._versions = {source: version(source.path) for source in sources}

    def changed(self) -> list[Source]:
        return [source for source, before in self._versions.items() if version(source.path) != before]

    def check(self) -> None:
        """A database is read from a snapshot, which later writes cannot spoil."""
        for source in self.changed():
            if format_of(source.name) != "database":
                raise Changing(source.path)


def read_steadily(paths: Sequence[Path], read: Callable[[list[Source]], T]) -> T:
    """Call `read`, and again if it finds that a source changed under it."""
    for _ in range(TRIES - 1):
        with suppress(Changing):
            return read(discover(paths))
    return read(discover(paths))


def is_private(paths: Sequence[Path]) -> bool:
    """Whether other users may not read some source, and so may not read what is made of it."""
    with suppress(HarnessError, OSError):  # loading names the cause
        files = [source.path for source in discover(paths) if not broken_link(source.path)]
        return any(not file.stat().st_mode & stat.S_IROTH for file in files)
    return False


def find_dataset(paths: Sequence[Path], stated: Path | None) -> Path | None:
    folders = (folder for path in paths if path.is_dir() for folder in (path / "context", path))
    return stated or next((folder / NAME for folder in folders if (folder / NAME).is_file()), None)


def dataset_of(paths: Sequence[Path], settings: DataSettings) -> Dataset | None:
    return read_dataset(path) if (path := find_dataset(paths, settings.dataset)) else None


def keeps_spelling(paths: Sequence[Path], settings: DataSettings) -> bool:
    return any(map(is_task, paths)) if settings.as_written is None else settings.as_written
