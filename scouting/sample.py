"""A bounded sample of each table, and the few checks that have to read every row."""

import random
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from scouting.names import column_name
from scouting.profiles import EXACT_ROWS, ColumnProfile, TableProfile, Value
from scouting.spelling import quoted

SAMPLE_CELLS = 2_000_000
FEWEST_ROWS, MOST_ROWS = 200, 5_000
RUN = 10  # neighbouring rows are read together, as an entity's rows tend to be neighbours
CELL_CHARACTERS = 1_000
SORTED_ROWS = 2_000_000  # the most rows that are sorted to check a key
ESTIMATE_ERROR = 0.4  # how far below the truth a profile's estimate of distinct values may be


class ColumnSample:
    def __init__(self, table: "TableSample", profile: ColumnProfile, cells: Sequence[Any]) -> None:
        self.table, self.profile, self.cells = table, profile, cells
        self.name = profile.name
        self.says = column_name(profile.name)
        self.counts: Counter[Any] = Counter(cells)
        self.known = len(cells) - self.counts.pop(None, 0)
        types = set(map(type, self.counts))
        self.is_text = types == {str}
        self.is_number = bool(types) and types <= {int, float}
        self.is_whole = types == {int} or (self.is_number and all(v % 1 == 0 for v in self.counts))
        self.is_measure = self.is_number and not (self.is_whole and (self.says.is_id or self.says.is_time))

    def looks_unique(self) -> bool:
        """Nulls apart. Exact up to `EXACT_ROWS` rows; past that, `is_unique` settles it."""
        filled = self.table.rows - self.profile.nulls
        if self.table.rows <= EXACT_ROWS:
            return self.profile.distinct == filled > 0
        return len(self.counts) == self.known > 0 and self.profile.distinct >= filled * (1 - ESTIMATE_ERROR)

    def is_unique(self) -> bool | None:
        """None if the table is too large to check."""
        return self.looks_unique() and (self.table.rows <= EXACT_ROWS or self.table.is_unique((self,)))

    def every_value(self, limit: int) -> list[Value] | None:
        """The commonest first, or None if there are over `limit`."""
        if len(self.counts) > limit or self.profile.distinct > 2 * limit:
            return None
        seen = [value for value, _ in self.counts.most_common()]
        if self.table.sampled and (self.table.rows > EXACT_ROWS or len(seen) < self.profile.distinct):
            name = quoted(self.name)
            unseen = f"{name} NOT IN ({marks(seen)})" if seen else f"{name} IS NOT NULL"
            rest = self.table.select(
                f"DISTINCT {cell(self.profile)}", f"WHERE {unseen} LIMIT {limit + 1}", seen
            )
            seen = list(dict.fromkeys([*seen, *(value for (value,) in rest)]))
        return seen if len(seen) <= limit else None

    def holding(self, values: Collection[Value]) -> list[Value]:
        """Those of `values` that stand in any row, as this column spells them."""
        name = quoted(self.name)
        found = self.table.select(f"DISTINCT {name}", f"WHERE {name} IN ({marks(values)})", list(values))
        return [value for (value,) in found]


