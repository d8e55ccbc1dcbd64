"""Writing typed tables to SQLite through ADBC, which binds Arrow arrays without making Python objects."""

from collections.abc import Sequence
from pathlib import Path

import adbc_driver_sqlite
import pyarrow as pa
from adbc_driver_manager import AdbcConnection, AdbcStatement

from harness.data.loaders.schema import create_table
from harness.data.loaders.tables import Table
from scouting.notation.names import quote


def write_tables(tables: Sequence[Table], path: Path) -> None:
    """No other connection may have the file open: ADBC has its own copy of SQLite, with its own locks."""
    with (
        adbc_driver_sqlite.connect(path.absolute().as_uri()) as database,
        AdbcConnection(database) as connection,
    ):
        for setup in ("PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", "BEGIN"):
            _execute(connection, setup)
        for table in tables:
            _write(connection, table)
        _execute(connection, "COMMIT")


def _write(connection: AdbcConnection, table: Table) -> None:
    columns = [(column.name, column.type or "") for column in table.columns]
    _execute(connection, create_table(table.name, columns, table.keys))
    places = ", ".join("coalesce(?, ?)" if column.odd else "?" for column in table.columns)
    insert = f"INSERT INTO {quote(table.name)} VALUES ({places})"
    parameters = [chunks for column in table.columns for chunks in (column.chunks, column.odd) if chunks]
    for chunks in zip(*parameters, strict=True):
        _execute(connection, insert, pa.record_batch([chunk() for chunk in chunks], [""] * len(chunks)))


def _execute(connection: AdbcConnection, sql: str, rows: pa.RecordBatch | None = None) -> None:
    with AdbcStatement(connection) as statement:
        statement.set_sql_query(sql)
        if rows is not None:
            statement.bind(rows)
        statement.execute_update()
