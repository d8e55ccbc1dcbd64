"""What the data says about a column. Each question is asked of the database once, and at a bounded cost."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.data.catalog import Entry, read_catalog
from harness.session.engine import Engine
from scouting.notation.names import quote

SAMPLE = 100
MOST_VALUES = 20_000
HEAD_ROWS = 50_000
PROBE_STEPS = 30_000_000


@dataclass(frozen=True)
class Stored:
    """A column of a table or view."""

    table: str
    name: str

    @property
    def parts(self) -> tuple[str, str]:
        return quote(self.table), quote(self.name)


class Evidence:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[object, list[Any]] = {}

    def forget(self) -> None:
        """Temporary tables may have changed."""
        self._known.clear()

    def rows(self, query: str, *params: object) -> list[Any]:
        """No rows, if the query fails or costs too much."""
        return self._once((query, params), lambda: self._engine.run(query, params, PROBE_STEPS).rows)

    def columns(self, table: str) -> list[str]:
        return [row[1] for row in self.rows(f"PRAGMA table_xinfo({quote(table)})")]

    def has_rowid(self, table: str) -> bool:
        return bool(self.rows(f"SELECT 1 FROM (SELECT _rowid_ AS id FROM {quote(table)} LIMIT 1) WHERE id"))

    def entry(self, column: Stored) -> Entry | None:
        return self._catalog.get((column.table.lower(), column.name.lower()))

    @property
    def has_spellings(self) -> bool:
        return any(entry.respelt for entry in self._catalog.values())

    def values_spelt(self, entry: Entry, text: str) -> list[Any]:
        return self._once((entry, text), lambda: entry.values_spelt(self._engine.connection, text))

    def sample(self, column: Stored) -> list[Any]:
        table, name = column.parts
        return self._first(f"SELECT {name} FROM {table} WHERE {name} NOTNULL LIMIT {SAMPLE}")

    def values(self, column: Stored, head: bool = False) -> list[Any]:
        """The distinct values, up to a limit. `head` takes those of a big table's first rows."""
        table, name = column.parts
        source = f"(SELECT {name} FROM {table} LIMIT {HEAD_ROWS})" if head else table
        return self._first(f"SELECT DISTINCT {name} FROM {source} WHERE {name} NOTNULL LIMIT {MOST_VALUES}")

    def holds(self, column: Stored, test: str, *params: object) -> bool:
        """Whether some row passes a test, in which {0} is the column."""
        table, name = column.parts
        return bool(self.rows(f"SELECT 1 FROM {table} WHERE {test.format(name)} LIMIT 1", *params))

    def is_unique(self, table: str, names: list[str]) -> bool:
        """False also for a table too big to tell."""
        key, known = ", ".join(map(quote, names)), " AND ".join(f"{quote(name)} NOTNULL" for name in names)
        keys = f"SELECT {key} FROM {quote(table)} WHERE {known} LIMIT {HEAD_ROWS}"
        counts = self.rows(
            f"SELECT sum(n), count(*) FROM (SELECT count(*) AS n FROM ({keys}) GROUP BY {key})"
        )
        return any(rows == distinct < HEAD_ROWS for rows, distinct in counts)

    @cached_property
    def _catalog(self) -> dict[tuple[str, str], Entry]:
        return read_catalog(self._engine.connection)

    def _first(self, query: str) -> list[Any]:
        return self._once(query, lambda: [row[0] for row in self._engine.run(query, (), PROBE_STEPS).rows])

    def _once(self, key: object, ask: Callable[[], list[Any]]) -> list[Any]:
        if key not in self._known:
            found = []
            with suppress(sqlite3.Error):
                found = ask()
            self._known[key] = found
        return self._known[key]
