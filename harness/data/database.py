"""The one SQLite database of a task: loaded, with its join keys indexed."""

import glob
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from harness.config.settings import DataSettings
from harness.data import loaders
from harness.data.documents import Documents, read_documents
from harness.data.holding import Hold, remove_unheld
from harness.data.inputs import Watch, dataset_of, is_private, keeps_spelling, read_steadily
from harness.data.loaders import own
from runs.errors import HarnessError
from runs.events import Note
from runs.files import SCRATCH, replacing
from scouting.briefing import Join, Table
from scouting.profiles import TableProfile

INDEXED_ROWS = 1000
"""A smaller table is joined as quickly without an index."""


def load(
    paths: Sequence[Path],
    sources: Sequence[loaders.Source],
    documents: Documents,
    database: Path,
    settings: DataSettings,
    watch: Watch,
) -> loaders.Loaded:
    from harness.data.read_ahead import ReadAhead

    as_written, dataset = keeps_spelling(paths, settings), dataset_of(paths, settings)
    recall = ReadAhead(sources, dataset, settings).tables
    loaded = loaders.load(
        sources, documents.with_data, database, as_written=as_written, dataset=dataset, recall=recall
    )
    watch.check()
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


def conversions(tables: Sequence[TableProfile | Table]) -> list[Note]:
    notes = []
    for table in tables:
        notes += [Note(table=table.name, text=f"{table.name}: {note}") for note in table.notes]
        notes += [
            Note(table=table.name, column=column.name, text=f"{table.name}.{column.name}: {note}")
            for column in table.columns
            for note in column.notes
            if note.kind != "described"
        ]
    return notes


def write_database(
    paths: Sequence[Path], target: Path, settings: DataSettings, force: bool
) -> loaders.Loaded:
    """The `load` command. The target appears whole or not at all, and is never one of the sources."""
    return read_steadily(paths, partial(_write_database, paths, target, settings, force))


def _write_database(
    paths: Sequence[Path], target: Path, settings: DataSettings, force: bool, found: list[loaders.Source]
) -> loaders.Loaded:
    from scouting.joins import find_joins

    real = Path(os.path.realpath(target))
    sources = [source for source in found if Path(os.path.realpath(source.path)) != real]
    named = any(Path(os.path.realpath(path)) == real for path in paths)
    if named or (_is_foreign(target) and len(sources) < len(found)):
        raise HarnessError(f"{target} is a source, and sources are never changed; give --db another name.")
    if not force:
        _spare(target)
    watch = Watch(sources)
    documents = read_documents(sources, settings)
    for leftover in real.parent.glob(f"{SCRATCH}*/{glob.escape(target.name)}"):  # of a killed load
        remove_unheld(leftover.parent)
    with replacing(target, private=not target.exists() and is_private(paths)) as draft:
        hold = Hold(draft.parent)
        loaded = load(paths, sources, documents, draft, settings, watch)
        warnings = loaded.warnings + documents.warnings
        if not loaded.tables:
            raise _no_tables(paths, warnings)
        if len(loaded.tables) > 1:
            index_joins(draft, loaded.tables, find_joins(draft, loaded.tables))
        own.mark_loaded(draft)
        if not force:
            _spare(target, draft)
        for end in ("-wal", "-shm", "-journal"):  # SQLite would apply the old file's log to the new one
            Path(f"{real}{end}").unlink(missing_ok=True)
    del hold
    return loaded.model_copy(update={"warnings": warnings})


def _spare(target: Path, draft: Path | None = None) -> None:
    """Refuse to replace the user's work. In a file that counts no changes, only a name can show it."""
    if _is_foreign(target):
        raise HarnessError(f"{target} exists and `load` did not write it; add --force to replace it.")
    uncounted = own.is_loaded(target) and not own.is_as_loaded(target)
    if own.is_changed_since_load(target) or (uncounted and draft and _names(target) - _names(draft)):
        raise HarnessError(
            f"{target} seems to have been changed since `load` wrote it;"
            " give --db another name, or add --force to replace it and lose those changes."
        )


def _names(database: Path) -> set[str]:
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        return {
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type != 'index'")
        }


def _is_foreign(target: Path) -> bool:
    return target.is_file() and bool(target.stat().st_size) and not own.is_loaded(target)
