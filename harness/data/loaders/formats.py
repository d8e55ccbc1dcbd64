"""From a file to the reader of its format. Its first bytes count for more than its name."""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from shutil import copyfileobj

from harness.data.loaders.columnar import read_duckdb, read_parquet
from harness.data.loaders.copies import read_copy
from harness.data.loaders.delimited import read_delimited
from harness.data.loaders.limits import Unreadable, check_size
from harness.data.loaders.lines import read_lines
from harness.data.loaders.markup import read_markup
from harness.data.loaders.records import read_json
from harness.data.loaders.scripts import read_dump
from harness.data.loaders.sources import COPY_SUFFIX, Source, broken_link, format_of, is_hidden, kind_of
from harness.data.loaders.statistics import read_statistics
from harness.data.loaders.tables import Opened, Table
from harness.data.loaders.workbooks import read_workbook
from prose.document import Document

READERS: dict[str, Callable[[Opened], list[Table]]] = {
    "delimited": read_delimited,
    "json": read_json,
    "workbook": read_workbook,
    "parquet": read_parquet,
    "duckdb": read_duckdb,
    "copy": read_copy,
    "statistics": read_statistics,
    "markup": read_markup,
    "dump": read_dump,
    "lines": read_lines,
}
"""By the names in `sources.FORMATS`. SQLite files are copied, and archives unpacked."""

_MARKUP = re.compile(
    rb"(?i)[\xef\xbb\xbf\xff\xfe\s]*(<[?!]|<(html|table|head|meta|body|div|style)\b|MIME-Version:)"
)


def sniff(source: Source) -> str:
    if broken := broken_link(source.path):
        raise Unreadable(broken)
    if source.kind == "other":
        raise Unreadable("this kind of file is not supported; save it as CSV, JSON, Excel or Parquet")
    check_size(source.path.stat().st_size)
    with source.path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise Unreadable("it is empty; export it again")
    if start.startswith(b"SQLite format 3"):
        return "sqlite"
    if source.kind != "table":
        return "lines"
    if (named := format_of(source.name) or "delimited") == "database":
        if source.name.endswith(COPY_SUFFIX):
            return "copy"
        if start[8:12] == b"DUCK":
            return "duckdb"
        raise Unreadable("it is not a SQLite or DuckDB file, or is encrypted; export it again")
    if named not in ("delimited", "workbook"):
        return named
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if _MARKUP.match(start.replace(b"\0", b"")):
        return "markup"
    return "delimited" if named == "delimited" or kind_of(source.path, ".txt") == "table" else named


def unpacked(source: Source, folder: Path) -> Iterator[Source]:
    """An archive's files, each on disk only until the next is asked for."""
    with zipfile.ZipFile(source.path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            inner = PurePosixPath(member.filename)
            if member.is_dir() or any(map(is_hidden, inner.parts)):
                continue
            path = _scratch(inner, folder)
            try:
                with archive.open(member) as packed, path.open("wb") as file:
                    copyfileobj(packed, file)
            except (RuntimeError, NotImplementedError) as error:
                raise Unreadable("it needs a password or another unzipper; unpack it first") from error
            yield _member(source.name, inner, path)
            path.unlink()


def attached(document: Document, folder: Path) -> Iterator[Source]:
    """Likewise the files within a PDF."""
    for name, content in document.attachments.items():
        (path := _scratch(inner := PurePosixPath(name), folder)).write_bytes(content)
        yield _member(document.name, inner, path)
        path.unlink()


def _scratch(inner: PurePosixPath, folder: Path) -> Path:
    return folder / f"member{''.join(inner.suffixes[-2:])[-40:]}"


def _member(outer: str, inner: PurePosixPath, path: Path) -> Source:
    kind = "other" if format_of(inner.name) == "archive" else kind_of(path)
    if kind == "document":
        kind = "lines" if inner.suffix.lower() in (".txt", ".md") else "other"
    return Source(path, f"{outer}/{inner}", kind)
