"""A sheet as its values and their places, so that an empty cell costs nothing."""

import datetime as dt
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.data.loaders.limits import MAX_WORKBOOK_BYTES, Unreadable, check_size
from harness.data.loaders.sheets.formats import EPOCH_1900, Format

MAX_GROWTH = 300
"""Real workbooks unpack to about ten times their size."""
FREE_BYTES = 24 * 10**6
CELL_BYTES = 32


class Room:
    """How much more a workbook may expand to. Repeats, shared text and packing all draw on it."""

    def __init__(self, file_size: int) -> None:
        self.limit = min(MAX_WORKBOOK_BYTES, max(FREE_BYTES, MAX_GROWTH * file_size))
        self.used = 0

    def take(self, size: int) -> None:
        self.used += size
        if self.used > self.limit:
            check_size(self.used if self.limit == MAX_WORKBOOK_BYTES else 0, MAX_WORKBOOK_BYTES)
            raise Unreadable(
                f"it expands to more than {MAX_GROWTH} times its size; save the sheets that you need as CSV"
            )


class Span(NamedTuple):
    """Rows and columns count from 0, and both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Style:
    format: Format = field(default_factory=Format)
    struck: bool = False


PLAIN = Style()


@dataclass
class Sheet:
    name: str
    room: Room
    hidden: bool = False
    epoch: dt.datetime = EPOCH_1900
    rows: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    merged: list[Span] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    struck_rows: set[int] = field(default_factory=set)
    kinds: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """For each kind of number format, the columns where it is found."""
    formulas: dict[tuple[int, int], tuple[str, Style]] = field(default_factory=dict)
    """Those that were saved without a result."""
    errors: set[tuple[int, int]] = field(default_factory=set)

    def put(self, row: int, column: int, text: str, style: Style = PLAIN) -> None:
        if text:
            self.room.take(CELL_BYTES + len(text))
            self.rows[row][column] = text
            if style.struck:
                self.struck_rows.add(row)

    def put_number(self, row: int, column: int, value: float, style: Style) -> None:
        self.kinds[style.format.kind].add(column)
        self.put(row, column, style.format.show(value, self.epoch), style)

    def put_error(self, row: int, column: int) -> None:
        self.room.take(CELL_BYTES)
        self.errors.add((row, column))

    def put_formula(self, row: int, column: int, formula: str, style: Style) -> None:
        self.room.take(CELL_BYTES + len(formula))
        self.formulas[row, column] = formula, style

    def merge(self, span: Span) -> None:
        self.room.take(CELL_BYTES)
        self.merged.append(span)
