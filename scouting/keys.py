"""A column seen as one side of a join: its comparable values, and how they overlap with another's."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from scouting.dates import holds_dates
from scouting.profiles import Value
from scouting.sample import ColumnSample
from scouting.values import list_items

PROBES = 500  # the most values that are looked up in a table that was only sampled
LONGEST_KEY = 80
NEARLY = 0.9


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
        first = list(islice(filter(None, self.counts), 20)) or list(self.counts)
        self.is_number = all(not isinstance(comparable(value), str) for value in first)
        self.is_time = holds_dates(column) or (self.is_number and self.says.is_time)
        self.is_joinable = (
            bool(first)
            and (column.is_whole or not column.is_number)
            and not (self.is_number and self.says.is_amount)
            and all(len(str(value)) <= LONGEST_KEY for value in first)
        )
        self.is_unique = not self.is_list and column.looks_unique()
        nearly_unique = self.says.is_id and len(self.counts) >= NEARLY * column.known
        self.identifies = self.is_unique or (nearly_unique and column is self.table.columns[0])
        self._spellings: dict[Value, Value] = {}

    def spellings(self) -> dict[Value, Value]:
        """Each comparable value, with the way it is stored."""
        if not self._spellings:
            forms = self.counts if self.column.is_number else map(comparable, self.counts)
            self._spellings = dict(zip(forms, self.counts, strict=True))
        return self._spellings

    def span(self) -> tuple[float, float]:
        """The lowest and highest number."""
        ends = (self.column.profile.minimum, self.column.profile.maximum)
        known = ends if self.column.is_number else self.spellings()
        numbers = [value for value in known if isinstance(value, int | float)] or [0]
        return min(numbers), max(numbers)

    def density(self) -> float:
        """The chance that any number in the span is one of the values."""
        low, high = self.span()
        return min(self.column.profile.distinct / (high - low + 1), 1)


@dataclass(frozen=True)
class Overlap:
    tried: int
    found: int
    """Of the distinct values that were tried."""
    rows: float
    """The share of their rows."""
    respelt: tuple[Value, Value] | None
    """A value that the two sides store differently."""

    @property
    def share(self) -> float:
        """Neither one common placeholder nor a tail of rare strays should hide a join."""
        return max(self.rows, self.found / self.tried) if self.found else 0


def overlap(left: Key, right: Key) -> Overlap:
    """How much of `left` is in `right`, all of whose rows are searched."""
    tried = [value for value in left.counts if value != ""]
    held = right.counts.keys() if not right.table.sampled or right.is_list else None
    if held is None:
        tried = tried[:: len(tried) // PROBES + 1]
        absent = [value for value in tried if value not in right.counts]
        held = Counter([*right.counts, *(right.column.holding(absent) if absent else ())]).keys()
    found = [value for value in tried if value in held]
    respelt = None
    if len(found) < len(tried) and not (left.column.is_number and right.column.is_number):
        stored = {comparable(value): value for value in held}
        near = [value for value in tried if value not in held and comparable(value) in stored]
        respelt = (near[0], stored[comparable(near[0])]) if near else None
        found += near
    total = sum(map(left.counts.__getitem__, tried))
    return Overlap(len(tried), len(found), sum(map(left.counts.__getitem__, found)) / max(total, 1), respelt)
