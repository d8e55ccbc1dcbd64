"""One committed state of a database that another program may be using. Nothing is written beside it."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from runs.errors import HarnessError

LOGS = ("-wal", "-journal", ".wal")
"""The ends of the files in which SQLite and DuckDB keep part of a database's state."""
TRIES = 3
LOCK_SECONDS = 5
_WAL_OFFSET, _WAL_FORMAT = 18, b"\2"

Version = tuple[tuple[int, ...], ...]


class Changing(HarnessError):
    """It says nothing of the file's content, so it must not become a warning that is cached."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} keeps changing while it is read; wait until it is written, or give a copy.")


def with_logs(path: Path) -> list[Path]:
    """The file behind any link, and those of its logs that hold something."""
    files = [real := Path(os.path.realpath(path))]
    for end in LOGS:
        with suppress(OSError):
            if (log := Path(f"{real}{end}")).stat().st_size:
                files.append(log)
    return files


def version(path: Path) -> Version:
    """Differs once the file or a log has been written to. Empty if the file is gone."""
    try:
        found = [file.stat() for file in with_logs(path)]
    except OSError:
        return ()
    return tuple((each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found)


def copy_at_rest(path: Path, folder: Path) -> Path:
    """Copy a database and its logs in a moment when none of them changes."""
    for _ in range(TRIES):
        if copy := _copy(path, folder):
            return copy
    raise Changing(path)


def snapshot_sqlite(path: Path, folder: Path) -> Path:
    """A copy in `folder` that needs no log."""
    real = Path(os.path.realpath(path))
    for _ in range(TRIES):
        if copy := _back_up(real, folder) or _copy(real, folder):
            with closing(sqlite3.connect(copy)) as database:
                database.execute("PRAGMA journal_mode = DELETE")  # takes in or undoes what a log holds
            return copy
    raise Changing(path)


def _copy(path: Path, folder: Path) -> Path | None:
    for earlier in folder.iterdir():
        earlier.unlink()
    before, (real, *logs) = version(path), with_logs(path)
    copy = folder / "snapshot"
    shutil.copyfile(real, copy)
    for log in logs:
        with suppress(FileNotFoundError):  # the version shows it
            shutil.copyfile(log, f"{copy}{log.name.removeprefix(real.name)}")
    return copy if version(path) == before else None


def _back_up(path: Path, folder: Path) -> Path | None:
    """Copy under SQLite's own read lock. None where that would make side files, or a log has to be undone."""
    with path.open("rb") as file:
        logged = file.read(_WAL_OFFSET + 1)[_WAL_OFFSET:] == _WAL_FORMAT
    if logged and not all(Path(f"{path}{end}").exists() for end in ("-wal", "-shm")):
        return None
    uri = f"{path.as_uri()}?mode=ro&readonly_shm=1"
    with closing(sqlite3.connect(uri, LOCK_SECONDS, uri=True, isolation_level=None)) as source:
        try:
            source.execute("BEGIN")
            source.execute("PRAGMA schema_version").fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY") and len(with_logs(path)) == 1:
                raise HarnessError(
                    f"{path} is locked by another program; close it, or give a copy."
                ) from None
            return None
        for earlier in folder.iterdir():
            earlier.unlink()
        with closing(sqlite3.connect(folder / "snapshot")) as copy:
            copy.execute("PRAGMA synchronous = OFF")
            source.backup(copy)
    return folder / "snapshot"
