"""Writing typed tables to SQLite through ADBC, which binds Arrow arrays without making Python objects."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path

import adbc_driver_sqlite
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from adbc_driver_manager import AdbcConnection, AdbcStatement

from harness.data import catalog
from harness.data.loaders.arrays import integers, only
from harness.data.loaders.progress import shown
from harness.data.loaders.schema import create_table
from harness.data.loaders.tables import Column, Table
from scouting.notation.names import quote


def write_tables(tables: Sequence[Table], path: Path) -> None:
    """No other connection may have the file open: ADBC has its own copy of SQLite, with its own locks."""
    with (
        adbc_driver_sqlite.connect(path.absolute().as_uri()) as database,
        AdbcConnection(database) as connection,
    ):
        for setup in ("PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", "BEGIN"):
            _execute(connection, setup)
        for table in shown("Writing tables", tables, len(tables)):
            _write(connection, table)
        _execute(connection, "COMMIT")


def _write(connection: AdbcConnection, table: Table) -> None:
    columns = [(column.name, column.type or "") for column in table.columns]
    _execute(connection, create_table(table.name, columns, table.keys))
    insert = f"INSERT INTO {quote(table.name)} VALUES ({', '.join('?' * len(columns))})"
    for chunks in zip(*(column.chunks for column in table.columns), strict=True):
        _execute(connection, insert, pa.record_batch([chunk() for chunk in chunks], [""] * len(chunks)))
    if respelt := [column for column in table.columns if column.written]:
        _execute(connection, catalog.create_companion(table.name, [column.name for column in respelt]))
        insert = f"INSERT INTO {quote(catalog.companion(table.name))} VALUES (?{', ?' * len(respelt)})"
        for rows in spellings(respelt, _rowids(table)):
            _execute(connection, insert, rows)


def _rowids(table: Table) -> Iterator[pa.Array]:
    keys = [column for column in table.columns if [column.name] == table.keys.primary]
    if keys and keys[0].type == "INTEGER":
        yield from keys[0].arrays()
        return
    start = 1
    for array in table.columns[0].arrays():
        yield integers(np.arange(start, start := start + len(array), dtype=np.int64))


def spellings(columns: Sequence[Column], rowids: Iterable[pa.Array]) -> Iterator[pa.RecordBatch]:
    """The source's text of the cells that are spelt otherwise, after their rowid."""
    for position, ids in enumerate(rowids):
        texts = []
        for column in columns:
            text, values = column.written[position](), column.chunks[position]()
            texts.append(
                only(text, pc.or_kleene(values.is_null(), pc.not_equal(text, values.cast(pa.string()))))
            )
        rows = pa.record_batch([ids, *texts], [""] * (len(texts) + 1))
        if len(rows := rows.filter(reduce(pc.or_, (text.is_valid() for text in texts)))):
            yield rows


def entries_of(table: Table) -> Iterator[catalog.Entry]:
    guesses = [note for note in table.notes if note.kind == "guess"]
    for column in table.columns:
        own = [note for note in column.notes if note.kind == "guess"]
        guess = "; ".join(map(str, own + guesses))
        if column.written or guess or column.unit or column.kind not in ("text", "number"):
            flags = bool(column.written), bool(column.words)
            yield catalog.Entry(table.name, column.name, column.kind, column.unit, guess, *flags)


def _execute(connection: AdbcConnection, sql: str, rows: pa.RecordBatch | None = None) -> None:
    with AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        if rows is not None:
            statement.bind(rows)
        statement.execute_update()
