"""What a file may hold before it is refused."""

import errno

MAX_FILE_BYTES = 20 * 10**9
MAX_WORKBOOK_BYTES = 10**9
MAX_MARKUP_BYTES = 200 * 10**6
MAX_SHEET_CELLS = 30_000_000
MAX_RECORD_CHARACTERS = 64_000_000
MAX_COLUMNS = 1_999  # SQLite allows 2,000, and a view over several files adds one
MAX_NESTING = 50
_MACHINE_ERRNOS = (
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EROFS,
    errno.EIO,
    errno.EMFILE,
    errno.ENOMEM,
)
_MACHINE_MESSAGES = ("database or disk is full", "disk I/O error")


class Unreadable(Exception):
    """Why a file was not loaded, and the remedy, to follow "orders.csv was not loaded: "."""


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise Unreadable(f"it holds more than {limit // 10**9} GB; split it into smaller files")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise Unreadable(f"it has more than {MAX_COLUMNS:,} columns; split it, or turn columns into rows")


def check_record(characters: int) -> None:
    if characters > MAX_RECORD_CHARACTERS:
        raise Unreadable(
            f"one record runs past {MAX_RECORD_CHARACTERS:,} characters; look for a quote that is not closed"
        )


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise Unreadable(f"it is nested more than {MAX_NESTING} levels deep; flatten it")


def is_machine_fault(error: Exception) -> bool:
    """Such a fault says nothing of the file in hand. As a warning it would be cached with the result."""
    if isinstance(error, OSError):
        return error.errno in _MACHINE_ERRNOS
    return isinstance(error, MemoryError) or any(message in str(error) for message in _MACHINE_MESSAGES)
