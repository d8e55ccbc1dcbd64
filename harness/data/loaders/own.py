"""Telling what the harness itself wrote from the user's files around it."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from harness.data.loaders.snapshots import with_logs
from runs.events import Reply
from runs.folder import RunFolder

KEY = re.compile("[0-9a-f]{64}")
"""The name of a cache entry."""
SEAL, DRAFT = ".seal", ".draft"
"""A whole entry holds the first, and the name of one that is being built ends in the second."""

_ENTRY_FILES = (SEAL, "scouted.json", "document.json", "model.onnx")
_APPLICATION_ID = b"SQLH"
# Places in SQLite's header
_CHANGES, _USER_VERSION, _APPLICATION = slice(24, 28), slice(60, 64), slice(68, 72)


def is_entry(path: Path) -> bool:
    """A folder of the cache, whole or not."""
    named = KEY.fullmatch(path.stem)
    return bool(named) and (path.suffix == DRAFT or any((path / name).exists() for name in _ENTRY_FILES))


def is_speech_model(path: Path) -> bool:
    return path.parts[-3:-1] == ("models", "whisper") and (path / "model.bin").exists()


def is_derived(path: Path) -> bool:
    """A cache entry, a cached reply, or a run's output: made from data, and no data itself."""
    with suppress(OSError, ValueError):
        if path.is_dir():
            return is_entry(path) or is_speech_model(path) or RunFolder(path).manifest_path.is_file()
        if path.suffix == ".json" and KEY.fullmatch(path.stem):
            return "finish_reason" in Reply.model_validate_json(path.read_bytes()).model_fields_set
    return False


def mark_loaded(database: Path) -> None:
    """Mark a file as written by `load`, with the count of transactions that it has after this one."""
    changes = int.from_bytes(_header(database)[_CHANGES]) + 1
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(
            f"PRAGMA synchronous = OFF; BEGIN; PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)};"
            f" PRAGMA user_version = {changes}; COMMIT"
        )


def is_loaded(path: Path) -> bool:
    header = _header(path)
    return header.startswith(b"SQLite format 3") and header[_APPLICATION] == _APPLICATION_ID


def is_as_loaded(path: Path) -> bool:
    """`load` wrote it, and nothing has written to it since."""
    header = _header(path)
    return is_loaded(path) and header[_CHANGES] == header[_USER_VERSION] and len(with_logs(path)) == 1


def is_changed_since_load(path: Path) -> bool:
    """Neither this nor `is_as_loaded` holds for a file that keeps no count."""
    return is_loaded(path) and any(_header(path)[_USER_VERSION]) and not is_as_loaded(path)


def _header(path: Path) -> bytes:
    with suppress(OSError):  # its reader reports it
        if path.is_file():
            with path.open("rb") as file:
                return file.read(100)
    return b""
