"""Finding the header at the top of a block of rows, and naming the columns from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_high

from harness.data.loaders.cells import cell_at, figure_columns, filled, is_period, look, words_over
from harness.data.loaders.tables import Row
from harness.data.loaders.wording import line
from scouting.notes import Note

LOOK_AHEAD = 30
MAX_HEADER_ROWS = 4
_UNITS = re.compile(r"\s*(units?|单位|[\[(].*[])])\s*", re.IGNORECASE)
_WORDS = re.compile(r"\W*[^\W\d]|.*(\s\S+){3}")
_DETAIL = re.compile(
    r"\b(title|report|source|units?|period|missing|notes?|release|account|currency|user|author|version|station"
    r"|series|dataset|filters?|from|to|as of|(export|generat|creat|updat|download|print|prepar)(ed)?)\b"
    r"|标题|单位|来源|导出|报表|制表|账[号户]"
)


@dataclass
class Header:
    names: Row
    height: int
    """How many rows it takes up. None of them if the table starts with its data."""
    certain: bool
    """It stands over figures that it is unlike. In a table of words alone, a header is only presumed."""
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def missing(cls) -> "Header":
        return cls([], 0, False)


def count_preamble(rows: Sequence[Row]) -> int:
    """How many rows of titles, comments and export details come before the header."""
    sizes = [len(filled(row)) for row in rows[: 4 * LOOK_AHEAD]]
    if max(sizes, default=0) == 2 and (details := _count_details(rows[:LOOK_AHEAD])):
        return details
    for index in range(len(sizes)):
        below = rows[index + 1 : index + LOOK_AHEAD]
        if not _is_preamble(rows[index], below, sizes[index + 1 : index + LOOK_AHEAD]):
            return index
    return len(sizes)


def _count_details(rows: Sequence[Row]) -> int:
    """Label and value pairs over a table of two columns are as wide as it is. Only their words tell."""
    worded = [i for i, row in enumerate(rows) if look(cell_at(row, 1)) == "text"]
    end = max((i for i in worded if figure_columns(rows[i + 1 : i + 2]) or i < len(rows) / 2), default=0)
    if not end:
        return 0
    kinds = [match[0] if (match := _DETAIL.search(cell_at(row, 0).lower())) else "" for row in rows]
    if kinds[end] and any(map(str.isdigit, cell_at(rows[end], 1))):  # one more detail, and no header
        end = next((i for i in range(end + 1, len(rows)) if not kinds[i]), len(rows))
    pairs = [kind for kind, row in zip(kinds[:end], rows, strict=False) if len(filled(row)) == 2]
    figures = figure_columns(rows[end + 1 :])
    fewest = 1 if figures == {0, 1} and words_over(rows[end], figures) == 2 else 2
    are_details = len(set(pairs) - {""}) >= max(fewest, len(pairs) / 2) and pairs[0]
    return end if are_details and 1 in figures else 0


def _is_preamble(row: Row, below: Sequence[Row], sizes: Sequence[int]) -> bool:
    cells = filled(row)
    if row[0].startswith(("# ", "##")) and below:  # a comment, unless the data follows directly
        return len(row) != len(below[-1]) or below[0][0].startswith("#") or labels(below[0], below[1:])
    if cells == [1] and len(row) == 2 and labels(row, below):  # one named column beside an index
        return False
    if len(cells) == 1:
        return not sizes or median_high(sizes) > 1 or sizes[-1] > 1
    if not sizes:
        return False
    if len(cells) == 2 and row[cells[0]].strip().endswith((":", "：")):
        return True
    if cell_at(below[0], cells[0]) in ("", row[cells[0]].strip()):  # one name for two rows of a header
        return False
    # A pair or so of cells, hard left, over a wider table that brings its own header.
    wide = next((i for i, size in enumerate(sizes) if size > len(cells)), None)
    if wide is None or cells[-1] - cells[0] >= len(cells):
        return False
    if len(cells) > max(2, sizes[wide] // 2) and len(row) >= len(below[wide]):
        return False
    return labels(below[wide], below[wide + 1 :]) or (
        sizes[wide] >= 2 * len(cells) and not figure_columns([below[wide]]) and wide + 1 < len(below)
    )


def labels(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row names the figures below it, in words or by period."""
    figures = figure_columns(below)
    own = [position for position, cell in enumerate(row) if look(cell) == "figure"]
    if not own:
        return words_over(row, figures) > 0
    if words_over(row, figures) > len(own):
        return True
    periods = all(is_period(row[position]) for position in own) and len(own) + words_over(row, figures) > 1
    under = [cell_at(other, p) for other in below for p in own if cell_at(other, p)]
    return periods and 2 * sum(map(is_period, under)) < len(under)


