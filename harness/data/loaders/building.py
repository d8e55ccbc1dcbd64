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
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TypeVar

import adbc_driver_manager
import pyarrow as pa

from harness.data import catalog
from harness.data.dataset import Dataset, FileOptions
from harness.data.loaders.databases import copy_database
from harness.data.loaders.families import find_families, type_together
from harness.data.loaders.formats import READERS, attached, sniff, unpacked
from harness.data.loaders.grids import drawn_tables
from harness.data.loaders.limits import Unreadable, is_machine_fault
from harness.data.loaders.loading import Recall
from harness.data.loaders.own import is_loaded
from harness.data.loaders.profiling import profile_table
from harness.data.loaders.progress import shown
from harness.data.loaders.schema import TableNames, claim, name_columns
from harness.data.loaders.sources import Source, format_of, is_listing
from harness.data.loaders.stacking import stack, stack_name
from harness.data.loaders.tables import Opened, Spool, Table, run_all
from harness.data.loaders.types.inference import infer_types
from harness.data.loaders.types.keys import align_keys
from harness.data.loaders.wording import shorten
from harness.data.loaders.writing import entries_of, write_tables
from prose.document import Document
from runs.errors import HarnessError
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
    dataset: Dataset | None,
    recall: Recall,
    warnings: list[str],
) -> list[TableProfile]:
    path.unlink(missing_ok=True)
    with TemporaryFile(dir=path.parent) as file:
        builder = Builder(Spool(file), TableNames(warnings), dataset, recall, path.parent)
        with _connect(path) as database:
            # Databases go first, so that in a clash their tables keep the names that foreign keys use.
            # What `load` wrote goes last, or it would hide later changes to the files that it was made from.
            copies = [source for source in sources if source.kind == "table" and is_loaded(source.path)]
            ordered = sorted(sources, key=lambda source: format_of(source.name) != "database")
            for source in shown("Loading files", ordered, len(ordered)):
                if source not in copies and (source.kind != "document" or _is_only_lines(source, documents)):
                    builder.add_source(source, database)
            for document in documents:
                if document.attachments:
                    builder.add_attachments(document, database)
            families = list(find_families(builder.tables))
            stacks = [claim([stack_name(family)], builder.names.taken) for family in families]
            for document in documents:
                with builder.reporting(f"A table of {document.name}"):
                    options = builder.options(document.name)
                    builder.add_tables(list(drawn_tables(document, builder.spool, options)), document.name)
            for source in copies:
                builder.add_source(source, database)
            if dataset:
                dataset.check([([name], builder.columns.get(name)) for name in builder.files(sources)])
            builder.type_all(families)
            align_keys(builder.tables, builder.stored, database, builder.spool)
        profiles: list[TableProfile] = []
        write = partial(write_tables, builder.tables, path)
        profile = partial(profiles.extend, map(profile_table, builder.tables))
        run_all([write, profile], sum(table.rows for table in builder.tables))
        by_name = {profile.name: profile for profile in profiles}
        entries = [*builder.entries, *(entry for table in builder.tables for entry in entries_of(table))]
        with _connect(path) as database:
            for name, family in shown("Stacking families", zip(stacks, families, strict=True), len(stacks)):
                stacked, own = stack(name, family, by_name, database, warnings)
                profiles.append(stacked)
                entries += own
            catalog.add_entries(database, entries, as_written)
    needless = {builder.names.renamed.get(part) for profile in profiles for part in profile.parts}
    warnings[:] = [warning for warning in warnings if warning not in needless]
    return [*builder.stored, *profiles]


def _is_only_lines(source: Source, documents: Sequence[Document]) -> bool:
    return any(each.name == source.name and not each.tables for each in documents) and is_listing(source)


class Builder:
    """Gathers the tables: those copied into the database already, and those still to be written."""

    def __init__(
        self, spool: Spool, names: TableNames, dataset: Dataset | None, recall: Recall, scratch: Path
    ) -> None:
        self.spool = spool
        self.names = names
        self.dataset = dataset
        self.recall = recall
        self.scratch = scratch
        self.stored: list[TableProfile] = []
        self.entries: list[catalog.Entry] = []
        self.tables: list[Table] = []
        self.columns: dict[str, list[str]] = {}
        """Of each file that gave tables."""

    def options(self, name: str) -> FileOptions:
        return self.dataset.options(name) if self.dataset else FileOptions(name)

    def files(self, sources: Sequence[Source]) -> list[str]:
        return list(dict.fromkeys([*(source.name for source in sources), *self.columns]))

    def add_source(self, source: Source, database: sqlite3.Connection) -> None:
        with self.reporting(source.name), TemporaryDirectory(dir=self.scratch) as folder:
            options, found = self.options(source.name), sniff(source)
            if found == "archive":
                for member in unpacked(source, Path(folder)):
                    self.add_source(member, database)
            elif found == "sqlite":
                copied = _some(copy_database(source, database, self.names, Path(folder), self.spool, options))
                self.stored += [profile for profile, _ in copied]
                self.entries += [entry for _, entries in copied for entry in entries]
                self.columns[source.name] = [
                    column.name for profile, _ in copied for column in profile.columns
                ]
            else:
                opened = Opened(source, options, self.spool, self.names.warnings, Path(folder))
                tables = self.recall(opened) or READERS[found](opened)
                for table in tables:
                    table.options = table.options if table.aside else options
                self.add_tables(_some([table for table in tables if table.columns]), source.name)

    def add_attachments(self, document: Document, database: sqlite3.Connection) -> None:
        with (
            self.reporting(f"An attachment of {document.name}"),
            TemporaryDirectory(dir=self.scratch) as folder,
        ):
            for source in attached(document, Path(folder)):
                self.add_source(source, database)

    def add_tables(self, tables: list[Table], file: str) -> None:
        for table in tables:
            name_columns(table)
        tables = [table for table in tables if table.columns]
        old_names = [table.name.lower() for table in tables]
        for table in tables:
            table.name = self.names.assign(table.name, table.source)
        renamed = {old: table.name for old, table in zip(old_names, tables, strict=True)}
        for table in tables:
            table.keys.follow(renamed)
        self.tables += tables
        self.columns[file] = [column.name for table in tables for column in table.columns]

    def type_all(self, families: Sequence[Sequence[Table]]) -> None:
        for family in shown("Typing families of files", families, len(families)):
            type_together(family, self.spool)
        done = {id(table) for family in families for table in family}
        others = [table for table in self.tables if id(table) not in done]
        for table in shown("Typing tables", others, len(others)):
            infer_types(table, self.spool)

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
