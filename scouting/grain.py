"""What identifies a row of a table, and whether rows are duplicated."""

import math
from collections.abc import Iterator
from itertools import combinations, islice

from scouting.briefing import Finding
from scouting.dates import is_time
from scouting.notation.names import identifier, identifiers
from scouting.sample import ColumnSample, TableSample

KEY_PARTS = 6  # the most columns that are combined in search of a key
TRIES = 3  # the most keys that are checked beyond the sample
SPARSEST = 1_000  # columns with more combinations a row are unique by accident, and not worth a long sort
NEARLY_UNIQUE = 0.9


def grain(table: TableSample) -> tuple[list[str], list[Finding]]:
    """The table's key, if one is declared or holds for every row, and what speaks against one."""
    if table.primary_key or table.rows < 2:
        return [column.name for column in table.primary_key], []
    for columns in islice(key_candidates(table), TRIES):
        names, is_unique = [column.name for column in columns], table.is_unique(columns)
        if is_unique:
            return names, list(repeated_id(table))
        if is_unique is None:
            claim = f"probably one row per {identifiers(names)}"
            return [], [table.finding("probable-key", claim, f"unique in {table.size} rows")]
    return [], list(duplicates(table)) or list(repeated_id(table))


def key_candidates(table: TableSample) -> Iterator[tuple[ColumnSample, ...]]:
    """Unique as far as the sample shows, the most natural first. A measure is unique only by accident."""
    first = table.columns[0]
    filled = [column for column in table.columns if not column.profile.nulls]
    parts = [column for column in filled if not column.is_measure or (column is first and column.is_whole)]
    parts.sort(key=lambda column: (not column.says.is_id, not is_time(column)))
    unique = [column for column in parts if column.looks_unique()]
    natural = [column for column in unique if column.says.is_id or column is first]
    parts += [column for column in filled if column not in parts and is_ordinal(column)]
    repeating = [column for column in parts if len(column.counts) > 1 and not column.looks_unique()][
        :KEY_PARTS
    ]
    yield from ((column,) for column in natural)
    yield from combined(table, repeating, 2)
    yield from ((column,) for column in table.columns if column in unique and column not in natural)
    yield from combined(table, repeating, 3)


def is_ordinal(column: ColumnSample) -> bool:
    """Counts from 1 without gaps, as an order's lines do."""
    low, high = column.profile.minimum, column.profile.maximum
    return column.is_whole and not column.says.is_amount and (low, high) == (1, column.profile.distinct)


def combined(table: TableSample, parts: list[ColumnSample], size: int) -> Iterator[tuple[ColumnSample, ...]]:
    for columns in combinations(parts, size):
        combinations_a_row = math.prod(column.profile.distinct for column in columns) / table.rows
        is_plausible = combinations_a_row > 0.5 and not (table.is_large and combinations_a_row > SPARSEST)
        if is_plausible and table.distinct_in_sample(columns) == table.size:
            yield tuple(sorted(columns, key=table.columns.index))


def duplicates(table: TableSample) -> Iterator[Finding]:
    if table.is_large:
        rows, distinct = table.size, table.distinct_in_sample(table.columns)
    elif any(column.profile.distinct == table.rows for column in table.columns):
        return
    else:
        rows, distinct = table.rows, table.count_distinct(table.columns)
    if distinct < rows:
        claim = f"{rows - distinct} of {rows} rows are exact duplicates"
        evidence = f"{distinct} distinct rows"
        yield Finding(kind="duplicates", claim=claim, evidence=evidence, sampled=table.is_large)


def repeated_id(table: TableSample) -> Iterator[Finding]:
    """A leading id that looks like the key and is not."""
    first = table.columns[0]
    filled, distinct = table.rows - first.profile.nulls, first.profile.distinct
    if not first.says.is_id:
        return
    if table.is_large and first.looks_unique() and first.is_unique() is False:
        evidence = "every row was checked"
    elif not table.is_large and NEARLY_UNIQUE * filled <= distinct < filled:
        evidence = f"{distinct} values in {filled} rows"
    else:
        return
    yield Finding(kind="duplicates", claim=f"a few {identifier(first.name)} values repeat", evidence=evidence)
