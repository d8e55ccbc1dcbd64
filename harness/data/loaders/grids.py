"""From a grid of text, be it a CSV file, a sheet or a table drawn in a document, to untyped tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise

from harness.data.dataset import FileOptions
from harness.data.loaders.cells import cell_at, figure_columns, filled, is_blank
from harness.data.loaders.headers import LOOK_AHEAD
from harness.data.loaders.layout import Region, find_regions
from harness.data.loaders.limits import Unreadable
from harness.data.loaders.sources import split_name
from harness.data.loaders.tables import Batch, Row, Spool, Table
from harness.data.loaders.totals import split_totals
from harness.data.loaders.wording import counted, line
from prose.document import Document
from scouting.notes import Note

MAX_NOTE_LINES = 12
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
    header = options.header and _row_at(grid, options.header)
    tables = []
    for part in [grid] if grid.bulk else map(Grid, _side_by_side(grid.rows)):
        regions = find_regions(part.rows, header)
        starts = [region.start for region in regions[1:]]
        for number, region in enumerate(regions):
            bulk = [(at, batch) for at, batch in part.bulk if bisect_right(starts, at - 1) == number]
            tables.append(_table(region, Grid(part.rows, bulk), name, source, spool))
    tables.sort(key=lambda table: not any(column.name for column in table.columns))
    for number, table in enumerate(tables[1:], 2):
        table.name = f"{name}_{number}"
    for table in tables:
        table.options = options
    return tables


def _row_at(grid: Grid, wanted: int) -> int:
    """Which row, from 1, is on that line."""
    heights = (1 + sum(cell.count("\n") for cell in row) for row in grid.rows)
    for index, (number, row) in enumerate(
        zip(grid.numbers or accumulate(heights, initial=1), grid.rows, strict=False), 1
    ):
        if number == wanted and not is_blank(row):
            return index
    raise Unreadable(f"dataset.toml gives row {wanted} as its header, but no row starts there; correct it")


def drawn_tables(document: Document, spool: Spool) -> Iterator[Table]:
    for number, drawn in enumerate(document.tables, 1):
        rows = [row for row in drawn.rows if not is_blank(row)]
        end, totals = split_totals(rows)
        name = f"{split_name(document.name)[0]}_table_{number}"
        table = Table.of(name, f"{document.name}, {drawn.place}", drawn.header, [*spool.batches(rows[:end])])
        table.notes = [*([f"title: {line([drawn.caption])}"] if drawn.caption else []), *drawn.notes, *totals]
        yield table


def _table(region: Region, grid: Grid, name: str, source: str, spool: Spool) -> Table:
    body = [grid.rows[index] for index in region.body]
    end, totals = split_totals(body)
    batches: list[Batch] = []
    done = 0
    for at, batch in grid.bulk:
        cut = bisect_left(region.body, at)
        batches += [*spool.batches(body[done:cut]), batch]
        done = cut
    table = Table.of(name, source, region.header.names, [*batches, *spool.batches(body[done:end])])
    table.notes = [
        *totals,
        *_uneven(body[:end], region.header.names),
        *_quoted("above the table", [grid.rows[index] for index in region.above]),
        *region.header.notes,
        *(
            [f"the header is repeated in {counted(region.repeats, 'row')}, left out"]
            if region.repeats
            else []
        ),
        *_quoted("below the table", [grid.rows[index] for index in region.below]),
    ]
    return table


def _quoted(place: str, rows: Sequence[Row]) -> list[Note]:
    notes = [Note("quoted", place, line(row)) for row in rows[:MAX_NOTE_LINES]]
    rest = len(rows) - MAX_NOTE_LINES
    return [*notes, Note("quoted", place, f"{counted(rest, 'more line')}, not loaded")] if rest > 0 else notes


def _uneven(body: Sequence[Row], header: Row) -> list[str]:
    """Rows with more or fewer cells than the header, whose values may sit under the wrong names."""
    named = max(filled(header), default=-1) + 1
    long = [row for row in body if header and not is_blank(row[len(header) :])]
    short = [row for row in body if len(row) < named]
    return [
        f"{counted(len(rows), 'row')} with {amount} cells than the header; check them: {line(rows[0])}"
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