class TableSample:
    def __init__(self, connection: sqlite3.Connection, profile: TableProfile, size: int) -> None:
        self.connection, self.profile = connection, profile
        self.name, self.rows = profile.name, profile.rows
        self.sampled = profile.rows > size
        self.checked: dict[tuple[ColumnSample, ...], bool | None] = {}
        wanted = ", ".join(map(cell, profile.columns))
        rows = self.spread(wanted, size) if self.sampled else self.select(wanted)
        self.size = len(rows)
        cells = zip(*rows, strict=True) if rows else [()] * len(profile.columns)
        self.columns = [ColumnSample(self, *pair) for pair in zip(profile.columns, cells, strict=True)]
        self.named = {column.name.lower(): column for column in self.columns}
        declared = self.pragma("table_info")
        ordered = sorted((place, name.lower()) for _, name, *_, place in declared if place)
        self.primary_key = [self.named[name] for _, name in ordered if name in self.named]

    def select(self, what: str, rest: str = "", parameters: Sequence[Value] = ()) -> list[Any]:
        query = f"SELECT {what} FROM {quoted(self.name)} {rest}"
        return self.connection.execute(query, parameters).fetchall()

    def pragma(self, name: str) -> list[Any]:
        return self.connection.execute(f"PRAGMA {name}({quoted(self.name)})").fetchall()

    def rowid_range(self) -> tuple[int, int] | None:
        """None for a view, a table without rowids, or one whose rowids are too uneven to sample by."""
        if any(column.name.lower() == "_rowid_" for column in self.profile.columns):
            return None
        try:
            (first,), (last,) = (self.select(f"{end}(_rowid_)")[0] for end in ("min", "max"))
        except sqlite3.OperationalError:
            return None
        return (first, last) if first is not None and last - first < 2 * self.rows else None

    def spread(self, wanted: str, size: int) -> list[Any]:
        """Runs of rows from all over the table. Their places are random, or periodic data would alias."""
        if rowids := self.rowid_range():
            starts = range(rowids[0], rowids[1] + 1, RUN)
            chosen = sorted(random.Random(0).sample(starts, size // RUN))
            clause = f"WHERE _rowid_ BETWEEN ? AND ? + {RUN - 1}"
            return [row for start in chosen for row in self.select(wanted, clause, (start, start))]
        run = size // RUN  # OFFSET walks the rows before it, so take a few long runs
        offsets = [(self.rows - run) * place // (RUN - 1) for place in range(RUN)]
        return [row for offset in offsets for row in self.select(wanted, "LIMIT ? OFFSET ?", (run, offset))]

    def count_distinct(self, columns: Sequence[ColumnSample]) -> int:
        names = ", ".join(quoted(column.name) for column in columns)
        query = f"SELECT count(*) FROM (SELECT DISTINCT {names} FROM {quoted(self.name)})"
        return int(self.connection.execute(query).fetchone()[0])

    def counts_rows(self, column: ColumnSample) -> bool:
        """Whether the column goes up by one a row, which one cheap pass shows."""
        if not (
            column.is_whole and isinstance(column.profile.minimum, int) and (rowids := self.rowid_range())
        ):
            return False
        clause = f"WHERE {quoted(column.name)} - _rowid_ IS NOT ? - ? LIMIT 1"
        return not self.select("1", clause, (column.profile.minimum, rowids[0]))

    def is_unique(self, columns: tuple[ColumnSample, ...]) -> bool | None:
        """Whether no two rows agree in `columns`, by reading them all. None if there are too many."""
        if columns not in self.checked:
            spare_nulls = max(columns[0].profile.nulls - 1, 0) if len(columns) == 1 else 0
            if list(columns) == self.primary_key or (len(columns) == 1 and self.counts_rows(columns[0])):
                self.checked[columns] = True
            elif self.rows > SORTED_ROWS:
                self.checked[columns] = None
            else:
                self.checked[columns] = self.count_distinct(columns) == self.rows - spare_nulls
        return self.checked[columns]


def marks(values: Collection[Value]) -> str:
    return ", ".join("?" * len(values))


def cell(column: ColumnProfile) -> str:
    """The SQL that reads a cell at a bounded size, and a blob as text."""
    name = quoted(column.name)
    # In SQLite's order numbers come before all text, and text before all blobs.
    return (
        f"CASE WHEN {name} >= x'' THEN '<blob ' || hex(substr({name}, 1, 16)) || '>' "
        f"WHEN length({name}) > {CELL_CHARACTERS} THEN substr({name}, 1, {CELL_CHARACTERS}) ELSE {name} END"
        if column.type not in ("INTEGER", "REAL") or not isinstance(column.maximum, int | float)
        else name
    )


@contextmanager
def sampled(database: Path, tables: list[TableProfile]) -> Iterator[list[TableSample]]:
    """Sample every table, over a read-only connection that is open inside the block."""
    columns = sum(len(table.columns) for table in tables)
    size = min(max(SAMPLE_CELLS // max(columns, 1), FEWEST_ROWS), MOST_ROWS)
    with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        connection.execute("BEGIN")  # one lock for all queries
        yield [TableSample(connection, table, size) for table in tables]
