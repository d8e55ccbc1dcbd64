"""From a grid of text, be it a CSV file, a sheet or a table drawn in a document, to untyped tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby, islice, pairwise

from harness.data.dataset import FileOptions
from harness.data.loaders.bodies import Body, is_in_doubt, read_body, read_long_body
from harness.data.loaders.cells import are_labels, cell_at, figure_columns, filled, is_blank, look
from harness.data.loaders.headers import LOOK_AHEAD
from harness.data.loaders.layout import Region, find_regions
from harness.data.loaders.limits import Unreadable
from harness.data.loaders.sources import split_name
from harness.data.loaders.tables import Batch, Row, Spool, Table
from harness.data.loaders.wording import counted, line
from prose.document import Document, DrawnTable
from scouting.notes import Note

MAX_NOTE_LINES = 12
MAX_LAID_OUT_CELLS = 2_000_000
NO_OPTIONS = FileOptions()


@dataclass
class Grid:
    rows: list[Row]
    bulk: list[tuple[int, Batch]] = field(default_factory=list)
    """Long regular stretches that were never made into rows, each with the index of the row after it."""
    numbers: list[int] = field(default_factory=list)
    """Each row's number in its sheet, from 1. Without them the rows are the lines of a file."""

    def add_bulk(self, batch: Batch) -> None:
        self.bulk.append((len(self.rows), batch))


def tables_in(
    grid: Grid, name: str, source: str, spool: Spool, options: FileOptions = NO_OPTIONS
) -> list[Table]:
    """Each table of a grid, and after it the table of its totals if it has any."""
    header = options.header and _row_at(grid, options.header)
    found = []
    for part in [grid] if grid.bulk else map(Grid, _side_by_side(grid.rows)):
        regions = find_regions(part.rows, header)
        starts = [region.start for region in regions[1:]]
        for number, region in enumerate(regions):
            bulk = [(at, batch) for at, batch in part.bulk if bisect_right(starts, at - 1) == number]
            found.append((region, Grid(part.rows, bulk, grid.numbers)))
    found.sort(key=lambda one: not any(one[0].header.names))
    tables = []
    for number, (region, part) in enumerate(found, 1):
        body, batches = _body(region, part, spool, options)
        own = _tables(body, batches, f"{name}_{number}" if number > 1 else name, source, spool, options)
        own[0].notes += _surroundings(region, part, body, options)
        tables += own
    return tables


def _numbers(grid: Grid) -> Iterable[int]:
    heights = (1 + sum(cell.count("\n") for cell in row) for row in grid.rows)
    return grid.numbers or accumulate(heights, initial=1)


def _row_at(grid: Grid, wanted: int) -> int:
    """Which row, from 1, is on that line."""
    for index, (number, row) in enumerate(zip(_numbers(grid), grid.rows, strict=False), 1):
        if number == wanted and not is_blank(row):
            return index
    raise Unreadable(f"dataset.toml gives row {wanted} as its header, but no row starts there; correct it")


def drawn_tables(document: Document, spool: Spool, options: FileOptions = NO_OPTIONS) -> Iterator[Table]:
    for number, drawn in enumerate(document.tables, 1):
        body = read_body(drawn.header, [row for row in _amounts_once(drawn) if not is_blank(row)], options)
        batches = [*spool.batches([body.rows[index] for index in body.records])]
        name = f"{split_name(document.name)[0]}_table_{number}"
        tables = _tables(body, batches, name, f"{document.name}, {drawn.place}", spool, options)
        tables[0].notes[:0] = [
            *_quoted("title", [[drawn.caption]] if drawn.caption else []),
            *_quoted("note", [[n] for n in drawn.notes]),
        ]
        yield from tables


def _amounts_once(drawn: DrawnTable) -> list[Row]:
    """A label that is merged over several places belongs to each. An amount is there only once."""
    rows = [list(row) for row in drawn.rows]
    for position in {position for _, position in drawn.copies}:
        copies = {row for row, at in drawn.copies if at == position}
        own = [cell_at(row, position) for number, row in enumerate(rows) if number not in copies]
        if not are_labels([cell for cell in own if look(cell) == "figure"], is_first=not position):
            for row in (row for row in copies if look(rows[row][position]) == "figure"):
                rows[row][position] = ""
    return rows


