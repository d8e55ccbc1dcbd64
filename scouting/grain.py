"""What one row of a table stands for: its key, duplicates, snapshots, and values that repeat."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice

from scouting.briefing import Finding
from scouting.dates import holds_dates
from scouting.profiles import EXACT_ROWS
from scouting.sample import ColumnSample, TableSample
from scouting.spelling import identifier, identifiers, literals

Columns = tuple[ColumnSample, ...]

KEY_PARTS = 6  # the most columns that are combined in search of a key
FULL_CHECKS = 2  # the most keys that are checked against every row of a sampled table
ENTITIES = 4
CHANCE = 0.001
PANEL_FILL = 0.6  # the share of all entity and date pairs that a table of snapshots has


def is_time(column: ColumnSample) -> bool:
    return (column.says.is_time and not column.is_measure) or holds_dates(column)


def distinct_in_sample(columns: Columns) -> int:
    return len(set(zip(*(column.cells for column in columns), strict=True)))


def key_candidates(table: TableSample) -> Iterator[Columns]:
    """Unique as far as the sample shows, the most natural first. A measure is unique only by accident."""
    first = table.columns[0]
    filled = [column for column in table.columns if not column.profile.nulls]
    parts = [column for column in filled if not column.is_measure or (column is first and column.is_whole)]
    parts.sort(key=lambda column: not column.says.is_id)
    unique = [column for column in parts if column.looks_unique()]
    natural = [column for column in unique if column.says.is_id or column is first]
    yield from ((column,) for column in natural)
    repeating = [column for column in parts if column not in unique and len(column.counts) > 1]
    repeating = sorted(repeating, key=lambda column: not (column.says.is_id or is_time(column)))[:KEY_PARTS]
    for size in (2, 3):
        for columns in combinations(repeating, size):
            possible = math.prod(column.profile.distinct for column in columns) >= table.rows * 0.5
            if possible and distinct_in_sample(columns) == table.size:
                yield tuple(sorted(columns, key=table.columns.index))
        if size == 2:
            yield from ((column,) for column in unique if column not in natural)


def grain(table: TableSample) -> tuple[list[str], list[Finding]]:
    """The table's key, and the findings about its rows."""
    key, findings = list(table.primary_key), []
    for columns in islice(key_candidates(table), FULL_CHECKS if table.rows > 1 and not key else 0):
        verdict = (
            columns[0].is_unique() if len(columns) == 1 else not table.sampled or table.is_unique(columns)
        )
        if verdict is None:
            claim = f"probably one row per {identifiers(column.name for column in columns)}"
            findings.append(
                Finding(
                    kind="probable-key", claim=claim, evidence=f"unique in {table.size} rows", sampled=True
                )
            )
        if verdict is not False:
            key = list(columns) if verdict else []
            break
    if not key:
        findings += duplicates(table)
    findings += [*islice(snapshots(table), 1), *repeated(table)]
    return [column.name for column in key], findings


def duplicates(table: TableSample) -> Iterator[Finding]:
    if table.rows < 2 or any(
        column.looks_unique() and not column.profile.nulls
        for column in table.columns
        if table.rows <= EXACT_ROWS
    ):
        return
    sampled = table.rows > EXACT_ROWS
    rows = table.size if sampled else table.rows
    distinct = distinct_in_sample(tuple(table.columns)) if sampled else table.count_distinct(table.columns)
    if distinct < rows:
        claim = f"{rows - distinct} of {rows} rows are exact duplicates"
        yield Finding(kind="duplicates", claim=claim, evidence=f"{distinct} distinct rows", sampled=sampled)


def entities(table: TableSample) -> list[ColumnSample]:
    """The columns most likely to name a thing that has several rows."""
    labels = [
        column for column in table.columns if not column.is_measure and 1 < len(column.counts) < column.known
    ]
    return sorted((c for c in labels if not is_time(c)), key=lambda c: (not c.says.is_id, -len(c.counts)))[
        :ENTITIES
    ]


def snapshots(table: TableSample) -> Iterator[Finding]:
    """Most entities recur on most dates, once each."""
    times = [
        column for column in table.columns if 1 < len(column.counts) <= column.known / 2 and is_time(column)
    ]
    for time in times[:2]:
        for entity in entities(table):
            fill = table.rows / max(time.profile.distinct * entity.profile.distinct, 1)
            most = 1 if table.rows <= EXACT_ROWS else 1.5  # past that the distinct counts are estimates
            if (
                PANEL_FILL <= fill <= most
                and table.rows >= 6
                and distinct_in_sample((entity, time)) == table.size
            ):
                who, when = identifier(entity.name), identifier(time.name)
                yield Finding(
                    kind="snapshot",
                    claim=f"each {who} recurs, once per {when}: to count them or total a level, pick one {when}",
                    evidence=f"{entity.profile.distinct} by {time.profile.distinct} values in {table.rows} rows",
                    sampled=table.sampled,
                )


def repeated(table: TableSample) -> Iterator[Finding]:
    """Measures that belong to an entity and are copied onto each of its rows."""
    measures = [column for column in table.columns if column.is_measure and len(column.counts) > 2]
    for entity in entities(table) if measures else ():
        first: dict[object, int] = {}
        rows = (
            (row, first.setdefault(value, row)) for row, value in enumerate(entity.cells) if value is not None
        )
        pairs = [(row, earlier) for row, earlier in rows if row != earlier]
        if copied := [measure for measure in measures if is_copied(measure, pairs)]:
            measures = [measure for measure in measures if measure not in copied]
            who = identifier(entity.name)
            yield Finding(
                kind="repeated",
                claim=f"{identifiers(c.name for c in copied)}: the same on every row of one {who}; a sum counts the repeats",
                evidence=f"no change in {len(pairs)} repeats of {who}",
                sampled=table.sampled,
            )


def is_copied(measure: ColumnSample, pairs: list[tuple[int, int]]) -> bool:
    cells = measure.cells
    if not all(cells[row] == cells[earlier] for row, earlier in pairs):
        return False
    agreements = sum(cells[row] is not None for row, _ in pairs)
    by_chance = sum((count / measure.known) ** 2 for count in measure.counts.values())
    return agreements >= 0.1 * measure.known and by_chance**agreements < CHANCE


def null_patterns(table: TableSample) -> Iterator[Finding]:
    """Columns that are null in the same rows, and the category that tells which rows those are."""
    groups = defaultdict(list)
    for column in table.columns:
        if 3 <= column.known <= table.size - 3:
            groups[bytes([value is None for value in column.cells])].append(column.name)
    categories = [
        c for c in table.columns if 1 < len(c.counts) <= min(10, table.size / 4) and c.known == table.size
    ]
    for mask, names in groups.items():
        cause = next(filter(None, (null_cause(mask, category) for category in categories[:KEY_PARTS])), None)
        if cause or len(names) > 1:
            claim = f"{identifiers(names)}: null {cause or 'in the same rows'}"
            yield Finding(
                kind="nulls", claim=claim, evidence=f"{sum(mask)} of {table.size} rows", sampled=table.sampled
            )


def null_cause(mask: bytes, category: ColumnSample) -> str | None:
    is_null: dict[str, int] = {}
    if any(is_null.setdefault(value, null) != null for value, null in zip(category.cells, mask, strict=True)):
        return None
    return f"exactly where {identifier(category.name)} is {literals(value for value, null in is_null.items() if null)}"
