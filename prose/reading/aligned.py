"""Find unruled tables among the positioned lines of pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from prose.reading.grid import Cell, Row, is_new_header
from prose.reading.layout import Line
from prose.reading.unruled import Piece, find_tables, wraps
from prose.reading.wrapping import join_lines

ROW_GAP = 3.0
"""A new table may start after this many font sizes, and must after twice as many."""
TIGHT_LEADING = 1.5
TALLEST_ROW = 12


@dataclass
class Strip:
    """Lines that may be one row."""

    first: int
    lines: list[Line]
    pieces: list[Piece]

    @property
    def cells(self) -> Row:
        return [piece.cell for piece in self.pieces]


def find_aligned(lines: list[Line]) -> Iterator[tuple[int, int, list[Row]]]:
    """Each table's first line, the line after its last, and its grid."""
    strips = _strips(lines)
    for first, last in pairwise([0, *_breaks(strips), len(strips)]):
        run = strips[first:last]
        for start, end, grid in find_tables([strip.pieces for strip in run]):
            yield run[start].first, run[end - 1].first + len(run[end - 1].lines), grid


def _strips(lines: list[Line]) -> list[Strip]:
    """A row with wrapped cells is drawn cell by cell: the text goes down a cell, then on to the right."""
    strips: list[Strip] = []
    for index, line in enumerate(lines):
        count = _rejoins(strips[-TALLEST_ROW:], line)
        first = strips[-count].first if count else index
        if index - first >= TALLEST_ROW:
            count, first = 0, index
        row = lines[first : index + 1]
        strips[len(strips) - count :] = [Strip(first, row, _pieces(row))]
    return strips


def _rejoins(strips: list[Strip], line: Line) -> int:
    """How many of the last strips are in this line's row."""
    if not strips or strips[-1].lines[-1].place != line.place:
        return 0
    before, pieces = strips[-1].lines[-1], strips[-1].pieces
    if line.left > pieces[-1].right:
        beside = takewhile(lambda strip: _beside(strip, line), reversed(strips))
        return sum(1 for _ in beside)
    under_last = len(pieces) > 1 and line.left > pieces[-2].right and wraps(pieces[-1].cell)
    return int(under_last and 0 < line.baseline - before.baseline < TIGHT_LEADING * line.size)


def _beside(strip: Strip, line: Line) -> bool:
    lowest = max(other.baseline for other in strip.lines)
    below = (lowest - line.baseline) / line.size  # a footer may be drawn just before, and is far below
    return strip.lines[0].place == line.place and -0.8 < below < TALLEST_ROW


def _pieces(lines: list[Line]) -> list[Piece]:
    """Parts that stand one under another are one cell."""
    pieces: list[Piece] = []
    for part in (part for line in lines for part in line.pieces()):
        if pieces and part.left < pieces[-1].right and part.right > pieces[-1].left:
            last = pieces[-1]
            last.cell.text = join_lines([last.cell.text, part.text])
            last.left, last.right = min(last.left, part.left), max(last.right, part.right)
        else:
            pieces.append(Piece(Cell(part.text, part.place, part.bold), part.left, part.right))
    return sorted(pieces, key=lambda piece: piece.left)


def _breaks(strips: list[Strip]) -> Iterator[int]:
    """Where no table can go on: at a wide gap, or at a new header after a gap or a page break."""
    seen: set[str] = set()
    for index, (above, strip) in enumerate(pairwise(strips), start=1):
        seen.add(above.lines[0].text)
        last, line = above.lines[-1], strip.lines[0]
        gap = abs(line.baseline - last.baseline) / line.size if last.place == line.place else 0
        opens = gap > ROW_GAP or (last.place != line.place and line.text not in seen)
        if gap > 2 * ROW_GAP or (
            opens and is_new_header([strip.cells for strip in strips[index : index + 2]])
        ):
            yield index
