"""From a grid of cells, some of them merged, to a table with one header row. Every format ends here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from prose.errors import ProseError

MAX_CELLS = 2_000_000
MAX_HEADER_ROWS = 4
SAMPLE_ROWS = 6
PROSE_CELL = 100
FIGURE = re.compile(r"[-+−(]?[$€£¥]? ?[-(]?\d[\d,./: -]*%?\)?|[-–—]+|[nN]/[aA]")
"""A number or a date, or the mark for a missing one."""
YEAR = re.compile(r"(19|20)\d\d([-/]\d\d(\d\d)?)?")


@dataclass(eq=False, slots=True)
class Cell:
    """A merged cell is the same object in each position that it covers."""

    text: str
    place: str
    is_header: bool = False
    """Marked as a header, or set in bold."""


Row = list[Cell]


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise ProseError(f"its tables have more than {MAX_CELLS:,} cells; save them as CSV")


@dataclass(frozen=True)
class Parts:
    """What a grid holds."""

    title: str
    header: list[str]
    body: list[Row]
    copies: list[tuple[int, int]]
    notes: list[str]


def take_apart(grid: list[Row]) -> Parts:
    """Lift out the title, header and notes. Bands between the rows become a last column, `group`."""
    rows = _squared(grid)
    start = next((i for i, row in enumerate(rows) if not _is_band(row)), 0)
    end = next((i + 1 for i in reversed(range(len(rows))) if not _is_band(rows[i])), len(rows))
    titles, notes, rows = rows[:start], rows[end:], rows[start:end]
    depth = _header_depth(rows)
    header = [_column_name(rows[:depth], column) for column in range(len(rows[0]) if rows else 0)]
    body = _without_repeats(rows[depth:], titles + rows[:depth])
    copies = _copies([row for row in body if not _is_band(row)])
    if any(map(_is_band, body)):
        header, body = [*header, "group"], _grouped(body)
    return Parts(
        " ".join(row[0].text for row in titles), header, body, copies, [row[0].text for row in notes]
    )


def _copies(rows: list[Row]) -> list[tuple[int, int]]:
    return [
        (i, j)
        for i, row in enumerate(rows)
        for j, cell in enumerate(row)
        if cell.text and ((i and cell is rows[i - 1][j]) or (j and cell is row[j - 1]))
    ]


def holds_prose(rows: Iterable[list[str]]) -> bool:
    """Whether a grid, given as each row's filled cells, only arranges text on the page."""
    shortest = [min(map(len, row)) for row in rows if len(row) > 1]
    return len(shortest) < 2 or median(shortest) > PROSE_CELL


def _squared(grid: list[Row]) -> list[Row]:
    """Rows of one width, without blank rows, blank columns, or columns that only widen their neighbour."""
    rows = [row for row in grid if any(cell.text for cell in row)]
    width = max(map(len, rows), default=0)
    check_size(width * len(rows))
    rows = [row + [Cell("", row[0].place) for _ in range(width - len(row))] for row in rows]
    kept = [i for i in range(width) if any(row[i].text and not (i and row[i] is row[i - 1]) for row in rows)]
    return [[row[i] for i in kept] for row in rows]


def texts(row: Row) -> tuple[str, ...]:
    return tuple(cell.text for cell in row)


def _is_band(row: Row) -> bool:
    return len(row) > 1 and row[0] is row[-1]


def has_figures(row: Row) -> bool:
    """Years do not count, since they often name columns."""
    return any(FIGURE.fullmatch(cell.text) and not YEAR.fullmatch(cell.text) for cell in row)


def is_marked(row: Row) -> bool:
    return all(cell.is_header for cell in row if cell.text)


def is_new_header(rows: list[Row]) -> bool:
    """Whether the first of these rows, at the top of a page, names columns and does not go on with them."""
    if len(rows) < 2 or has_figures(rows[0]) or _is_band(rows[0]):
        return False
    names_figures = all(texts(rows[0])) and len(rows[0]) >= len(rows[1]) and has_figures(rows[1])
    return len(rows[0]) > 1 and (names_figures or (is_marked(rows[0]) and not is_marked(rows[1])))


def has_header(rows: list[Row]) -> bool:
    """A first row with figures is data, unless it is marked, names other figures or has a blank corner."""
    top = rows[0]
    if not has_figures(top) or (is_marked(top) and not all(map(is_marked, rows))):
        return True
    over_figures = (
        cell
        for cell, *below in zip(*rows[:SAMPLE_ROWS], strict=True)
        if all(FIGURE.fullmatch(c.text) for c in below)
    )
    named = any(cell.text and not FIGURE.fullmatch(cell.text) for cell in over_figures)
    return named or (not top[0].text and all(row[0].text for row in rows[1:SAMPLE_ROWS]))


def _header_depth(rows: list[Row]) -> int:
    if len(rows) < 2:
        return len(rows)
    if not has_header(rows):
        return 0
    depth, deepest = 1, min(MAX_HEADER_ROWS, len(rows) - 1)
    while depth < deepest and _continues_header(rows[depth - 1], rows[depth], rows[-1]):
        depth += 1
    return depth


def _continues_header(above: Row, row: Row, last: Row) -> bool:
    """A header cell reaches down into this row, or the row divides a spanning one, or it too is marked."""
    if any(upper is lower for upper, lower in zip(above, row, strict=True)):
        return True
    divides = any(above[i] is above[i - 1] and row[i] is not row[i - 1] for i in range(1, len(row)))
    if has_figures(row):
        return divides and is_marked(row)
    return divides or (is_marked(row) and not is_marked(last) and sum(map(bool, texts(row))) > 1)


def _column_name(header: list[Row], column: int) -> str:
    parts = dict.fromkeys(row[column].text for row in header if row[column].text)
    return " ".join(parts) or f"column {column + 1}"


def _without_repeats(rows: list[Row], top: list[Row]) -> list[Row]:
    """Drop the row that numbers the columns, and the top rows where a later page repeats them."""
    repeats = set(map(texts, top))
    if len(rows) > 1 and _numbers_the_columns(rows[0], rows[1]):
        repeats.add(texts(rows[0]))
    return [row for row in rows if texts(row) not in repeats]


def _grouped(rows: list[Row]) -> list[Row]:
    group = Cell("", "")
    body = []
    for row in rows:
        if _is_band(row):
            group = row[0]
        else:
            body.append([*row, group])
    return body


def _numbers_the_columns(row: Row, below: Row) -> bool:
    """(1) (2) (3) always does. A bare 1 2 3 could be data, unless the next row holds words."""
    numbers = [text.strip("()（）[]") for text in texts(row)]
    if len(row) < 3 or numbers != [str(i + 1) for i in range(len(row))]:
        return False
    return row[0].text != "1" or any(character.isalpha() for cell in below for character in cell.text)
