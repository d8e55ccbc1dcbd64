"""Paragraphs and tables that arrive one inside another, as in HTML and DOCX, kept until they are whole."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.grid import Cell, Row, check_size, holds_prose
from prose.reading.wrapping import join_lines

MAX_TAGS = 4_000_000


class Heading(str):
    """A paragraph that opens a section."""

    __slots__ = ()


@dataclass(slots=True)
class Box:
    """A cell as its table's markup gives it."""

    blocks: "tuple[Block, ...]" = ()
    across: int = 1
    down: int = 1
    is_header: bool = False
    continues: bool = False
    """It is the lower part of the cell above."""

    @property
    def text(self) -> str:
        paragraphs = (block for block in self.blocks if isinstance(block, str))
        return join_lines(line for paragraph in paragraphs for line in paragraph.split("\n"))


@dataclass(slots=True)
class Table:
    rows: list[list[Box]] = field(default_factory=list)
    caption: str = ""
    is_data: bool | None = None
    """None where the markup does not say whether it only lays out the page."""


Block = str | Table


def check_tags(tags: int) -> None:
    if tags > MAX_TAGS:
        raise ProseError(f"its markup has more than {MAX_TAGS:,} tags; split it, or save its tables as CSV")


class Blocks:
    """Adds blocks to a draft. Without a `place`, they are numbered."""

    def __init__(self, draft: Draft, place: str = "") -> None:
        self._draft = draft
        self._place = place
        self._number = 0

    def add(self, block: Block) -> None:
        """A table that lays out the page gives its contents."""
        waiting = [block]
        while waiting:
            block = waiting.pop()
            if isinstance(block, Table) and not _holds_data(block):
                waiting += reversed([*filter(None, [block.caption]), *_contents(block)])
                continue
            self._number += 1
            if not block:
                continue
            place = self._place or f"paragraph {self._number}"
            if isinstance(block, Table):
                self._draft.table(_grid(block.rows, place), block.caption)
            elif isinstance(block, Heading):
                self._draft.heading(block, place)
            else:
                self._draft.paragraph(block, place)


def _contents(table: Table) -> Iterator[Block]:
    return (block for row in table.rows for box in row for block in box.blocks)


def _holds_data(table: Table) -> bool:
    if any(isinstance(block, Table) for block in _contents(table)):
        return False
    if table.is_data is not None:
        return table.is_data
    return not holds_prose([text for box in row if (text := box.text)] for row in table.rows)


def _grid(rows: list[list[Box]], place: str) -> list[Row]:
    """Each box in every position that it covers."""
    check_size(sum(box.across * min(box.down, len(rows) - i) for i, row in enumerate(rows) for box in row))
    grid: list[Row] = []
    last_rows: dict[int, int] = {}
    size = 0
    for index, boxes in enumerate(rows):
        last_rows = {column: last for column, last in last_rows.items() if last >= index}
        above = grid[-1] if grid else []
        row: Row = []
        for box in boxes:
            while len(row) in last_rows:
                row.append(above[len(row)])
            if box.down > 1:
                last_rows |= dict.fromkeys(range(len(row), len(row) + box.across), index + box.down - 1)
            continues = box.continues and len(row) < len(above)
            row += [above[len(row)] if continues else Cell(box.text, place, box.is_header)] * box.across
        rest = range(len(row), max(last_rows, default=-1) + 1)
        row += (above[column] if column in last_rows else Cell("", place) for column in rest)
        check_size(size := size + len(row))
        grid.append(row)
    return grid
