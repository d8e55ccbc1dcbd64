"""Patterns across a table's columns: snapshots by date, values that repeat, and nulls that go together."""

from collections import defaultdict
from collections.abc import Iterator

from scouting.briefing import Finding
from scouting.dates import is_time
from scouting.notation.names import identifier, identifiers
from scouting.sample import ESTIMATE_ERROR, ColumnSample, TableSample
from scouting.spelling import literals

ENTITIES, TIMES, CATEGORIES = 4, 2, 6  # the most columns that are tried as each
CATEGORY_VALUES = 10
CHANCE = 0.001
FEWEST_ROWS = 3  # fewer make no pattern
RARE = 0.02  # nor does a smaller share of nulls
PANEL_FILL = 0.6  # the share of all entity and date pairs that a table of snapshots has


def entities(table: TableSample) -> list[ColumnSample]:
    """The columns most likely to name a thing that has several rows."""
    recurring = [column for column in table.columns if 1 < len(column.counts) < column.known]
    labels = [column for column in recurring if not column.is_measure and not is_time(column)]
    return sorted(labels, key=lambda column: (not column.says.is_id, -len(column.counts)))[:ENTITIES]


def snapshots(table: TableSample) -> Iterator[Finding]:
    """Most entities recur on most dates, once each."""
    recurring = [column for column in table.columns if 1 < len(column.counts) <= column.known / 2]
    for time in list(filter(is_time, recurring))[:TIMES] if table.rows >= 2 * FEWEST_ROWS else ():
        for entity in entities(table):
            things, dates = entity.profile.distinct, time.profile.distinct
            is_full = PANEL_FILL <= table.rows / max(things * dates, 1) <= 1 + ESTIMATE_ERROR * table.is_large
            if is_full and table.distinct_in_sample((entity, time)) == table.size:
                who, when = identifier(entity.name), identifier(time.name)
                claim = f"each {who} recurs, once per {when}: a count or a balance needs one {when}"
                yield table.finding("snapshot", claim, f"{things} by {dates} values in {table.rows} rows")
                return


def repeated(table: TableSample) -> Iterator[Finding]:
    """Measures that belong to an entity and are copied onto each of its rows."""
    measures = [column for column in table.columns if column.is_measure and len(column.counts) > 2]
    for entity in entities(table) if measures else ():
        pairs = list(repeats(entity))
        if all(
            column.cells[row] == column.cells[earlier] for row, earlier in pairs for column in table.columns
        ):
            continue  # duplicate rows, which are reported as such
        if copied := [measure for measure in measures if is_copied(measure, pairs)]:
            measures = [measure for measure in measures if measure not in copied]
            who, what = identifier(entity.name), identifiers(measure.name for measure in copied)
            claim = f"{what}: the same on every row of one {who}; a sum counts the repeats"
            yield table.finding("repeated", claim, f"no change in {len(pairs)} repeats of {who}")


def repeats(entity: ColumnSample) -> Iterator[tuple[int, int]]:
    """Each row whose value came before, with the row where it first did."""
    first: dict[object, int] = {}
    for row, value in enumerate(entity.cells):
        if value is not None and first.setdefault(value, row) != row:
            yield row, first[value]


def is_copied(measure: ColumnSample, pairs: list[tuple[int, int]]) -> bool:
    cells = measure.cells
    if not all(cells[row] == cells[earlier] for row, earlier in pairs):
        return False
    agreements = sum(cells[row] is not None for row, _ in pairs)
    by_chance = sum((count / measure.known) ** 2 for count in measure.counts.values())
    return agreements >= FEWEST_ROWS and by_chance**agreements < CHANCE


def null_patterns(table: TableSample) -> Iterator[Finding]:
    """Columns that are null in the same rows, and the category that tells which rows those are."""
    groups = defaultdict(list)
    for column in table.columns:
        if min(column.known, table.size - column.known) >= max(FEWEST_ROWS, RARE * table.size):
            groups[bytes([value is None for value in column.cells])].append(column.name)
    most = min(CATEGORY_VALUES, table.size / 4)
    categories = [c for c in table.columns if 1 < len(c.counts) <= most and c.known == table.size]
    for mask, names in groups.items():
        cause = next(filter(None, (null_cause(mask, category) for category in categories[:CATEGORIES])), None)
        if cause or len(names) > 1:
            claim = f"{identifiers(names)}: null {cause or 'in the same rows'}"
            yield table.finding("nulls", claim, f"{sum(mask)} of {table.size} rows")


def null_cause(mask: bytes, category: ColumnSample) -> str | None:
    is_null: dict[str, int] = {}
    for value, null in zip(category.cells, mask, strict=True):
        if is_null.setdefault(value, null) != null:
            return None
    values = literals(value for value, null in is_null.items() if null)
    return f"exactly where {identifier(category.name)} is {values}"
