"""The arithmetic of totals: whether a row's figures sum up other rows, and how unlikely that is by chance."""

import math
import re
import statistics
from collections.abc import Iterator, Sequence
from contextlib import suppress

from harness.data.loaders.cells import cell_at, look
from harness.data.loaders.tables import Row
from scouting.notation.clocks import seconds
from scouting.notation.numbers import (
    Point,
    possible_points,
    read_digits,
    read_marks,
    split_number,
    split_scale,
)

SAMPLE_ROWS = 20
ROUNDING = 0.011
"""The share by which rounded parts may miss their total, as three times 33 misses 100."""
_MILLION = 10**6
_LARGEST = 1e30
_NAME = re.compile(r"(?![A-Z]{3} )[^\W\d]+[ _#-]?\d+")

Figures = dict[int, float]
"""A row's numbers, by their column."""


class Sums:
    """The numbers in some rows, read only when they are asked for."""

    def __init__(self, rows: Sequence[Row], point: Point | None) -> None:
        self.rows = rows
        self.read: dict[int, Figures] = {}
        self.points: dict[int, Point] = {}
        shown: set[Point] = set()
        sample = [*rows[:SAMPLE_ROWS], *rows[SAMPLE_ROWS:][-SAMPLE_ROWS:]]
        for position in range(max(map(len, sample), default=0)):
            cells = [cell for row in sample if look(cell := cell_at(row, position)) != "empty"]
            proven = point or _point(cells)
            numbers = [c for c in cells if not _NAME.fullmatch(c) and _amount(c, proven or ".") is not None]
            if 2 * len(numbers) > len(cells):
                self.points[position] = proven or "."
                shown.update([proven] if proven else [])
        self.point = shown.pop() if len(shown) == 1 else None
        """The decimal mark, if the rows agree on one."""

    def __getitem__(self, index: int) -> Figures:
        if index not in self.read:
            row = self.rows[index]
            amounts = ((p, _amount(cell_at(row, p), point)) for p, point in self.points.items())
            self.read[index] = {position: amount for position, amount in amounts if amount is not None}
        return self.read[index]

    def columns(self, index: int, parts: Sequence[int]) -> Iterator[tuple[float, list[float]]]:
        """Each figure of a row, with those of the parts in its column."""
        for position, value in self[index].items():
            if values := [figures[position] for part in parts if position in (figures := self[part])]:
                yield value, values

    def odds(self, index: int, parts: Sequence[int], *, marked: bool, mean: bool = False) -> float:
        """Against a record being the sum, or the mean, of the parts. Zero if the row is not.

        Rates and years do not add up, but stay among those of the parts. Only a marked row may have more.
        """
        agreeing, others = [], 0
        for value, values in self.columns(index, parts):
            continues = abs(values[-1] - values[0]) == len(values) - 1 and abs(value - values[-1]) == 1
            if continues and len(values) > 1 and not marked:
                return 0
            if odds := (_mean_odds if mean else _sum_odds)(value, values) if value else 0:
                agreeing.append(odds)
            elif not (marked or min(values) <= value <= max(values) or math.isclose(value, sum(values))):
                return 0
            else:
                others += value != 0 and set(values) != {value}
        if not agreeing or (others > (0 if mean else len(agreeing)) and not marked):
            return 0
        # Columns in proportion, such as a quantity and its cost, are one coincidence.
        return max(agreeing) * math.prod(max(1, odds) for odds in sorted(set(agreeing))[:-1])

    def exceeds(self, index: int, parts: Sequence[int], *, each: bool = False) -> bool:
        """Whether most figures reach the sum of the parts, or each part, as the total of more rows would."""
        reached = [
            abs(value) >= (max(map(abs, values)) if each else abs(sum(values)) * (1 - 2 * ROUNDING))
            for value, values in self.columns(index, parts)
        ]
        return 2 * sum(reached) > len(reached)

    def describes(self, index: int, parts: Sequence[int]) -> bool:
        """Whether each figure is a statistic of the parts, such as a maximum or a count."""
        kinds = (sum, min, max, len, statistics.fmean, statistics.median)
        return all(
            any(abs(kind(values) - value) <= _last_place(value) / 2 for kind in kinds)
            for value, values in self.columns(index, parts)
        )


def is_near(total: float, added: float) -> bool:
    return total != 0 and abs(total - added) <= ROUNDING * abs(total)


def _sum_odds(total: float, parts: Sequence[float]) -> float:
    """The number of values that the total could as well have had. Round figures leave few."""
    if not is_near(total, added := sum(parts)):
        return 0
    step, miss = _step([total, *parts]), abs(total - added)
    if miss > step * (len(parts) + 1) / 2:
        return 0
    count = sum(part != 0 for part in parts)
    # Any of three like figures may well be the sum of the other two.
    return 1 if count < 2 else abs(total) / max(step, 2 * miss) / (7 if count == 2 else 1)


def _mean_odds(mean: float, parts: Sequence[float]) -> float:
    """Lower than a sum's, since records gather round their mean."""
    miss, spread = abs(statistics.fmean(parts) - mean), max(parts) - min(parts)
    if miss > _last_place(mean) / 2 or not spread:
        return 0
    choices = spread / _step([mean, *parts])
    if _last_place(mean) < min(map(_last_place, parts)) and len(parts) > 2:
        return choices * 3
    return choices * len(parts) / (3 if len(parts) > 2 else 10) if miss < 1 / _MILLION else choices / 50


def _step(values: Sequence[float]) -> float:
    return max(1, math.gcd(*(round(value * _MILLION) for value in values))) / _MILLION


def _last_place(value: float) -> float:
    return float(10 ** -len(f"{value:.6f}".rstrip("0").partition(".")[2]))


def _point(cells: Sequence[str]) -> Point | None:
    """The decimal mark that a column shows. Beside 900, the mark in 1.200 separates thousands."""
    digits = [parts[1] for cell in cells if (parts := split_number(cell))]
    marked = [written for written in digits if "." in written or "," in written]
    proven = [points[0] for points in map(possible_points, marked) if len(points) == 1]
    if proven:
        return statistics.mode(proven)
    return ("," if "." in marked[0] else ".") if 0 < len(marked) < len(digits) else None


def _amount(cell: str, point: Point) -> float | None:
    if not cell:
        return None
    if point == ".":
        with suppress(ValueError):
            return value if abs(value := float(cell)) < _LARGEST else None
    if ":" in cell:
        return seconds(cell)
    parts = split_number(cell)
    if not (parts and point in possible_points(parts[1]) and (marks := read_marks(parts[0], parts[2]))):
        return None
    return float(read_digits(parts[1], point)) * split_scale(marks.suffix)[0] * (-1 if marks.negative else 1)
