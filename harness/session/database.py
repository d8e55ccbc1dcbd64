"""The worker's connection: read-only source tables, temporary ones in memory, and exact DataFrames."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from harness.data.catalog import is_internal
from harness.session import quotes
from harness.session.api import HelperError
from harness.session.engine import Engine
from harness.session.hints import explain
from harness.session.meaning.notes import QueryNote
from harness.session.meaning.reading import Reader, Reading
from harness.session.meaning.showing import show_as_written
from harness.session.messages import Table, Value
from harness.session.origins import QUERIES_KEPT
from harness.session.tokens import statements
from scouting.notation.names import quote

SAMPLE_ROWS = 5
SQL_TYPES: dict[frozenset[type], str] = {
    frozenset({int}): "INTEGER",
    frozenset({float}): "REAL",
    frozenset({int, float}): "NUMERIC",
    frozenset({str}): "TEXT",
}
INT64 = range(-(2**63), 2**63)


class SQLError(Exception):
    """SQLite's message, with what the model needs to mend its query."""


class Database:
    def __init__(self, uri: str, today: str | None = None) -> None:
        self.real_columns: set[str] = set()
        """The names under which queries have returned floats: 2.0 in one of these was never an integer."""
        self.notes: list[QueryNote] = []
        """On the last query."""
        self._reader = Reader(Engine(uri), today)
        self._connection = self._reader.engine.connection
        self._as_run: dict[str, tuple[str, Any]] = {}

    def close(self) -> None:
        self._connection.close()

    def show_as_written(self, answer: Table, query: str) -> None:
        """`query` is the one that the answer came from."""
        if query in self._as_run:
            show_as_written(answer, *self._as_run[query], self._reader)

    def query(self, text: str, params: Iterable[object] | dict[str, object] = ()) -> pd.DataFrame:
        """Run each statement of the text, and return the result of the last."""
        if not (parts := statements(text)):
            raise SQLError("The query is empty.")
        values, notes = _plain(params), []
        for statement in parts:
            try:
                reading = self._execute(statement, values)
            except sqlite3.Error as error:
                raise SQLError(explain(str(error), statement, self.columns("main", "temp"))) from None
            notes += reading.notes
            if reading.result.names and statement is not parts[-1]:
                notes.append(QueryNote("statements", statement, doubtful=True))
        self.notes = [replace(note, query=text) for note in dict.fromkeys(notes)]
        self._as_run = dict(list(self._as_run.items())[-QUERIES_KEPT:]) | {text: (reading.sql, values)}
        names, rows = reading.result.names, reading.result.rows
        arrays = [_array(values) for values in (zip(*rows, strict=True) if rows else [()] * len(names))]
        self.real_columns.update(name for name, a in zip(names, arrays, strict=True) if a.dtype.kind == "f")
        frame = pd.DataFrame(dict(enumerate(arrays)), copy=False)
        frame.columns = pd.Index(names)
        return frame

    def columns(self, *schemas: str) -> dict[str, list[str]]:
        """The tables and views of `main`, `temp` or both, each with its columns."""
        found = {}
        for schema in schemas:
            for name in self._names(schema):
                with suppress(sqlite3.OperationalError):  # A view of a table that has been dropped.
                    info = self._connection.execute(f"PRAGMA {schema}.table_xinfo({quote(name)})")
                    found[name] = [row[1] for row in info]
        return found

    def require_free(self, name: str) -> None:
        if name.lower() in map(str.lower, self._names("main")):
            raise HelperError(f"{name} is the name of a source table. Pass another one as name=.")

    def add_temporary(self, name: str, table: Table) -> None:
        """Add a table, in place of any temporary table or view of that name."""
        self.require_free(name)
        rows = [[_storable(value) for value in row] for row in table.rows]
        columns = [
            f"{quote(column)} {SQL_TYPES.get(_types(row[at] for row in rows), '')}"
            for at, column in enumerate(_distinct(table.columns))
        ]
        self._reader.evidence.forget()
        run, target = self._connection.execute, f"temp.{quote(name)}"
        for (kind,) in run(
            "SELECT type FROM temp.sqlite_master WHERE name = ? COLLATE NOCASE", [name]
        ).fetchall():
            run(f"DROP {kind} {target}")
        run(f"CREATE TABLE {target} ({', '.join(columns)})")
        self._connection.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", rows)

    def describe_temporary(self, name: str) -> str:
        run, target = self._connection.execute, f"temp.{quote(name)}"
        (count,) = run(f"SELECT count(*) FROM {target}").fetchone()
        columns = [f"{row[1]} {row[2]}".strip() for row in run(f"PRAGMA temp.table_info({quote(name)})")]
        sample = [str(row) for row in run(f"SELECT * FROM {target} LIMIT {SAMPLE_ROWS}")]
        return "\n".join([f"{name} (temporary, {count} rows): {', '.join(columns)}", *sample])

    def _names(self, schema: str) -> list[str]:
        query = f"SELECT name FROM {schema}.sqlite_master WHERE type IN ('table', 'view')"
        return [name for (name,) in self._connection.execute(query) if not is_internal(name)]

    def _execute(self, statement: str, params: Any) -> Reading:
        if '"' in statement:
            quotes.require_columns(self._connection, statement, params, lambda: self.columns("main", "temp"))
        return self._reader.run(statement, params)


def _plain(params: Iterable[object] | dict[str, object]) -> list[object] | dict[str, object]:
    """sqlite3 would bind a numpy integer as a blob, which silently equals nothing."""
    if isinstance(params, dict):
        return dict(zip(params, _plain(params.values()), strict=True))
    return [value.item() if isinstance(value, np.generic) else value for value in params]


def _types(values: Iterable[object]) -> frozenset[type]:
    return frozenset(map(type, values)) - {type(None)}


def _array(values: Sequence[Any]) -> Any:
    """A column in a type that holds every value as it is."""
    types = _types(values)
    if types == {int}:
        return pd.array(values, dtype="Int64") if None in values else np.array(values, dtype=np.int64)
    if types == {float}:
        return np.array(values, dtype=np.float64)
    if types == {str}:
        return pd.array(values, dtype="str")
    return np.array(values, dtype=object)


def _storable(value: Value) -> Value:
    return str(value) if isinstance(value, int) and value not in INT64 else value


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        while name.lower() in taken:
            name += "_"
        taken[name.lower()] = name
    return list(taken.values())
