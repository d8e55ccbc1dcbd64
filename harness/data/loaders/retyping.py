"""Typing the text of a table that was copied from a SQLite file, where any column can hold anything."""

import sqlite3
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from harness.data import catalog
from harness.data.dataset import FileOptions
from harness.data.loaders.arrays import integers, strings
from harness.data.loaders.schema import create_table
from harness.data.loaders.tables import BATCH_ROWS, Column, Keys, Spool, Table
from harness.data.loaders.types.inference import infer_types
from harness.data.loaders.types.keys import is_key_name
from harness.data.loaders.types.tidying import NEVER_WORDS
from harness.data.loaders.writing import spellings
from scouting.notation.names import quote, quote_all, quote_text

HEAD_ROWS = 200
_WORTH_A_LOOK = "{0} GLOB '*[0-9]*' AND length({0}) < 48 OR lower({0}) IN ('true', 'false')"
_UNTIDY = f"{{0}} != trim({{0}}) COLLATE BINARY OR {{0}} IN ({', '.join(map(quote_text, NEVER_WORDS))})"


def retype(
    database: sqlite3.Connection,
    name: str,
    declared: list[tuple[str, str]],
    keys: Keys,
    spool: Spool,
    options: FileOptions,
) -> Table:
    """Rewrite the table if the text of some columns reads as a type. Returns those that were looked at."""
    keyed = {*keys.primary, *(column for key in keys.foreign for column in key.columns)}
    names = [
        column
        for column, _ in declared
        if column.lower() in options.types or options.nulls or _may_change(database, name, column)
    ]
    names = [column for column in names if not _holds(database, name, f"typeof({quote(column)}) = 'blob'")]
    table = Table(
        name,
        "",
        [Column(column, [], is_key=column in keyed or is_key_name(column)) for column in names],
        0,
        options=options,
    )
    if not names or any(column.lower() == "_rowid_" for column, _ in declared):
        return Table(name, "", [], 0)
    rowids = []
    rows = database.execute(f"SELECT _rowid_, {quote_all(names)} FROM main.{quote(name)}")
    while batch := rows.fetchmany(BATCH_ROWS):
        ids, *columns = zip(*batch, strict=True)
        rowids.append(integers(np.array(ids, np.int64)))
        table.rows += len(batch)
        for column, values in zip(table.columns, columns, strict=True):
            column.chunks.append(spool.keep(strings([v if v is None else str(v) for v in values])))
            column.quoted = all(isinstance(value, str | None) for value in values)
    infer_types(table, spool)
    if changed := [column for column in table.columns if column.written or column.type != "TEXT"]:
        try:
            with database:
                database.execute("BEGIN")
                _rewrite(database, name, declared, keys, changed, rowids)
        except sqlite3.IntegrityError:  # values that the file tells apart would become one
            return Table(name, "", [], 0)
    return table


def _may_change(database: sqlite3.Connection, table: str, column: str) -> bool:
    name = quote(column)
    head = f"SELECT {name} FROM main.{quote(table)} WHERE {name} NOTNULL LIMIT {HEAD_ROWS}"
    (share,) = database.execute(f"SELECT avg({_WORTH_A_LOOK.format(name)}) FROM ({head})").fetchone()
    test = "1" if (share or 0) >= 1 / 4 else _UNTIDY.format(name)
    return _holds(database, table, f"typeof({name}) = 'text' AND ({test})")


def _holds(database: sqlite3.Connection, table: str, test: str) -> bool:
    return bool(database.execute(f"SELECT 1 FROM main.{quote(table)} WHERE {test} LIMIT 1").fetchone())


def _rewrite(
    database: sqlite3.Connection,
    name: str,
    declared: list[tuple[str, str]],
    keys: Keys,
    changed: list[Column],
    rowids: list[pa.Array],
) -> None:
    places = {column.name: f"typed.c{position}" for position, column in enumerate(changed)}
    types = {
        column.name: column.type or "" for column in changed if column.type != "TEXT" or column.kind != "text"
    }
    numbered = ", ".join(f"c{position}" for position in range(len(changed)))
    database.execute(f"CREATE TEMP TABLE typed (id INTEGER PRIMARY KEY, {numbered})")
    for arrays in zip(rowids, *(column.arrays() for column in changed), strict=True):
        database.executemany(f"INSERT INTO typed VALUES (?{', ?' * len(changed)})", _rows(arrays))
    before = f"{catalog.PREFIX}before"
    database.execute("PRAGMA legacy_alter_table = ON")  # so that other tables' keys do not follow it
    database.execute(f"ALTER TABLE main.{quote(name)} RENAME TO {before}")
    database.execute(
        create_table(name, [(column, types.get(column, kind)) for column, kind in declared], keys)
    )
    columns = [column for column, _ in declared]
    values = ", ".join(places.get(column, f"{before}.{quote(column)}") for column in columns)
    database.execute(
        f"INSERT INTO main.{quote(name)} (_rowid_, {quote_all(columns)})"
        f" SELECT typed.id, {values} FROM {before} JOIN temp.typed ON typed.id = {before}._rowid_"
    )
    database.execute(f"DROP TABLE {before}")
    database.execute("DROP TABLE temp.typed")
    if respelt := [column for column in changed if column.written]:
        database.execute(catalog.create_companion(name, [column.name for column in respelt]))
        insert = f"INSERT INTO {quote(catalog.companion(name))} VALUES (?{', ?' * len(respelt)})"
        for batch in spellings(respelt, rowids):
            database.executemany(insert, _rows(batch.columns))


def _rows(arrays: Iterable[pa.Array]) -> Iterator[tuple[object, ...]]:
    return zip(*(array.to_pylist() for array in arrays), strict=True)
