"""A bounded sample of each table, and the few checks that have to read every row."""

import json
import random
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from scouting.briefing import Finding, Kind
from scouting.names import column_name
from scouting.notation.names import quote
from scouting.profiles import EXACT_ROWS, ColumnProfile, TableProfile, Value

SAMPLE_CELLS = 1_500_000
FEWEST_ROWS, MOST_ROWS = 200, 5_000
RUN = 10  # neighbouring rows are read together, as an entity's rows tend to be neighbours
CELL_CHARACTERS = 1_000
SLICE_ROWS = 20_000
SORTED_ROWS = 2_000_000  # the most rows that are sorted to check a key
ESTIMATE_ERROR = 0.4  # how far off a large table's counts of distinct values may be
LOOKUPS = 500  # the most values that one query looks for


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
        """Nulls apart. In a large table only `is_unique` settles it."""
        filled = self.table.rows - self.profile.nulls
        if not self.table.is_large:
            return self.profile.distinct == filled > 0
        return len(self.counts) == self.known > 0 and self.profile.distinct >= filled * (1 - ESTIMATE_ERROR)

    def is_unique(self) -> bool | None:
        return self.table.is_unique((self,))

    def every_value(self, limit: int) -> list[Value] | None:
        """The commonest first, or None if there are over `limit`."""
        if len(self.counts) > limit or self.profile.distinct > 2 * limit:
            return None
        seen = [value for value, _ in self.counts.most_common()]
        if self.table.is_large or (self.table.sampled and len(seen) < self.profile.distinct):
            name = quote(self.name)
            unseen = f"WHERE {name} NOT IN ({marks(seen)}) AND {name} NOT NULL LIMIT {limit + 1}"
            rest = self.table.select(f"DISTINCT {cell(self.profile)}", unseen, seen)
            seen = list(dict.fromkeys([*seen, *(value for (value,) in rest)]))
        is_cut = any(isinstance(value, str) and len(value) == CELL_CHARACTERS for value in seen)
        return None if is_cut or len(seen) > limit else seen

    def holding(self, values: Sequence[Value]) -> list[Value]:
        """Those of `values` that stand in any row, as this column stores them."""
        name = quote(self.name)
        found = self.table.select(f"DISTINCT {name}", f"WHERE {name} IN ({marks(values)})", values)
        return [value for (value,) in found]


