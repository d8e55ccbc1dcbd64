"""Finding the tables among the rows of a sheet: which rows are titles, headers, data and notes.

Empty rows cut the sheet into blocks. A block continues the table above it, starts a new one, or is a note.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile
from statistics import median_high

from harness.data.loaders.cells import cell_at, figure_columns, filled, is_blank, is_period, look, words_over
from harness.data.loaders.headers import LOOK_AHEAD, Header, count_preamble, labels, read_header
from harness.data.loaders.tables import Row

MAX_NOTE_BLOCK_ROWS = 8
MIN_KEY_FIGURES = 3
"""This many labelled figures, with no header, are a table and not a note."""
_COLONS = (":", "：")
_YEAR = re.compile(r"(?<![\d.,])(19|20)\d\d[-/.年]\d|[\w,] (19|20)\d\d\b|\d[-/.]\d\d?[-/.](19|20)\d\d")
_QUANTITY = re.compile(r"\W{0,2}\d[\d.,\s]*\D{0,12}")
_NOTE_START = re.compile(
    r"(notes?|sources?|footnotes?|注|备注|说明|(数据|资料)?来源)\s*\d*[:：]|[*†‡#©]+ |[*†‡]+\w+ |```"
    r"|\(?\d{1,2}[)/.] ?[^\W\d]",
    re.I,
)


@dataclass
class Region:
    """One table of a sheet. Its rows are given by their index."""

    start: int
    header: Header
    body: list[int]
    above: list[int] = field(default_factory=list)
    below: list[int] = field(default_factory=list)
    repeats: int = 0
    """How often the header came again among the rows, as on each printed page."""


@dataclass(frozen=True)
class Shape:
    """What a table's rows are like."""

    figures: set[int]
    used: set[int]
    size: int
    longest_label: int
    sample: Sequence[Row]

    @classmethod
    def of(cls, region: Region, rows: Sequence[Row]) -> "Shape":
        sample = [rows[index] for index in region.body[:LOOK_AHEAD]]
        sample = [row for row in sample if len(filled(row)) > 1] or sample or [region.header.names]
        used = {position for row in [region.header.names, *sample] for position in filled(row)}
        longest = max(len(cell_at(row, min(used))) for row in sample)
        size = median_high(len(filled(row)) for row in sample)
        return cls(figure_columns(sample), used, size, longest, sample)

    def fits(self, row: Row) -> bool:
        cells = filled(row)
        like = len(self.figures) > 2 * words_over(row, self.figures) or not self.figures
        usual_label = len(cell_at(row, min(self.used))) <= 2 * self.longest_label
        full_enough = len(cells) >= self.size or (usual_label and 2 * len(cells) >= self.size)
        return like and full_enough and set(cells) <= self.used

    def fits_but_for_one(self, row: Row) -> bool:
        """A full record with one odd value, led by an id or a date as the others are."""
        first = min(self.used)
        led_alike = first in self.figures and look(cell_at(row, first)) == "figure"
        return led_alike and set(filled(row)) == self.used and words_over(row, self.figures) == 1

    def fits_sparsely(self, row: Row) -> bool:
        """A record that has only its label and some figures. A remark has any figure, next to its label."""
        first, *rest = filled(row)
        if first != min(self.used) or row[first].rstrip().endswith(_COLONS):
            return False
        if not all(position in self.figures and look(row[position]) == "figure" for position in rest):
            return False
        lengths = {len(cell_at(other, first + 1)) for other in self.sample}
        is_count = cell_at(row, first + 1) == str(len(self.sample))
        return rest != [first + 1] or (
            min(lengths) <= len(row[rest[0]].strip()) <= max(lengths) and not is_count
        )

    def count_remarks(self, rows: Sequence[Row]) -> int:
        """How many of the last rows are a label and its value, such as who made the table and when."""
        first = min(self.used)
        theirs = {cell_at(row, first + 1) for row in self.sample if self.has_figure(row)}
        pairs = list(takewhile(lambda row: self._is_pair(row, theirs), reversed(rows)))
        values = {cell_at(row, first + 1) for row in pairs}
        is_dated = any(map(_YEAR.search, values)) and not any(map(_YEAR.search, theirs))
        is_misplaced = first + 1 in self.figures and self.size > 2
        is_plain = (
            is_dated
            or (first in self.figures and self.size > 2)
            or all(row[first].rstrip().endswith(_COLONS) for row in pairs)
            or (is_misplaced and (len(values) > 1 or any(" " in v and not v.islower() for v in values)))
        )
        return len(pairs) if is_plain and theirs and len(pairs) < len(rows) else 0

    def _is_pair(self, row: Row, values: set[str]) -> bool:
        first = min(self.used)
        if filled(row) != [first, first + 1] or look(row[first]) != "text":
            return False
        value = row[first + 1].strip()
        if look(value) == "figure":
            return is_period(value) and len(value) > 6 and not any(map(is_period, values))
        return look(value) == "text" and value not in values and not _QUANTITY.fullmatch(value)

    def has_figure(self, row: Row) -> bool:
        return not self.figures.isdisjoint(figure_columns([row]))

    def is_note(self, row: Row, set_apart: bool) -> bool:
        """Whether a row at the end is a remark, and not a record that has only its first value."""
        cells = filled(row)
        text = row[cells[0]].strip()
        if _NOTE_START.match(text) and len(cells) < min(3, self.size):
            return not self.has_figure(row)
        if len(cells) > 1 or len(self.used) == 1 or cells[0] != min(self.used) or look(text) != "text":
            return False
        wordy = len(text) > 2 * self.longest_label and len(text.split()) > 3
        unpadded = len(row) == 1 and (len(self.used) > 2 or " " in text)
        return set_apart or wordy or unpadded or cells[0] in self.figures