def _body(region: Region, grid: Grid, spool: Spool, options: FileOptions) -> tuple[Body, list[Batch]]:
    """The long stretches are made into rows only if the rows round them show a layout."""
    names, rows = region.header.names, [grid.rows[index] for index in region.body]
    bulk = [(bisect_left(region.body, at), batch) for at, batch in grid.bulk]
    body = read_body(names, rows, options, whole=not bulk)
    if bulk and (body.totals or body.is_outlined):
        if sum(batch.rows * len(batch.chunks) for _, batch in bulk) > MAX_LAID_OUT_CELLS:
            body = read_long_body(names, rows, body)
        else:
            while bulk:
                at, batch = bulk.pop()
                columns = (chunk().to_pylist() for chunk in batch.chunks)
                rows[at:at] = ([cell or "" for cell in row] for row in zip(*columns, strict=True))
            body = read_body(names, rows, options)
    records = [body.rows[index] for index in body.records]
    batches: list[Batch] = []
    done = 0
    for at, batch in bulk:
        cut = bisect_left(body.records, at)
        batches += [*spool.batches(records[done:cut]), batch]
        done = cut
    return body, [*batches, *spool.batches(records[done:])]


def _tables(
    body: Body, batches: list[Batch], name: str, source: str, spool: Spool, options: FileOptions
) -> list[Table]:
    table = Table.of(name, source, body.names, batches)
    table.options, table.notes = options, [*body.notes]
    if not body.totals:
        return [table]
    rows = [body.rows[index] for index in sorted(body.totals)]
    totals = Table.of(f"{name}_totals", source, body.names, [*spool.batches(rows)])
    totals.aside, totals.options = True, replace(options, decimal=body.point)
    totals.notes = [Note("remark", f"totals of the rows of {name}, never to be added to them")]
    undo = f"; if wrongly, {options.remedy('totals', value=False)}" if is_in_doubt(body) else ""
    moved = f"{counted(len(rows), 'row')} of totals set aside in {totals.name}"
    table.notes.insert(0, Note("set-aside", moved, line(rows[-1]) + undo))
    return [table, totals]


def _surroundings(region: Region, grid: Grid, body: Body, options: FileOptions) -> Iterator[Note]:
    if not body.is_outlined:
        yield from _uneven([body.rows[index] for index in body.records], region.header.names)
    yield from _quoted("above the table", [grid.rows[index] for index in region.above])
    yield from region.header.notes
    if not region.header.height and options.header is None:
        remedy = options.remedy("header", value=next(islice(_numbers(grid), region.start, None)))
        yield Note("remark", "no header row was found, so the columns are numbered", f"if wrongly, {remedy}")
    if region.repeats:
        yield Note("set-aside", "the header is repeated", f"{counted(region.repeats, 'row')} left out")
    yield from _quoted("below the table", [grid.rows[index] for index in region.below])


def _quoted(place: str, rows: Sequence[Row]) -> list[Note]:
    notes = [Note("quoted", place, line(row)) for row in rows[:MAX_NOTE_LINES]]
    rest = len(rows) - MAX_NOTE_LINES
    return [*notes, Note("quoted", place, f"{counted(rest, 'more line')}, not loaded")] if rest > 0 else notes


def _uneven(body: Sequence[Row], header: Row) -> list[Note]:
    """Rows with more or fewer cells than the header, whose values may sit under the wrong names."""
    named = max(filled(header), default=-1) + 1
    long = [row for row in body if header and not is_blank(row[len(header) :])]
    short = [row for row in body if len(row) < named]
    return [
        Note("remark", f"{counted(len(rows), 'row')} with {amount} cells than the header", line(rows[0]))
        for amount, rows in (("more", long), ("fewer", short))
        if rows
    ]


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Cut a sheet at each empty column that parts two tables, and not two groups of one table's columns."""
    width = max(map(len, rows), default=0)
    runs = groupby(range(width), lambda position: any(cell_at(row, position) for row in rows))
    spans = [span for used, positions in runs if used and len(span := list(positions)) > 1]
    cuts = [right[0] for left, right in pairwise(spans) if _stands_alone(rows, left, right)]
    if not cuts:
        return [rows]
    return [[row[start:end] for row in rows] for start, end in pairwise([0, *cuts, width])]


def _stands_alone(rows: list[Row], left: list[int], right: list[int]) -> bool:
    """A table of its own has a length of its own, or its own column of labels."""
    ours, theirs = (
        {i: part for i, row in enumerate(rows) if len(filled(part := row[span[0] : span[-1] + 1])) > 1}
        for span in (left, right)
    )
    if len(ours) < 2 or len(theirs) < 2:
        return False
    figures = figure_columns(list(theirs.values())[1:LOOK_AHEAD])
    return max(ours) != max(theirs) or (bool(figures) and 0 not in figures)
