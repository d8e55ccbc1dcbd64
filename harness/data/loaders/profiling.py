"""Counting each column's nulls and distinct values, and finding its range."""

import math
import random
import sqlite3
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import booleans
from harness.data.loaders.tables import Column, Table
from scouting.notation.names import quote
from scouting.profiles import EXACT_ROWS, ColumnProfile, TableProfile, Value

MOST_WORDS = 20
_COLUMNS_A_QUERY = 400


def profile_table(table: Table) -> TableProfile:
    """Profile a table from its arrays, which is many times faster than asking SQLite afterwards."""
    picks = []
    if table.rows > EXACT_ROWS:
        chance = np.random.default_rng(0).random
        picks = [
            booleans(chance(len(array)) < EXACT_ROWS / table.rows) for array in table.columns[0].arrays()
        ]
    columns = [_profile_column(column, table.rows, picks) for column in table.columns]
    return TableProfile(
        name=table.name, source=table.source, rows=table.rows, columns=columns, notes=table.notes
    )


def _profile_column(column: Column, rows: int, picks: Sequence[pa.Array]) -> ColumnProfile:
    present, extremes, sample = 0, [], []
    for position, array in enumerate(column.arrays()):
        present += len(array) - array.null_count
        extremes += [value for value in pc.min_max(array).as_py().values() if _is_value(value)]
        sample.append(array.filter(picks[position]) if picks else array)
    distinct = 0
    if present:
        values = pa.concat_arrays(sample).drop_null()
        counts = np.from_dlpack(values.value_counts().field("counts"))
        distinct = estimate_distinct(present, len(values), len(counts), int((counts == 1).sum()))
    return ColumnProfile(
        name=column.name,
        type=column.type or "",
        nulls=rows - present,
        distinct=distinct,
        minimum=min(extremes, default=None),
        maximum=max(extremes, default=None),
        notes=column.notes,
        words=column.words[:MOST_WORDS],
    )


def profile_stored(database: sqlite3.Connection, name: str, source: str) -> TableProfile:
    """Profile a table or view that is already in the database."""
    table = f"main.{quote(name)}"
    declared = database.execute("SELECT name, type FROM pragma_table_info(?, 'main')", [name]).fetchall()
    (rows,) = database.execute(f"SELECT count(*) FROM {table}").fetchone()
    sample = table
    if rows > EXACT_ROWS:
        sample = "temp.sample"
        database.create_function("chance", 0, random.Random(0).random)
        database.execute(f"DROP TABLE IF EXISTS {sample}")
        database.execute(
            f"CREATE TABLE {sample} AS SELECT * FROM {table} WHERE chance() < {EXACT_ROWS / rows}"
        )
    columns = []
    for start in range(0, len(declared), _COLUMNS_A_QUERY):
        part = declared[start : start + _COLUMNS_A_QUERY]
        figures = ", ".join("count({0}), min({0}), max({0})".format(quote(column)) for column, _ in part)
        found = iter(database.execute(f"SELECT {figures} FROM {table}").fetchone())
        for (column, kind), present, low, high in zip(part, found, found, found, strict=True):
            seen = database.execute(
                f"SELECT total(n), count(*), total(n = 1) FROM (SELECT count(*) AS n FROM {sample}"
                f" WHERE {quote(column)} IS NOT NULL GROUP BY {quote(column)})"
            ).fetchone()
            distinct = estimate_distinct(present, *map(int, seen))
            low, high = (value if _is_value(value) else None for value in (low, high))
            columns.append(
                ColumnProfile(
                    name=column, type=kind, nulls=rows - present, distinct=distinct, minimum=low, maximum=high
                )
            )
    return TableProfile(name=name, source=source, rows=rows, columns=columns)


def describe(profile: TableProfile, typed: Sequence[Column]) -> None:
    """Add to a stored table's profile what typing found."""
    by_name = {column.name: column for column in typed}
    for column in profile.columns:
        if found := by_name.get(column.name):
            column.notes, column.words = found.notes, found.words[:MOST_WORDS]


def estimate_distinct(total: int, sampled: int, distinct: int, seen_once: int) -> int:
    """The estimator of Haas and Stokes. It is exact when everything was sampled."""
    if not sampled:
        return min(total, 1)
    return round(sampled * distinct / (sampled - seen_once + seen_once * sampled / total))


def _is_value(value: object) -> bool:
    """Blobs and infinities have no place in a profile, which is saved as JSON."""
    return isinstance(value, Value) and not (isinstance(value, float) and math.isinf(value))