def find_regions(rows: Sequence[Row], header: int | None = None) -> list[Region]:
    """`header` is the first table's, if it is known: its row from 1, or 0 for none."""
    blocks = list(_blocks(rows, header or 0))
    regions = [] if header is None else [_stated(rows, header, blocks.pop(0) if blocks else [])]
    loose: list[int] = []
    for number, block in enumerate(blocks):
        if regions and _continues(regions[-1], block, rows, titled=bool(loose)):
            regions[-1].body += loose + block
            loose = []
            continue
        lead = count_preamble([rows[index] for index in block[: 4 * LOOK_AHEAD]])
        if all(len(filled(rows[index])) == 1 for index in block):
            lead = len(block)
        loose += block[:lead]
        if block[lead:]:
            later = (index for other in islice(blocks, number + 1, None) for index in other)
            regions.append(_start(block[lead:], list(islice(later, LOOK_AHEAD)), rows))
            regions[-1].above, loose = loose, []
    if not regions:  # a single column
        return [_single_column(loose, rows)] if loose else []
    regions[-1].below = loose
    for region in regions:
        _trim(region, rows)
    return _without_note_blocks(regions, rows)


def _stated(rows: Sequence[Row], header: int, block: list[int]) -> Region:
    above = [index for index in range(header - 1) if not is_blank(rows[index])]
    names = read_header(rows[header - 1 : header]).names if header else []
    return Region(max(0, header - 1), Header(names, min(1, header), certain=True), block, above)


def _blocks(rows: Sequence[Row], start: int) -> Iterator[list[int]]:
    block: list[int] = []
    for index, row in enumerate(islice(rows, start, None), start):
        blank = is_blank(row)
        if block and (blank or _is_title(index, rows) or _is_next_header(index, block, rows)):
            yield block
            block = []
        if not blank:
            block.append(index)
    if block:
        yield block


def _is_title(index: int, rows: Sequence[Row]) -> bool:
    """A lone cell over a header starts a table even without an empty row above it."""
    if any(rows[index][1:]) or index + 2 >= len(rows):
        return False
    header, first = rows[index + 1 : index + 3]
    return len(filled(header)) > 1 and not figure_columns([header]) and labels(header, [first])


def _is_next_header(index: int, block: list[int], rows: Sequence[Row]) -> bool:
    """Names over a table of another width start it, even right under the last figures of the one before."""
    row, above = rows[index], rows[index - 1]
    if len(row) - row.count("") == len(above) - above.count("") or len(block) < 3:
        return False
    if any(look(cell) == "figure" for cell in row[:1] if cell) or len(filled(row)) < 2:
        return False
    below = rows[index + 1 : index + 3]
    width = filled(row)[-1]
    if not below or any(filled(other)[-1:] != [width] for other in below[:1]) or not labels(row, below):
        return False
    before = [rows[other] for other in block[-LOOK_AHEAD:]]
    is_resized = width != max(filled(other)[-1] for other in before) and filled(row) == [*range(width + 1)]
    return (
        is_resized and bool(figure_columns([above])) and not labels(above, below) and len(filled(above)) > 1
    )


def _single_column(lines: list[int], rows: Sequence[Row]) -> Region:
    """Every line is a value, an empty cell too. Only above figures can titles be told from the header."""
    words = list(takewhile(lambda index: not figure_columns([rows[index]]), lines))
    lead = len(words) - 1 if 0 < len(words) <= min(MAX_NOTE_BLOCK_ROWS, len(lines) / 2) else 0
    if not figure_columns([rows[index] for index in lines[len(words) : LOOK_AHEAD]]):
        lead = 0
    region = _start(lines[lead:], [], rows)
    first = region.start + region.header.height
    region.body = [
        index for index in range(first, len(rows)) if rows[index] == [""] or not is_blank(rows[index])
    ]
    region.above = lines[:lead]
    return region


