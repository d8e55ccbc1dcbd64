"""What a loaded database says about its own columns: their kinds, and how the source spelt their cells.

`_harness_columns` has a row for each column that is more than a plain number or text. A table with cells that
were respelt has a companion, `_harness_written_<table>`, with their source text under the table's rowid.
The session's worker imports this module, so it loads no library.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from typing import Literal

from scouting.notation.names import quote

PREFIX = "_harness_"
CATALOG = f"{PREFIX}columns"
ROW = f"{PREFIX}row"

Kind = Literal[
    "text", "number", "boolean", "date", "datetime", "zoned", "month", "quarter", "time", "duration"
]
"""
boolean   1 or 0
date      2024-03-01
datetime  2024-03-01 09:30:00, on the source's own clock
zoned     2024-03-01 09:30:00+01:00, where a table's offsets differ
month     2024-03
quarter   2024-Q1
time      09:30 or 09:30:00
duration  36:15:00 or -1:30:00
"""


@dataclass(frozen=True)
class Entry:
    table: str
    column: str
    kind: Kind
    unit: str = ""
    """Of numbers, such as kg or %. Of a datetime, the offset that all its cells had."""
    guess: str = ""
    """What the loader had to guess, which a query that computes with the column rests on."""
    respelt: bool = False
    """Some cells have their source text in the companion table."""
    has_words: bool = False
    """Some of those, such as `pending`, are words that are NULL in the column."""
    as_written: bool = False
    """An answer shows the column's cells as the source spelt them."""

    def spelling(self, alias: str) -> str:
        """SQL for the source text of this cell in the row of `alias`. NULL unless it was respelt."""
        return (
            f"(SELECT {quote(self.column)} FROM main.{quote(companion(self.table))}"
            f" WHERE {ROW} = {quote(alias)}._rowid_)"
        )

    def values_spelt(self, connection: sqlite3.Connection, text: str) -> list[object]:
        """What the column holds where the source had `text`, in any case. None stands for a word."""
        if not self.respelt:
            return []
        column = quote(self.column)
        rows = connection.execute(
            f"SELECT DISTINCT t.{column} FROM main.{quote(companion(self.table))} AS w"
            f" JOIN main.{quote(self.table)} AS t ON t._rowid_ = w.{ROW}"
            f" WHERE trim(w.{column}) = trim(?) COLLATE NOCASE",
            [text],
        )
        return [value for (value,) in rows]


def companion(table: str) -> str:
    return f"{PREFIX}written_{table}"


def create_companion(table: str, columns: Iterable[str]) -> str:
    texts = ", ".join(f"{quote(column)} TEXT" for column in columns)
    return f"CREATE TABLE main.{quote(companion(table))} ({ROW} INTEGER PRIMARY KEY, {texts})"


def is_internal(table: str) -> bool:
    """Whether a table is SQLite's or the catalog's, and so none of the user's data."""
    return table.lower().startswith(("sqlite_", PREFIX))


def read_catalog(connection: sqlite3.Connection, schema: str = "main") -> dict[tuple[str, str], Entry]:
    """The entries, by the lower-case names of their table and column."""
    if not connection.execute(f"SELECT 1 FROM {schema}.sqlite_master WHERE name = ?", [CATALOG]).fetchone():
        return {}
    return {
        (table.lower(), column.lower()): Entry(table, column, kind, unit, guess, *map(bool, flags))
        for table, column, kind, unit, guess, *flags in connection.execute(
            f"SELECT * FROM {schema}.{CATALOG}"
        )
    }


def add_entries(connection: sqlite3.Connection, entries: Iterable[Entry], as_written: bool) -> None:
    """A time is always shown as written: 3:16 is padded only so that it sorts."""
    if rows := [astuple(replace(entry, as_written=as_written or entry.kind == "time")) for entry in entries]:
        connection.execute(
            f"CREATE TABLE IF NOT EXISTS main.{CATALOG} (table_name TEXT, column_name TEXT, kind TEXT,"
            " unit TEXT, guess TEXT, respelt INTEGER, has_words INTEGER, as_written INTEGER)"
        )
        connection.execute("SAVEPOINT entries")
        connection.executemany(f"INSERT INTO main.{CATALOG} VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        connection.execute("RELEASE entries")
