"""Telling what the harness itself wrote from the user's files around it."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from harness.data.loaders.snapshots import with_logs
from runs import fingerprint
from runs.errors import RunError
from runs.events import Reply
from runs.files import write_atomically
from runs.folder import RunFolder

KEY = re.compile("[0-9a-f]{64}")
"""The name of a cache entry."""
SEAL, DRAFT = ".seal", ".draft"
"""A whole entry holds the first, and the name of one that is being built ends in the second."""

_ENTRY_FILES = (SEAL, "data.sqlite", "scouted.json", "document.json", "model.onnx")
_APPLICATION_ID = b"SQLH"
# Places in SQLite's header
_CHANGES, _USER_VERSION, _APPLICATION = slice(24, 28), slice(60, 64), slice(68, 72)


def is_entry(path: Path) -> bool:
    """A folder of the cache, whole or not."""
    named = KEY.fullmatch(path.stem)
    return bool(named) and (path.suffix == DRAFT or any((path / name).exists() for name in _ENTRY_FILES))


def is_speech_model(path: Path) -> bool:
    return path.parts[-3:-1] == ("models", "whisper") and (path / "model.bin").exists()


def is_derived(path: Path, root: Path) -> bool:
    """Whether what was found under `root` was made from data: cached, recorded, or an answer."""
    with suppress(OSError, ValueError):
        if path.is_dir():
            return is_entry(path) or is_speech_model(path) or _holds_records(path)
        if path.suffix == ".json" and KEY.fullmatch(path.stem):
            return "finish_reason" in Reply.model_validate_json(path.read_bytes()).model_fields_set
        for run in map(RunFolder, path.relative_to(root).parents[:-1][:2]):
            if path in (root / run.submission_path, root / run.prediction_path(path.parent.name)):
                return _holds_records(root / run.records)
        return _answer_mark(path).read_text(encoding="ascii") == fingerprint.of_file(path)
    return False


def _holds_records(folder: Path) -> bool:
    with suppress(RunError):
        return bool(RunFolder(folder, folder).manifest())
    return False


def mark_answer(path: Path) -> None:
    """Until it is edited, this file is no part of the data in its folder."""
    write_atomically(_answer_mark(path), fingerprint.of_file(path))


def _answer_mark(path: Path) -> Path:
    return path.with_name(f".{path.name}.answer")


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
