"""A gold or predicted CSV, as text."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass

from runs.answer import Answer
from runs.wording import count

MAX_BYTES = 20 * 2**20
MAX_ROWS = 100_000
MAX_COLUMNS = 64
MAX_CELL = 2 * 2**20


class InvalidTable(ValueError):
    """Why a file is not a table that can be scored."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    columns: list[tuple[str, ...]]
    height: int

    def select(self, indexes: Iterable[int]) -> "Table":
        indexes = list(indexes)
        return Table([self.names[i] for i in indexes], [self.columns[i] for i in indexes], self.height)

    def take(self, rows: list[int]) -> "Table":
        return Table(self.names, [tuple(map(column.__getitem__, rows)) for column in self.columns], len(rows))

    def to_answer(self) -> Answer:
        rows = zip(*self.columns, strict=True)
        return Answer(columns=self.names, rows=[[cell or None for cell in row] for row in rows])


def parse(data: bytes, *, strict: bool) -> Table:
    """`strict` applies the `dataspace` rule's limits, and refuses the blank lines that are else skipped."""
    if strict and len(data) > MAX_BYTES:
        raise InvalidTable(f"it is larger than {MAX_BYTES // 2**20} MiB")
    rows = [row for row in _rows(data, strict) if row or strict]
    if not rows or not rows[0]:
        raise InvalidTable("it has no header")
    names = rows.pop(0)
    for number, row in enumerate(rows, 1):
        if not row:
            raise InvalidTable(f'row {number} is a blank line (a lone null is written "")')
        if len(row) != len(names):
            raise InvalidTable(f"row {number} has {count(len(row), 'cell')} and the header {len(names)}")
    if strict and len(names) > MAX_COLUMNS:
        raise InvalidTable(f"it has more than {MAX_COLUMNS} columns")
    if strict and len(rows) > MAX_ROWS:
        raise InvalidTable(f"it has more than {MAX_ROWS:,} rows")
    return Table(names, list(zip(*rows, strict=True)) or [()] * len(names), len(rows))


def _rows(data: bytes, strict: bool) -> list[list[str]]:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidTable("it is not UTF-8") from None
    if strict and "\0" in text:
        raise InvalidTable("it holds a NUL character")
    usual_limit = csv.field_size_limit(MAX_CELL if strict else len(text) + 1)
    try:
        return list(csv.reader(io.StringIO(text, newline=""), strict=True))
    except csv.Error as error:
        raise InvalidTable(str(error)) from None
    finally:
        csv.field_size_limit(usual_limit)
