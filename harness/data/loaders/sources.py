"""Finding the files of a task, and telling tables from documents."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Literal

from harness.data.dataset import NAME
from harness.data.loaders.dialects import holds_a_table
from harness.data.loaders.own import is_derived
from prose.reading import SUFFIXES as DOCUMENT_SUFFIXES
from runs.errors import HarnessError

Kind = Literal["table", "document", "lines", "other"]
"""`lines` is any other text."""

COPY_SUFFIX = ".dbcopy"
"""Of a database server's tables, in the cache."""
FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "delimited"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".geojson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".db", ".sqlite", ".sqlite3", ".db3", ".duckdb", ".ddb", COPY_SUFFIX], "database"),
    **dict.fromkeys([".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"], "statistics"),
    **dict.fromkeys([".xml", ".mht", ".mhtml"], "markup"),
    ".sql": "dump",
    ".zip": "archive",
}
TEXT_SUFFIXES = (".txt", ".dat")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")

_HIDDEN_STARTS = (".", "~$", "__macosx")
_HIDDEN_ENDS = (
    "-wal",
    "-shm",
    "-journal",
    ".wal",
    ".lock",
    "~",
    ".bak",
    ".old",
    ".orig",
    ".tmp",
    "thumbs.db",
    "desktop.ini",
)
_PEEK_BYTES = 16_000
_BINARY = re.compile(r"(?:[\x02-\x08\x0e-\x19][^\x02-\x08\x0e-\x19]*){3}")
_WORD = re.compile(r"[A-Za-z]{2,}|[\xe4-\xe9]..[\xe4-\xe9]..")
MOST_ITEM_WORDS = 6


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """Unique within the task, such as csv/orders.csv."""
    kind: Kind
    named: bool = False
    """It was given by name, not found in a folder."""


def discover(paths: Sequence[Path]) -> list[Source]:
    """The files that `paths` stand for, each once and in a stable order."""
    found: dict[str, Source] = {}
    names: set[str] = set()
    for given in paths:
        try:
            for path, name in _files(given):
                if (real := os.path.realpath(path)) not in found:
                    found[real] = Source(path, _unique(name, path, names), kind_of(path), path == given)
        except OSError as error:
            raise HarnessError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from error
    return list(found.values())


def split_name(name: str) -> tuple[str, str]:
    """A file's stem and lower-case suffix, looking through compression: orders.CSV.gz is orders, .csv."""
    path = PurePosixPath(name)
    if path.suffix.lower() in COMPRESSIONS:
        path = path.with_suffix("")
    return path.stem, path.suffix.lower()


def format_of(name: str) -> str | None:
    suffix = split_name(name)[1]
    return "delimited" if suffix in TEXT_SUFFIXES else FORMATS.get(suffix)


def is_hidden(name: str) -> bool:
    return name.lower().startswith(_HIDDEN_STARTS) or name.lower().endswith(_HIDDEN_ENDS)


def broken_link(path: Path) -> str | None:
    """The cause and the remedy, if `path` is a link that leads nowhere."""
    if not os.path.lexists(path):
        return None
    with suppress(OSError):
        path.stat()
        return None
    return f"it is a link to {path.readlink()}, which is not there; mend or remove the link"


def _files(given: Path) -> Iterator[tuple[Path, str]]:
    if given.is_file():
        yield given, given.name
    elif given.is_dir():
        root = given / "context" if (given / "task.json").is_file() else given
        if root.is_dir():
            yield from ((path, path.relative_to(root).as_posix()) for path in _walk(root, root, set()))
    elif broken := broken_link(given):
        raise HarnessError(f"{given} cannot be read: {broken}.")
    else:
        raise HarnessError(f"There is no file or folder at {given}. Check the path.")


def _walk(folder: Path, root: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name) or path.name == NAME or is_derived(path, root):
            continue
        if broken_link(path) or path.is_file():
            yield path
        elif path.is_dir() and path.resolve() not in visited:
            yield from _walk(path, root, visited)


def _unique(name: str, path: Path, taken: set[str]) -> str:
    """Put the parent folders in front of a name until it is unlike the others."""
    folders = list(path.absolute().parts[1 : -len(PurePosixPath(name).parts)])
    while (printable := name.encode(errors="replace").decode()) in taken:
        name = f"{folders.pop() if folders else '_'}/{name}"
    taken.add(printable)
    return printable


def kind_of(path: Path, suffix: str = "") -> Kind:
    """`suffix` stands in for the file's own."""
    suffix = suffix or path.suffix.lower()
    is_document = suffix in DOCUMENT_SUFFIXES
    if broken_link(path):
        return "other"
    if suffix not in TEXT_SUFFIXES and (is_document or format_of(path.name)):
        return "document" if is_document else "table"
    with suppress(OSError):  # the cause is reported when the file is read
        status = path.stat()
        return _kind_of_text(path, is_document, status.st_ino, status.st_size, status.st_ctime_ns)
    return "document" if is_document else "other"


@lru_cache(maxsize=20_000)
def _kind_of_text(path: Path, is_document: bool, *_version: int) -> Kind:
    start = peek(path)
    is_text = bool(start.strip()) and not _BINARY.search(start)
    if start.startswith("SQLite format 3") or (is_text and holds_a_table(start)):
        return "table"
    return "document" if is_document else "lines" if is_text else "other"


def peek(path: Path) -> str:
    """A file's start, of which only ASCII matters."""
    with (
        suppress(EOFError, zlib.error),
        gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file,
    ):
        return file.read(_PEEK_BYTES).replace(b"\0", b"").decode("latin-1")
    return ""


def is_listing(source: Source) -> bool:
    """Whether a document of plain text has an item or a record on each line, and not sentences."""
    if split_name(source.name)[1] not in (".txt", ".text"):
        return False
    lines = [line.strip() for line in peek(source.path).splitlines() if line.strip()]
    items = [line for line in lines if len(_WORD.findall(line)) <= MOST_ITEM_WORDS or line[0].isdigit()]
    items = [
        line for line in items if not line.endswith((".", "!", "?", ":", "\xe3\x80\x82"))
    ]  # and Chinese's stop
    return len(lines) > 2 and len(items) >= 0.8 * len(lines)
