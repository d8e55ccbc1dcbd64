"""Giving each record the label of its group, where the sheet writes that label only once."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from harness.data.loaders.cells import are_labels, cell_at, filled, look
from harness.data.loaders.sums import Sums
from harness.data.loaders.tables import Row


def find_headings(sums: Sums) -> dict[int, range]:
    """The rows that hold only a label, each with the rows under it, if such rows part the whole table."""
    rows = sums.rows
    if not rows or not sums.points or not _is_heading(rows[0]):
        return {}
    places = [index for index, row in enumerate(rows) if _is_heading(row)]
    sections = {at: range(at + 1, end) for at, end in pairwise([*places, len(rows)])}
    has_records = all(under and sums[under[0]] for under in sections.values())
    is_sparse = len(rows) >= 2.5 * len(places) and len({label_of(rows[at]) for at in places}) == len(places)
    return sections if len(places) > 1 and has_records and is_sparse else {}


def are_plainly_headings(rows: Sequence[Row], headings: Mapping[int, range]) -> bool:
    """A record may lack its only figure, but seldom lacks everything, or is written in another way."""
    records = [rows[under[0]] for under in headings.values()]
    ours, theirs = ({_manner(row) for row in some} for some in ([rows[at] for at in headings], records))
    return min(len(filled(row)) for row in records) > 2 or ours.isdisjoint(theirs)


def label_of(row: Row) -> str:
    return row[filled(row)[0]].strip().rstrip(":： ")


def name_groups(rows: list[Row], headings: Mapping[int, Sequence[int]], width: int) -> int:
    """Put each heading's label in its rows: in its own column if they leave that empty, else a new one."""
    position = filled(rows[min(headings)])[0]
    if any(cell_at(rows[index], position) for under in headings.values() for index in under):
        position = width
    for at, under in headings.items():
        label = label_of(rows[at])
        for index in under:
            rows[index] = with_cell(rows[index], position, label)
    return position


def outlined_columns(rows: Sequence[Row], *, has_totals: bool) -> Iterator[int]:
    """The first columns, where they name a group in its first row only, as a pivot table does."""
    outer: set[int] = set()
    start = filled(rows[0])[0] if rows else 0
    for position in range(start, max(map(len, rows[:1]), default=0) - 2):
        places = [index for index, row in enumerate(rows) if cell_at(row, position)]
        labels = [cell_at(rows[index], position) for index in places]
        if (
            places[:1] != [0]
            or len(places) < 2
            or not outer <= set(places)
            or 3 * len(places) > 2 * len(rows)
        ):
            return
        if all(look(label) == "figure" for label in labels) and not are_labels(labels, is_first=not outer):
            return
        if not outer and not _is_outline(rows, position, places, has_totals=has_totals):
            return
        outer = set(places)
        yield position


def fill_down(rows: list[Row], records: Sequence[int], position: int) -> None:
    for above, index in pairwise(records):
        if not cell_at(rows[index], position):
            rows[index] = with_cell(rows[index], position, rows[above][position])


def with_cell(row: Row, position: int, cell: str) -> Row:
    return [*row[:position], *[""] * (position - len(row)), cell, *row[position + 1 :]]


def _is_outline(rows: Sequence[Row], position: int, places: list[int], *, has_totals: bool) -> bool:
    """Each label comes once, and the next full column names the members. Missing values are less orderly."""
    if len({cell_at(rows[index], position) for index in places}) < len(places):
        return False
    full = (p for p in range(position + 1, len(rows[0])) if all(cell_at(row, p) for row in rows))
    if (inner := next(full, None)) is None:
        return False
    groups = [[row[inner] for row in rows[at:end]] for at, end in pairwise([*places, len(rows)])]
    members = [member for group in groups for member in group]
    is_unique = all(len(set(group)) == len(group) for group in groups)
    recur = is_unique and len(set(members)) < len(members) and look(members[0]) == "text"
    several = sum(len(group) > 1 for group in groups)
    return recur or (several > 1 and (has_totals or 4 * several >= 3 * len(groups)))


def _is_heading(row: Row) -> bool:
    """A label merged across a table may come filled in."""
    if len(cells := {cell.strip() for cell in row} - {""}) != 1:
        return False
    (label,) = cells
    return look(label) == "text" or (len(filled(row)) == 1 and are_labels([label], is_first=False))


def _manner(row: Row) -> tuple[object, ...]:
    text = row[first := filled(row)[0]]
    is_merged = len(filled(row)) > 1 and len(set(row)) == 1
    return (
        first,
        len(row),
        is_merged,
        text[0].isspace(),
        text.isupper(),
        text.endswith((":", "：")),
        look(text),
    )
