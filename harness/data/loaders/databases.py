"""Copying the tables of a SQLite file, with their declared types and keys and every value as it is."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.data.loaders.limits import is_machine_fault
from harness.data.loaders.profiling import profile_stored
from harness.data.loaders.schema import TableNames, create_table, quote, quote_all
from harness.data.loaders.sources import Source
from harness.data.loaders.tables import ForeignKey, Keys
from scouting.profiles import TableProfile

MAX_VIEW_STEPS = 200_000_000
_INDEX_PARTS = (
    "config",
    "content",
    "data",
    "docsize",
    "idx",
    "node",
    "parent",
    "rowid",
    "segdir",
    "segments",
    "stat",
)


def copy_database(source: Source, target: sqlite3.Connection, names: TableNames) -> list[TableProfile]:
    """A table or view that cannot be read is reported, and the others are copied."""
    profiles = []
    with _attached(source.path, target):
        listed = _listing(target)
        renamed = {name.lower(): names.assign(name, source.name) for name, _ in listed}
        for name, is_view in listed:
            try:
                _copy(target, name, renamed, is_view)
            except sqlite3.DatabaseError as error:
                if is_machine_fault(error):
                    raise
                names.warnings.append(f"{name} in {source.name} was not loaded: SQLite says {str(error)!r}.")
                continue
            profiles.append(profile_stored(target, renamed[name.lower()], source.name))
            if is_view:
                profiles[-1].notes.append("the rows of a view in its file")
    return profiles


def _listing(target: sqlite3.Connection) -> list[tuple[str, bool]]:
    """Each table and view, less those that SQLite keeps for itself and for its virtual tables."""
    rows = target.execute(
        "SELECT name, type = 'view', sql LIKE 'CREATE VIRTUAL%' FROM source.sqlite_master"
        " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    ).fetchall()
    internal = {f"{name}_{part}" for name, _, virtual in rows if virtual for part in _INDEX_PARTS}
    return [(name, is_view) for name, is_view, _ in rows if name not in internal]


@contextmanager
def _attached(path: Path, target: sqlite3.Connection) -> Iterator[None]:
    """Attach a file without writing to it or beside it.

    Even a read-only connection creates side files, unless it is immutable. That ignores a log's committed
    rows, so a file with a log is read from a copy.
    """
    path = path.resolve()
    logs = [
        log for end in ("-wal", "-journal") if (log := Path(f"{path}{end}")).is_file() and log.stat().st_size
    ]
    with ExitStack() as stack:
        uri = f"{path.as_uri()}?immutable=1"
        if logs:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            for file in (path, *logs):
                shutil.copyfile(file, folder / file.name)
            uri = (folder / path.name).as_uri()
        target.execute("ATTACH ? AS source", [uri])
        stack.callback(target.execute, "DETACH source")
        yield


def _copy(target: sqlite3.Connection, name: str, renamed: dict[str, str], is_view: bool) -> None:
    info = "SELECT name, type, pk FROM pragma_table_xinfo(?, 'source') WHERE hidden != 1"
    columns = target.execute(info, [name]).fetchall()
    primary = [column for column, _, rank in sorted(columns, key=lambda column: column[2]) if rank]
    keys = Keys(primary, _unique_keys(target, name), _foreign_keys(target, name))
    keys.follow(renamed)
    typed = [
        (column, ("" if kind == "ANY" else kind) + _collation(target, name, column))
        for column, kind, _ in columns
    ]
    copy = renamed[name.lower()]
    with target:
        target.execute("BEGIN")
        target.execute(create_table(copy, typed, keys))
        target.set_progress_handler((lambda: 1) if is_view else None, MAX_VIEW_STEPS)
        try:
            selected = quote_all(column for column, _ in typed)
            target.execute(f"INSERT INTO main.{quote(copy)} SELECT {selected} FROM source.{quote(name)}")
        finally:
            target.set_progress_handler(None, 0)


def _collation(target: sqlite3.Connection, name: str, column: str) -> str:
    """No pragma gives a column's collation, but a union compares by that of its first part."""
    union = (
        f"SELECT {quote(column)} AS value FROM source.{quote(name)} WHERE 0 UNION SELECT 'a' UNION SELECT 'A'"
    )
    try:
        return " COLLATE NOCASE" if len(target.execute(union).fetchall()) == 1 else ""
    except sqlite3.OperationalError:  # one that only the file's own program has
        return ""


def _unique_keys(target: sqlite3.Connection, name: str) -> list[list[str]]:
    rows = target.execute(
        "SELECT list.name, info.name FROM pragma_index_list(?, 'source') AS list,"
        " pragma_index_info(list.name, 'source') AS info"
        " WHERE list.\"unique\" AND list.origin != 'pk' AND NOT list.partial",
        [name],
    )
    keys = [[column for _, column in parts] for _, parts in groupby(rows, lambda row: row[0])]
    return [key for key in keys if None not in key]  # None is an expression


def _foreign_keys(target: sqlite3.Connection, name: str) -> list[ForeignKey]:
    rows = target.execute(
        "SELECT id, [table], [from], [to] FROM pragma_foreign_key_list(?, 'source') ORDER BY id DESC, seq",
        [name],
    )
    keys = [list(parts) for _, parts in groupby(rows, lambda row: row[0])]
    return [ForeignKey([row[2] for row in key], key[0][1], [row[3] for row in key if row[3]]) for key in keys]
