"""A column seen as one side of a join: its values, and how they overlap with another's."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from itertools import islice

from scouting.dates import holds_dates
from scouting.grain import NEARLY_UNIQUE
from scouting.profiles import Value
from scouting.sample import LOOKUPS, ColumnSample
from scouting.values import list_items

GLANCE = 8  # values by which a column's kind is judged
LONGEST_KEY = 80


def comparable(value: Value) -> Value:
    """The same for 7, 7.0 and '007', and for 'Oslo' and ' oslo'."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    return int(text) if text.isdecimal() and len(text) < LONGEST_KEY else text


class Key:
    def __init__(self, column: ColumnSample) -> None:
        self.column, self.table, self.says = column, column.table, column.says
        items = list_items(column)
        self.is_list = items is not None
        self.counts: Counter[Value] = column.counts if items is None else items
        first = list(islice((value for value in self.counts if value != ""), GLANCE))
        self.is_number = not any(isinstance(comparable(value), str) for value in first)
        self.is_time = holds_dates(column) or (self.is_number and self.says.is_time and not self.says.is_id)
        self.is_joinable = (
            bool(first)
            and (column.is_whole or not column.is_number)
            and not (self.is_number and self.says.is_amount)
            and all(len(str(value)) <= LONGEST_KEY for value in first)
        )
        self.is_unique = not self.is_list and column.looks_unique()
        is_leading_id = self.says.is_id and column is self.table.columns[0]
        is_nearly_unique = len(self.counts) >= NEARLY_UNIQUE * column.known and (
            column.profile.distinct >= self.table.rows / 2
        )
        self.identifies = self.is_unique or (is_leading_id and is_nearly_unique)

    def check_unique(self) -> bool | None:
        """By every row. None if there are too many."""
        return not self.counts or (self.is_unique and self.column.is_unique())

    def density(self) -> float:
        """The chance that a number between the lowest and the highest is one of the values."""
        ends = (self.column.profile.minimum, self.column.profile.maximum)
        known = ends if self.column.is_number else map(comparable, self.counts)
        numbers = [value for value in known if isinstance(value, int | float)] or [0]
        return min(self.column.profile.distinct / (max(numbers) - min(numbers) + 1), 1)


@dataclass(frozen=True)
class Overlap:
    tried: int
    found: int
    """Of the distinct values that were tried."""
    rows: float
    """The share of their rows."""
    respelt: tuple[Value, Value] | None
    """A value that the two sides store differently."""
    sampled: bool

    @property
    def share(self) -> float:
        """Neither one common placeholder nor a tail of rare strays should hide a join."""
        return max(self.rows, self.found / self.tried) if self.found else 0


def overlap(left: Key, right: Key) -> Overlap:
    """How much of `left` is in `right`, all of whose rows are searched."""
    values = tried = [value for value in left.counts if value != ""]
    held: Set[Value] = right.counts.keys()
    if right.table.sampled:
        tried = values[:: len(values) // LOOKUPS + 1]
        if absent := [value for value in tried if value not in held]:
            held = dict.fromkeys([*held, *right.column.holding(absent)]).keys()
    found = [value for value in tried if value in held]
    respelt = None
    if len(found) < len(tried) and not (left.column.is_number and right.column.is_number):
        stored = {comparable(value): value for value in held}
        near = [value for value in tried if value not in held and comparable(value) in stored]
        respelt = (near[0], stored[comparable(near[0])]) if near else None
        found += near
    rows_found, rows_tried = (sum(map(left.counts.__getitem__, some)) for some in (found, tried))
    sampled = left.table.sampled or len(tried) < len(values)
    return Overlap(len(tried), len(found), rows_found / max(rows_tried, 1), respelt, sampled)