class TableSample:
    def __init__(self, connection: sqlite3.Connection, profile: TableProfile, size: int) -> None:
        self.connection, self.profile = connection, profile
        self.name, self.rows = profile.name, profile.rows
        self.sampled = profile.rows > size
        self.is_large = profile.rows > EXACT_ROWS
        self.checked: dict[tuple[ColumnSample, ...], bool | None] = {}
        wanted = ", ".join(map(cell, profile.columns))
        rows = self.spread(wanted, size) if self.sampled else self.select(wanted)
        self.size = len(rows)
        cells = zip(*rows, strict=True) if rows else [()] * len(profile.columns)
        self.columns = [ColumnSample(self, *pair) for pair in zip(profile.columns, cells, strict=True)]
        self.named = {column.name.lower(): column for column in self.columns}
        ordered = sorted((place, name.lower()) for _, name, *_, place in self.pragma("table_info") if place)
        self.primary_key = [self.named[name] for _, name in ordered if name in self.named]

    def finding(self, kind: Kind, claim: str, evidence: str) -> Finding:
        """A finding that rests on the sample's rows."""
        return Finding(kind=kind, claim=claim, evidence=evidence, sampled=self.sampled)

    def select(self, what: str, rest: str = "", parameters: Sequence[Value] = ()) -> list[Any]:
        query = f"SELECT {what} FROM {quote(self.name)} {rest}"
        return self.connection.execute(query, parameters).fetchall()

    def pragma(self, name: str) -> list[Any]:
        return self.connection.execute(f"PRAGMA {name}({quote(self.name)})").fetchall()

    def rowid_range(self) -> tuple[int, int] | None:
        """None for a view, a table without rowids, or one whose rowids are too uneven to sample by."""
        if any(column.name.lower() == "_rowid_" for column in self.profile.columns):
            return None
        try:
            if self.select("_rowid_", "LIMIT 1") in ([], [(None,)]):  # a view has null ones in some builds
                return None
        except sqlite3.OperationalError:
            return None
        first, last = (self.select(f"{end}(_rowid_)")[0][0] for end in ("min", "max"))
        return (first, last) if last - first < 2 * self.rows else None

    def spread(self, wanted: str, size: int) -> list[Any]:
        """Runs of rows from all over the table. Their places are random, or periodic data would alias."""
        if rowids := self.rowid_range():
            starts = random.Random(0).sample(range(rowids[0], rowids[1] + 1, RUN), size // RUN)
            chosen = json.dumps([start + step for start in starts for step in range(RUN)])
            return self.select(wanted, "WHERE _rowid_ IN (SELECT value FROM json_each(?))", [chosen])
        run = size // RUN  # OFFSET walks the rows before it, so take a few long runs
        offsets = [(self.rows - run) * place // (RUN - 1) for place in range(RUN)]
        return [row for offset in offsets for row in self.select(wanted, "LIMIT ? OFFSET ?", (run, offset))]

    def distinct_in_sample(self, columns: Sequence[ColumnSample]) -> int:
        return len(set(zip(*(column.cells for column in columns), strict=True)))

    def count_distinct(self, columns: Sequence[ColumnSample]) -> int:
        query = f"SELECT count(*) FROM (SELECT DISTINCT {listed(columns)} FROM {quote(self.name)})"
        return int(self.connection.execute(query).fetchone()[0])

    def is_unique(self, columns: tuple[ColumnSample, ...]) -> bool | None:
        """Whether no two rows agree in `columns`. None if there are too many rows to tell."""
        if columns not in self.checked:
            self.checked[columns] = list(columns) == self.primary_key or self.check_unique(columns)
        return self.checked[columns]

    def check_unique(self, columns: tuple[ColumnSample, ...]) -> bool | None:
        """Cheap proofs and refutations come before the sort."""
        first, is_single = columns[0], len(columns) == 1
        if is_single and not (self.is_large and first.looks_unique()):
            return first.looks_unique()
        if not self.sampled:
            return self.distinct_in_sample(columns) == self.size
        if is_single and self.numbers_the_rows(first):
            return True
        if not is_single and self.repeats_in_a_slice(columns):
            return False
        spare_nulls = max(first.profile.nulls - 1, 0)
        return self.count_distinct(columns) == self.rows - spare_nulls if self.rows <= SORTED_ROWS else None

    def numbers_the_rows(self, column: ColumnSample) -> bool:
        lowest, rowids = column.profile.minimum, self.rowid_range()
        if not (rowids and isinstance(lowest, int)):
            return False
        clause = f"WHERE {quote(column.name)} - _rowid_ IS NOT ? - ? LIMIT 1"
        return not self.select("1", clause, (lowest, rowids[0]))

    def repeats_in_a_slice(self, columns: Sequence[ColumnSample]) -> bool:
        """Rows that share one column's value collide far more often than a sample's do."""
        finest = max(columns, key=lambda column: column.profile.distinct)
        count = min(SLICE_ROWS * finest.profile.distinct // self.rows + 1, LOOKUPS)
        values = list(islice(finest.counts, count))
        clause = f"WHERE {quote(finest.name)} IN ({marks(values)}) LIMIT {SLICE_ROWS}"
        rows = self.select(listed(columns), clause, values)
        return len(set(rows)) < len(rows)


def marks(values: Sequence[Value]) -> str:
    return ", ".join("?" * len(values))


def listed(columns: Sequence[ColumnSample]) -> str:
    return ", ".join(quote(column.name) for column in columns)


def cell(column: ColumnProfile) -> str:
    """The SQL that reads a cell at a bounded size, and a blob as text. Blobs sort after all else."""
    name = quote(column.name)
    return (
        f"CASE WHEN {name} >= x'' THEN '<blob ' || hex(substr({name}, 1, 16)) || '>' "
        f"WHEN typeof({name}) = 'text' THEN substr({name}, 1, {CELL_CHARACTERS}) ELSE {name} END"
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
