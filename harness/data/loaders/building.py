"""The order of the work: copy databases, read and type the other files, align keys, write, stack.

Nothing of a file is written until all of it has been read, so one that fails leaves no half table.
"""

import lzma
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Literal, TypeVar

import adbc_driver_manager
import pyarrow as pa

from harness.config.errors import HarnessError
from harness.data.loaders.columnar import read_duckdb, read_parquet
from harness.data.loaders.databases import copy_database
from harness.data.loaders.delimited import read_delimited
from harness.data.loaders.grids import drawn_tables
from harness.data.loaders.inference import infer_types
from harness.data.loaders.keys import align_keys
from harness.data.loaders.limits import Unreadable, check_size, is_machine_fault
from harness.data.loaders.own import is_loaded
from harness.data.loaders.profiling import profile_table
from harness.data.loaders.records import read_json
from harness.data.loaders.schema import TableNames, name_columns
from harness.data.loaders.sources import Format, Source, broken_link, format_of, is_delimited, is_hidden
from harness.data.loaders.stacking import stack
from harness.data.loaders.tables import Spool, Table, run_all
from harness.data.loaders.text import TextFile
from harness.data.loaders.wording import shorten
from harness.data.loaders.workbooks import read_workbook
from harness.data.loaders.writing import write_tables
from prose.document import Document
from scouting.profiles import TableProfile

T = TypeVar("T")

_READ_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    sqlite3.DatabaseError,
    pa.ArrowException,
)


@contextmanager
def _machine_faults() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, adbc_driver_manager.Error) as error:
        if not is_machine_fault(error):
            raise
        raise HarnessError(
            f"The database could not be written ({shorten(str(error))}); free some disk space and try again."
        ) from error


@_machine_faults()
def build(
    sources: Sequence[Source],
    documents: Sequence[Document],
    path: Path,
    as_written: bool,
    warnings: list[str],
) -> list[TableProfile]:
    path.unlink(missing_ok=True)
    with TemporaryFile(dir=path.parent) as file:
        builder = Builder(Spool(file), TableNames(warnings), as_written, path.parent)
        with _connect(path) as database:
            # Databases go first, so that in a clash their tables keep the names that foreign keys use.
            # What `load` wrote goes last, or it would hide later changes to the files that it was made from.
            copies = [source for source in sources if source.kind == "table" and is_loaded(source.path)]
            for source in sorted(sources, key=lambda source: format_of(source.name) != "database"):
                if source.kind != "document" and source not in copies:
                    builder.add_source(source, database)
            from_files = len(builder.tables)
            for document in documents:
                with builder.reporting(f"A table of {document.name}"):
                    builder.add_tables(list(drawn_tables(document, builder.spool)))
            for source in copies:
                builder.add_source(source, database)
            align_keys(builder.tables, builder.stored, database, builder.spool, as_written)
        profiles: list[TableProfile] = []
        write = partial(write_tables, builder.tables, path)
        profile = partial(profiles.extend, map(profile_table, builder.tables))
        run_all([write, profile], sum(table.rows for table in builder.tables))
    with _connect(path) as database:
        views = stack(profiles[:from_files], database, builder.names)
    return [*builder.stored, *profiles, *views]


class Builder:
    """Gathers the tables: those copied into the database already, and those still to be written."""

    def __init__(self, spool: Spool, names: TableNames, as_written: bool, scratch: Path) -> None:
        self.spool = spool
        self.names = names
        self.as_written = as_written
        self.scratch = scratch
        self.stored: list[TableProfile] = []
        self.tables: list[Table] = []

    def add_source(self, source: Source, database: sqlite3.Connection) -> None:
        with self.reporting(source.name):
            match _sniff(source):
                case "sqlite":
                    with TemporaryDirectory(dir=self.scratch) as folder:
                        self.stored += _some(copy_database(source, database, self.names, Path(folder)))
                case "duckdb":
                    with TemporaryDirectory(dir=self.scratch) as folder:
                        tables = read_duckdb(source, self.spool, self.names.warnings, Path(folder))
                    self.add_tables(_some(tables))
                case "parquet":
                    self.add_tables(read_parquet(source, self.spool))
                case "workbook":
                    self.add_tables(_some(read_workbook(source, self.spool)))
                case "archive":
                    self._add_archive(source)
                case "database":
                    raise Unreadable("it is not a SQLite or DuckDB file, or is encrypted; export it again")
                case _:
                    self._add_text(TextFile.at(source.path, source.name))

    def add_tables(self, tables: list[Table]) -> None:
        """Add the tables of one file."""
        for table in tables:
            name_columns(table)
            infer_types(table, self.spool, self.as_written)
        tables = [table for table in tables if table.columns]
        old_names = [table.name.lower() for table in tables]
        for table in tables:
            table.name = self.names.assign(table.name, table.source)
        renamed = {old: table.name for old, table in zip(old_names, tables, strict=True)}
        for table in tables:
            table.keys.follow(renamed)
        self.tables += tables

    @contextmanager
    def reporting(self, name: str) -> Iterator[None]:
        """Turn the failure to read one file into a warning."""
        try:
            yield
        except Unreadable as error:
            reason = str(error)
        except UnicodeDecodeError as error:
            reason = f"it is not all in one encoding ({error.reason} in {error.encoding}); save it as UTF-8"
        except _READ_ERRORS as error:
            if is_machine_fault(error):
                raise
            reason = f"{getattr(error, 'strerror', None) or shorten(str(error))}; check it or export it again"
        else:
            return
        self.names.warnings.append(f"{name} was not loaded: {reason}.")

    def _add_text(self, file: TextFile) -> None:
        read = read_json if format_of(file.name) == "json" else read_delimited
        self.add_tables(_some([table for table in read(file, self.spool) if table.columns]))

    def _add_archive(self, source: Source) -> None:
        with zipfile.ZipFile(source.path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                if not (member.is_dir() or any(map(is_hidden, PurePosixPath(member.filename).parts))):
                    with self.reporting(name := f"{source.name}/{member.filename}"):
                        self._add_text(TextFile.within(archive, member, name))


def _sniff(source: Source) -> Format | Literal["sqlite", "duckdb"]:
    """A file's format. Its first bytes count for more than its name."""
    if broken := broken_link(source.path):
        raise Unreadable(broken)
    if source.kind == "other" or not (named := format_of(source.name)):
        raise Unreadable("this kind of file is not supported; save it as CSV, JSON, Excel or Parquet")
    check_size(source.path.stat().st_size)
    with source.path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise Unreadable("it is empty; export it again")
    if start.startswith(b"SQLite format 3"):
        return "sqlite"
    if start[8:12] == b"DUCK" and named == "database":
        return "duckdb"
    if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "workbook" if named == "delimited" else named
    return "delimited" if named == "workbook" and is_delimited(source.path.open("rb")) else named


def _some(tables: list[T]) -> list[T]:
    if not tables:
        raise Unreadable("it holds no table; check that it is the right file")
    return tables


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path.absolute().as_uri(), uri=True, isolation_level=None)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        database.executescript(
            "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA user_version = 0"
        )
        yield database
