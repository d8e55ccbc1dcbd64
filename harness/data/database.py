"""The one SQLite database of a task: loaded, with its join keys indexed."""

import sqlite3
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from harness.config.errors import HarnessError
from harness.config.settings import Settings
from harness.data import loaders
from harness.data.documents import Documents, read_documents
from harness.data.inputs import keeps_spelling
from runs.events import Note
from scouting.briefing import Join
from scouting.profiles import TableProfile

INDEXED_ROWS = 1000
"""A smaller table is joined as quickly without an index."""

APPLICATION_ID = b"SQLH"
"""Marks the files that `load` wrote, at the offset that SQLite's header keeps for it."""
APPLICATION_ID_OFFSET = 68


def load(
    paths: Sequence[Path],
    sources: Sequence[loaders.Source],
    documents: Documents,
    database: Path,
    settings: Settings,
) -> loaders.Loaded:
    loaded = loaders.load(sources, documents.with_data, database, as_written=keeps_spelling(paths, settings))
    if not loaded.tables and not documents.with_data:
        raise _no_tables(paths, loaded.warnings + documents.warnings)
    return loaded


def _no_tables(paths: Sequence[Path], faults: list[str]) -> HarnessError:
    where = ", ".join(map(str, paths))
    if faults:
        return HarnessError(f"There are no tables in {where}: {' '.join(faults[:3])}")
    return HarnessError(f"There are no tables in {where}; give CSV, JSON, Excel, Parquet or database files.")


def index_joins(database: Path, tables: list[TableProfile], joins: Iterable[Join]) -> None:
    large = {table.name for table in tables if table.rows >= INDEXED_ROWS and not table.parts}
    keys = {
        key
        for join in joins
        for key in [(join.left_table, join.left_column), (join.right_table, join.right_column)]
    }
    if keys := {(table, column) for table, column in keys if table in large}:
        from sqlite_utils import Database

        with closing(sqlite3.connect(database)) as connection:
            for name, column in sorted(keys):
                table = Database(connection).table(name)
                if table.exists() and table.pks != [column]:
                    table.create_index([column], find_unique_name=True)


def conversions(tables: list[TableProfile]) -> list[Note]:
    notes = []
    for table in tables:
        texts = [f"{table.name}: {note}" for note in table.notes]
        texts += [f"{table.name}.{column.name}: {note}" for column in table.columns for note in column.notes]
        notes += [Note(table=table.name, text=text) for text in texts]
    return notes


def write_database(paths: Sequence[Path], target: Path, settings: Settings, force: bool) -> loaders.Loaded:
    """The `load` command. The target appears whole or not at all, and is never one of the sources."""
    from scouting.joins import find_joins

    if any(target.resolve() == path.resolve() for path in paths):
        raise HarnessError(f"{target} is a source, and sources are never changed; give --db another name.")
    found = loaders.discover(paths)
    sources = [source for source in found if source.path.resolve() != target.resolve()]
    if _is_foreign(target) and len(sources) < len(found):
        raise HarnessError(f"{target} is a source, and sources are never changed; give --db another name.")
    if _is_foreign(target) and not force:
        raise HarnessError(f"{target} exists and `load` did not write it; add --force to replace it.")
    documents = read_documents(sources, settings)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".load-", dir=target.parent) as folder:
        draft = Path(folder) / "draft.sqlite"
        loaded = load(paths, sources, documents, draft, settings)
        warnings = loaded.warnings + documents.warnings
        if not loaded.tables:
            raise _no_tables(paths, warnings)
        if len(loaded.tables) > 1:
            index_joins(draft, loaded.tables, find_joins(draft, loaded.tables))
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
        draft.replace(target)
    return loaded.model_copy(update={"warnings": warnings})


def _is_foreign(target: Path) -> bool:
    if not target.exists() or not target.stat().st_size:
        return False
    with target.open("rb") as file:
        file.seek(APPLICATION_ID_OFFSET)
        return file.read(len(APPLICATION_ID)) != APPLICATION_ID