def _start(block: list[int], later: list[int], rows: Sequence[Row]) -> Region:
    own, below = ([rows[index] for index in part] for part in (block[:LOOK_AHEAD], later))
    header = read_header(own)
    if len(own) == 1 and figure_columns(own) and not labels(own[0], below):
        header = Header.missing()
    elif len(own) > 1 and not figure_columns(own[1:]) and figure_columns(below[:2]):
        whole = read_header(own + below)  # several rows of names, with an empty row under them
        header = whole if whole.height == len(own) and not labels(below[0], below[1:]) else header
    return Region(block[0], header, block[header.height :])


def _continues(region: Region, block: list[int], rows: Sequence[Row], *, titled: bool) -> bool:
    """Whether the empty row above a block was only a gap in the table."""
    sample = [rows[index] for index in block[:LOOK_AHEAD]]
    records = [row for row in sample if len(filled(row)) > 1]
    shape = Shape.of(region, rows)
    if not records:
        return not titled and not any(shape.is_note(row, set_apart=True) for row in sample)
    if _is_header_again(records[0], region):
        return not titled and records[0] is sample[0]
    if labels(records[0], records[1:]) and not (shape.figures and shape.fits(records[0])):
        return False
    if not region.body:
        return all(len(filled(row)) <= len(shape.used) + 1 for row in records)
    has_title = titled or records[0] is not sample[0]
    if has_title and shape.size > 1 and not shape.figures and not figure_columns(records[:1]):
        return False  # nothing but its title shows a new table of words
    if has_title and all(2 * len(row) <= len(shape.used) for row in records):
        return False  # a summary under the table
    if len(records) > 1 and max(map(len, records)) < min(map(len, [region.header.names, *shape.sample])):
        return any(map(shape.has_figure, records[:1])) and all(map(shape.fits_sparsely, records))
    fitting = sum(
        shape.fits(row) or (not has_title and (shape.fits_but_for_one(row) or shape.fits_sparsely(row)))
        for row in records
    )
    return 2 * fitting > len(records)


def _is_header_again(row: Row, region: Region) -> bool:
    names = region.header.names
    if not names or cell_at(row, 0) != names[0]:
        return False
    return len(filled(row)) > 1 and all(cell_at(row, p) == name for p, name in enumerate(names))


def _trim(region: Region, rows: Sequence[Row]) -> None:
    """Move the notes that directly follow the last row out of the table, and drop repeated headers."""
    body = [index for index in region.body if not _is_header_again(rows[index], region)]
    region.repeats, region.body = len(region.body) - len(body), body
    shape = Shape.of(region, rows)
    end = _before_notes(body, shape, rows)
    if remarks := shape.count_remarks([rows[index] for index in body[max(0, end - LOOK_AHEAD) : end]]):
        end = _before_notes(body[: end - remarks], shape, rows)
    region.body, region.below = body[:end], body[end:] + region.below


def _before_notes(body: list[int], shape: Shape, rows: Sequence[Row]) -> int:
    end = len(body)
    for position in range(len(body) - 1, 0, -1):
        row = rows[body[position]]
        if shape.is_note(row, set_apart=False):
            end = position
        elif len(filled(row)) > 1 or look(row[filled(row)[0]]) == "figure":
            break
    return end


def _is_slight(region: Region, rows: Sequence[Row], *, comes_first: bool) -> bool:
    header = region.header
    amounts = sum(look(cell_at(rows[index], 1)) == "figure" for index in region.body[:LOOK_AHEAD])
    if not header.height and amounts == len(region.body) >= MIN_KEY_FIGURES:
        return False
    pairs = len(filled(header.names)) < 3 and not header.certain and (comes_first or not region.above)
    return len(region.body) <= MAX_NOTE_BLOCK_ROWS and (pairs or not header.height or not region.body)


def _without_note_blocks(regions: list[Region], rows: Sequence[Row]) -> list[Region]:
    """A few label-and-value rows beside a real table describe it; they are not a table themselves."""
    largest = max(regions, key=lambda region: (region.header.certain, len(region.body)))
    tables: list[Region] = []
    loose: list[int] = []
    for region in regions:
        if region is not largest and _is_slight(region, rows, comes_first=region.start < largest.start):
            heading = range(region.start, region.start + region.header.height)
            loose += [*region.above, *heading, *region.body, *region.below]
        else:
            region.above, loose = loose + region.above, []
            tables.append(region)
    tables[-1].below += loose
    return tables