def read_header(rows: Sequence[Row]) -> Header:
    first, below = rows[0], rows[1:LOOK_AHEAD]
    if _is_data(first, below) or _starts_a_list(rows[: 4 * LOOK_AHEAD]):
        return Header.missing()
    height = 1
    while height < min(MAX_HEADER_ROWS, len(rows) - 1):
        if not _continues(rows[:height], rows[height], rows[height + 1 : LOOK_AHEAD]):
            break
        height += 1
    certain = height > 1 or labels(first, below)
    levels, notes = list(rows[:height]), []
    while len(levels) > 1 and (_is_numbering(levels[-1]) or not _has_gaps(levels[:-1], levels[-1])):
        under = levels.pop()
        pairs = (f"{name}: {cell}" for name, cell in zip(_join(levels), under, strict=False) if cell.strip())
        notes.append(Note("quoted", "the row under the header is not data", line(pairs)))
    if len(first) == 1 and not certain and len({_case(row[0]) for row in rows[:LOOK_AHEAD] if row}) == 1:
        notes.append(
            Note("remark", "the first line is taken for a header, though it may be an item", line(first))
        )
    if len(levels) > 1:
        notes.append(Note("remark", f"{len(levels)} header rows were joined into the column names"))
    return Header(_join(levels), height, certain, notes)


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    figures = [cell.strip() for cell in row if look(cell) == "figure"]
    if not figures or not below or words_over(row, figure_columns(below)) or labels(row, below):
        return False
    if look(row[0]) != "figure" or figures[0] == "0":
        others = (cell for other in below for cell in other)
        rising = len(figures) > 2 and all((len(a), a) < (len(b), b) for a, b in pairwise(figures))
        by_period = all(map(is_period, figures)) and not any(map(is_period, others))
        if by_period or (rising and "".join(figures).isdecimal()):
            return False  # columns named 10, 20, 50, or by a year
    return figure_columns([row]) <= figure_columns(below)


def _starts_a_list(rows: Sequence[Row]) -> bool:
    """Whether the first line of a single column is too like the others to be their name."""
    if len(rows) < 3 or any(len(row) != 1 for row in rows):
        return False
    first, *others = (row[0].strip() for row in rows)
    words, shape = first.split(), _shape(first)
    kin = [other for other in others if words[1:] and other.split()[-1:] == words[-1:]]
    codes = [other for other in others if _shape(other) == shape and "0" in shape]
    are_alike = sum(_case(other) == _case(first) for other in others) >= 0.8 * len(others)
    is_item = 3 * len(codes) >= len(others) or first in others or 2 * len(kin) > len(others)
    return are_alike and is_item and not figure_columns(rows[1:])


def _shape(code: str) -> str:
    """BRD8 and DHX15 have one, and ICD10 and B20 two."""
    return re.sub(r"\d+", "0", re.sub(r"a{3,}", "aa", re.sub(r"[^\W\d]", "a", code)))


def _case(text: str) -> tuple[bool, bool]:
    return text.isupper(), text.islower()


def _continues(above: Sequence[Row], row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is one more level of the header: names under their groups, units, or column numbers."""
    if _is_numbering(row):
        return True
    figures, cells = figure_columns(below), filled(row)
    if _has_gaps(above, row):
        spread = len(filled(above[-1])) <= len(cells) / 2 and not figure_columns([row])
        return len(cells) > 1 and (labels(row, below) or (spread and not figures))
    if figure_columns([row]) or not words_over(row, figures):
        return False
    # Units say nothing in the columns of words.
    is_units = all(_UNITS.fullmatch(row[p]) for p in cells if p not in figures and look(row[p]) != "empty")
    return is_units or _describes(row, below, figures)


def _describes(row: Row, below: Sequence[Row], figures: set[int]) -> bool:
    """Words over every column of figures. A record has one word for all that it lacks, as others do."""
    words = [cell_at(row, position) for position in figures]
    if not all(look(word) == "text" and _WORDS.match(word) for word in words):
        return False
    if any(cell_at(other, p) == cell_at(row, p) for other in below for p in figures):
        return False
    is_unlike = row[0][:1].islower() and all(cell_at(other, 0)[:1].isupper() for other in below)
    return is_unlike or len(set(words)) > 1


def _has_gaps(above: Sequence[Row], row: Row) -> bool:
    """Whether some cell of a row has no name yet, or one that spans its neighbour too."""
    names = _join(above)
    return any(not cell_at(names, p) or (p > 0 and cell_at(names, p) == names[p - 1]) for p in filled(row))


def _is_numbering(row: Row) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return len(cells) > 2 and cells == [f"({n})" for n in range(1, len(cells) + 1)]


def _join(levels: Sequence[Row]) -> Row:
    """One name a column. A group's name reaches rightwards over the empty cells beside it."""
    names: Row = []
    groups = [""] * len(levels)
    for position in range(max(map(len, levels))):
        cells = [re.sub(r"\s+", " ", cell_at(level, position)) for level in levels]
        top = next((depth for depth, cell in enumerate(cells) if cell), None)
        if top is not None:
            groups[top:] = cells[top:]
        names.append("" if top is None else " ".join(dict.fromkeys(filter(None, groups))))
    return names
