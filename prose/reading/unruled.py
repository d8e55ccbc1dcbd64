"""Tables that only alignment draws: runs of lines whose pieces stand in columns."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import mean

from prose.reading.grid import FIGURE, Cell, Row, has_figures, has_header, is_marked, is_new_header, texts
from prose.reading.wrapping import columns_wide, join_lines

MIN_ROWS = 3
MIN_FILLED = 0.6
PROSE_COLUMN = 28
"""A column whose cells average more characters than this is running text."""
MARKER = re.compile(r"\W|\(?\w{1,2}[.)]|\[\d+\]|.*[:：]")
"""A bullet, an item's number or a form's label."""


@dataclass(slots=True)
class Piece:
    """Text with a wide gap on both sides."""

    cell: Cell
    left: float
    right: float


Span = tuple[float, float]


def find_tables(lines: Sequence[list[Piece]]) -> Iterator[tuple[int, int, list[Row]]]:
    """Each table's first line, the line after its last, and its grid."""
    start = 0
    while start < len(lines):
        end, columns = _aligned_run(lines, start)
        grid = _grid(lines[start:end], columns) if end - start >= MIN_ROWS else []
        if _is_table(grid):
            yield start, end, grid
        start = end if grid else start + 1


def _aligned_run(lines: Sequence[list[Piece]], start: int) -> tuple[int, list[Span]]:
    """Take lines for as long as the pieces of each fall in different columns."""
    columns: list[Span] = []
    end = start
    for index in range(start, len(lines)):
        line = lines[index]
        wider = _united([*columns, *((piece.left, piece.right) for piece in line)])
        if len(line) > 1:
            affected = lines[start : index + 1] if _bridges(wider, columns) else [line]
            if any(len({_column(piece, wider) for piece in row}) < len(row) for row in affected):
                break
            columns, end = wider, index + 1
            continue
        belongs = len(wider) == len(columns) or _figures_follow(lines[index + 1 : index + 2])
        if not (line and columns and belongs) or index - end > 1 or _titles_another(lines, start, index):
            break
    return end, columns


def _titles_another(lines: Sequence[list[Piece]], start: int, index: int) -> bool:
    """Whether a lone line stands between rows of figures and a header that is not their own."""
    near = (lines[start], lines[index - 1], *lines[index + 1 : index + 3])
    first, above, *below = ([piece.cell for piece in line] for line in near)
    return has_figures(above) and is_new_header(below) and texts(below[0]) != texts(first)


def _figures_follow(lines: Sequence[list[Piece]]) -> bool:
    """Then the long line above them labels a group of rows, and does not end the table."""
    return any(len(line) > 1 and has_figures([piece.cell for piece in line]) for line in lines)


def wraps(cell: Cell) -> bool:
    """Whether the cell's text may go on in the next line."""
    return cell.text.endswith(("-", "/")) or not FIGURE.fullmatch(cell.text)


def _united(spans: list[Span]) -> list[Span]:
    united: list[Span] = []
    for left, right in sorted(spans):
        if united and left <= united[-1][1]:
            united[-1] = (united[-1][0], max(right, united[-1][1]))
        else:
            united.append((left, right))
    return united


def _bridges(wider: list[Span], columns: list[Span]) -> bool:
    return len({bisect_left(wider, left, key=lambda span: span[1]) for left, _ in columns}) < len(columns)


def _column(piece: Piece, columns: list[Span]) -> int:
    return min(bisect_left(columns, piece.left, key=lambda span: span[1]), len(columns) - 1)


def _grid(lines: Sequence[list[Piece]], columns: list[Span]) -> list[Row]:
    """A lone piece continues the cell above it, unless it stands first and starts like a label.

    Then it goes on in the next row, if that starts in lower case where most do not.
    """
    grid: list[Row] = []
    firsts = [line[0].cell.text[0] for line in lines if len(line) > 1]
    has_capitals = sum(map(str.isupper, firsts)) > sum(map(str.islower, firsts))
    for line in lines:
        first = _column(line[0], columns)
        if len(line) == 1 and (first > 0 or line[0].cell.text[0].islower()) and wraps(grid[-1][first]):
            grid[-1][first].text = join_lines([grid[-1][first].text, line[0].cell.text])
            continue
        cells = {_column(piece, columns): piece.cell for piece in line}
        row = [replace(cells.get(i, Cell("", line[0].cell.place))) for i in range(len(columns))]
        if has_capitals and row[0].text[:1].islower() and grid[1:] and not any(texts(grid[-1])[1:]):
            row[0].text = join_lines([grid.pop()[0].text, row[0].text])
        grid.append(row)
    return _headers_over_their_columns([grid[0], *(row for row in grid if texts(row) != texts(grid[0]))])


def _headers_over_their_columns(grid: list[Row]) -> list[Row]:
    """A short header set left does not overlap figures set right, and so looks like a column of its own."""
    for i in reversed(range(1, len(grid[0]))):
        for named, filled in ((i - 1, i), (i, i - 1)):
            unnamed = max(named, filled) < len(grid[0]) and not grid[0][filled].text
            if unnamed and not any(row[named].text for row in grid[1:]):
                grid[0][filled] = grid[0][named]
                grid = [row[:named] + row[named + 1 :] for row in grid]
                break
    return grid


def _is_table(grid: list[Row]) -> bool:
    """Not a list, a form, a table of contents, numbered code, or prose in columns or with chance gaps."""
    if len(grid) < MIN_ROWS or not has_header(grid):
        return False
    columns = [[cell.text for cell in column if cell.text] for column in zip(*grid, strict=True)]
    if sum(map(len, columns)) < MIN_FILLED * len(grid) * len(columns):
        return False
    if len(columns) == 2 and all(MARKER.fullmatch(text) for text in columns[0]):
        return False
    figures = ((sum(bool(FIGURE.fullmatch(text)) for text in column), len(column)) for column in columns)
    numeric = any(count > max(1, filled / 2) for count, filled in figures)
    short = sum(mean(map(columns_wide, column)) <= PROSE_COLUMN for column in columns if column)
    if numeric or (is_marked(grid[0]) and not is_marked(grid[-1])):
        return short >= 2
    return short >= 3 and all(text[:1].isupper() for text in texts(grid[0]))
