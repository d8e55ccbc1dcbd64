"""Copying the tables of a SQLite file, with their declared types and keys."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from harness.data import catalog
from harness.data.dataset import FileOptions
from harness.data.loaders import own
from harness.data.loaders.computing import compute, view_room
from harness.data.loaders.limits import Unreadable, is_machine_fault
from harness.data.loaders.profiling import describe, profile_stored
from harness.data.loaders.retyping import retype
from harness.data.loaders.schema import TableNames, create_table
from harness.data.loaders.snapshots import snapshot_sqlite
from harness.data.loaders.sources import Source
from harness.data.loaders.tables import ForeignKey, Keys, Spool
from harness.data.loaders.wording import examples
from harness.data.loaders.writing import entries_of
from scouting.notation.names import quote, quote_all
from scouting.notes import Note
from scouting.profiles import TableProfile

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


def copy_database(
    source: Source,
    target: sqlite3.Connection,
    names: TableNames,
    scratch: Path,
    spool: Spool,
    options: FileOptions,
) -> list[tuple[TableProfile, list[catalog.Entry]]]:
    """Each table's profile, and its entries for the catalog. One that cannot be read is reported."""
    copied = []
    snapshot = snapshot_sqlite(source.path, scratch)
    with _attached(snapshot, target, "source"):
        listed = _listing(target)
        if own.is_loaded(source.path):
            listed = _without_outdated(listed, source, names)
        renamed = {name.lower(): names.assign(name, source.name) for name in listed}
        computed = [name for name, view in listed.items() if view or _has_generated_column(target, name)]
        room = view_room(snapshot.stat().st_size)
        outcomes = compute("sqlite", snapshot, {quote(name): room for name in computed})
        dumps = dict(zip(computed, outcomes, strict=True))
        for name, view in listed.items():
            if fault := _fault_of_copying(target, name, renamed, dumps.get(name)):
                names.warnings.append(f"{name} in {source.name} was not loaded: {fault}.")
                continue
            copy = renamed[name.lower()]
            if own.is_as_loaded(source.path) and (entries := _carried_over(target, name, copy)):
                profile = profile_stored(target, copy, source.name)
            else:
                typed = retype(target, copy, *_declared(target, name, renamed), spool, options)
                profile, entries = profile_stored(target, copy, source.name), list(entries_of(typed))
                describe(profile, typed.columns)
            profile.notes += [Note("remark", "the rows of a view in its file")] * bool(view)
            copied.append((profile, entries))
    return copied


def _carried_over(target: sqlite3.Connection, name: str, copy: str) -> list[catalog.Entry]:
    """What `load` knew of a table that it wrote, with the spellings that it kept."""
    entries = [entry for entry in catalog.read_catalog(target, "source").values() if entry.table == name]
    if respelt := [entry.column for entry in entries if entry.respelt]:
        target.execute(catalog.create_companion(copy, respelt))
        old, new = (quote(catalog.companion(table)) for table in (name, copy))
        target.execute(f"INSERT INTO main.{new} SELECT {catalog.ROW}, {quote_all(respelt)} FROM source.{old}")
    return [replace(entry, table=copy) for entry in entries]


def _listing(target: sqlite3.Connection) -> dict[str, str]:
    """Each table, and each view with its query, less those that SQLite keeps for its own use."""
    rows = target.execute(
        "SELECT name, CASE type WHEN 'view' THEN sql ELSE '' END, sql LIKE 'CREATE VIRTUAL%'"
        " FROM source.sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    ).fetchall()
    internal = {f"{name}_{part}" for name, _, virtual in rows if virtual for part in _INDEX_PARTS}
    return {name: view for name, view, _ in rows if name not in internal and not catalog.is_internal(name)}


def _without_outdated(listed: dict[str, str], source: Source, names: TableNames) -> dict[str, str]:
    """In a file that `load` wrote, a table gives way to the one just read, and so do the views of it.

    A table stays, under another name, if the user named the file or has changed it.
    """
    copies = [name for name in listed if name.lower() in names.taken]
    gone = list(copies)
    for name in gone:  # it grows
        word = re.compile(rf"(?i)(?<!\w){re.escape(quote(name)[1:-1])}(?!\w)")
        gone += [other for other, view in listed.items() if other not in gone and word.search(view)]
    if source.named or own.is_changed_since_load(source.path):
        gone = gone[len(copies) :]
    if gone and len(gone) == len(listed):
        raise Unreadable("it is a copy that `load` made of the other files; name it alone to read it")
    if gone:
        names.warnings.append(
            f"{source.name} is a copy that `load` made, so its {examples(gone)} gave way to the other files."
        )
    return {name: view for name, view in listed.items() if name not in gone}


def _has_generated_column(target: sqlite3.Connection, name: str) -> bool:
    try:
        found = target.execute("SELECT 1 FROM pragma_table_xinfo(?, 'source') WHERE hidden = 2", [name])
    except sqlite3.DatabaseError:  # copying it reports the cause
        return False
    return bool(found.fetchall())


@contextmanager
def _attached(path: Path, target: sqlite3.Connection, schema: str) -> Iterator[None]:
    target.execute(f"ATTACH ? AS {schema}", [f"{path.absolute().as_uri()}?immutable=1"])
    try:
        yield
    finally:
        target.execute(f"DETACH {schema}")


def _fault_of_copying(
    target: sqlite3.Connection, name: str, renamed: dict[str, str], dump: Path | str | None
) -> str | None:
    if isinstance(dump, str):
        return dump
    try:
        if dump:
            with _attached(dump, target, "computed"):
                _copy(target, name, renamed, "SELECT * FROM computed.dump")
        else:
            _copy(target, name, renamed, f"SELECT * FROM source.{quote(name)}")
    except sqlite3.DatabaseError as error:
        if is_machine_fault(error):
            raise
        return f"SQLite says {str(error)!r}"
    return None


def _declared(
    target: sqlite3.Connection, name: str, renamed: dict[str, str]
) -> tuple[list[tuple[str, str]], Keys]:
    info = "SELECT name, type, pk FROM pragma_table_xinfo(?, 'source') WHERE hidden != 1"
    columns = target.execute(info, [name]).fetchall()
    primary = [column for column, _, rank in sorted(columns, key=lambda column: column[2]) if rank]
    keys = Keys(primary, _unique_keys(target, name), _foreign_keys(target, name))
    keys.follow(renamed)
    typed = [
        (column, ("" if kind == "ANY" else kind) + _collation(target, name, column))
        for column, kind, _ in columns
    ]
    return typed, keys


def _copy(target: sqlite3.Connection, name: str, renamed: dict[str, str], rows: str) -> None:
    copy = renamed[name.lower()]
    with target:
        target.execute("BEGIN")
        target.execute(create_table(copy, *_declared(target, name, renamed)))
        target.execute(f"INSERT INTO main.{quote(copy)} {rows}")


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
