"""Reading CSV and its relatives, a block at a time.

The start and the end, and any block that is not a plain rectangle, become rows for the layout to judge.
The others can only be more of the table above them, so Arrow parses them straight into columns.
"""

from collections.abc import Iterator
from functools import reduce
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from harness.data.loaders.dialects import SNIFFED_CHARACTERS, Dialect, declared_delimiter, sniff
from harness.data.loaders.grids import Grid, tables_in
from harness.data.loaders.limits import Unreadable, check_columns, check_record, check_size
from harness.data.loaders.tables import Opened, Row, Spool, Table
from harness.data.loaders.wording import examples
from scouting.notes import Note

BLOCK_CHARACTERS = 2**21
EDGE_CHARACTERS = 2**17
MAX_LAYOUT_CHARACTERS = 16 * 2**20
_END = "\uffff"
"""A non-character, added as a last line: if it does not come back as a row, a quote was still open."""


def read_delimited(opened: Opened) -> list[Table]:
    file = opened.text
    with file.open() as stream:
        dialect = sniff(stream.read(2 * SNIFFED_CHARACTERS).replace("\0", ""), opened.options.separator)
    with file.open() as stream:
        grid = _read_grid(stream, dialect, opened.spool)
    if grid.rows and declared_delimiter("".join(grid.rows[0]) + dialect.delimiter):
        grid.rows[0] = []
    tables = tables_in(grid, opened.stem, file.name, opened.spool, opened.options)
    for table in tables:
        table.notes += file.notes + _runaway_quotes(grid.rows, dialect.delimiter, len(table.columns))
        table.delimiter = dialect.delimiter
    return tables


def _rows(dialect: Dialect, block: str) -> list[Row] | None:
    """None if the block ends inside a quoted cell."""
    rows = dialect.split(block + _END)
    return rows[:-1] if rows[-1] == [_END] else None


def _columns(dialect: Dialect, block: str, width: int) -> list[pa.Array] | None:
    """None unless the block is a rectangle with no empty row."""
    if not (dialect.is_plain and width):
        return None
    names = [str(position) for position in range(width)]
    data = (block + dialect.delimiter * (width - 1) + _END).encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                escape_char=dialect.escape or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.chunk(0)[:-1] for column in table.columns]
    empty = reduce(pc.and_, (column.is_null() for column in columns))
    return columns if table[-1][-1].as_py() == _END and not pc.any(empty).as_py() else None


def _read_grid(stream: IO[str], dialect: Dialect, spool: Spool) -> Grid:
    grid = Grid([])
    block, header, laid_out = "", "", 0
    for more, is_inner in _blocks(stream):
        block += more
        header = header or block.partition("\n")[0] + "\n"
        inner = is_inner and bool(grid.rows)
        if inner and f"\n{header}" not in block and (columns := _columns(dialect, block, len(grid.rows[-1]))):
            grid.add_bulk(spool.batch(columns))
        elif (rows := _rows(dialect, block)) is None:
            check_record(len(block))
            continue
        elif inner and laid_out > MAX_LAYOUT_CHARACTERS:
            for batch in spool.batches([row for row in rows if any(row) and row != grid.rows[0]]):
                grid.add_bulk(batch)
        else:
            check_columns(max(map(len, rows), default=0))
            grid.rows += rows
            laid_out += len(block)
        block = ""
    if block:
        start = examples([dialect.split(block)[-1][-1]])
        raise Unreadable(f"the quote before {start} is never closed; close or remove it")
    return grid


def _blocks(stream: IO[str]) -> Iterator[tuple[str, bool]]:
    """Whole lines, and whether they are an inner block. The first and the last block are small."""
    held, size = "", 0
    while more := stream.read(BLOCK_CHARACTERS if size else 2 * EDGE_CHARACTERS):
        held += more.replace("\0", "")  # the padding of fixed-width exports
        end = max(0, len(held) - EDGE_CHARACTERS)
        if cut := held.rfind("\n", 0, end) + 1 or held.rfind("\r", 0, end) + 1:
            yield held[:cut], size > 0
            held = held[cut:]
        check_record(len(held))
        check_size(size := size + len(more))
    yield held if held.endswith(("\n", "\r")) or not held else held + "\n", False


def _runaway_quotes(rows: list[Row], delimiter: str, width: int) -> list[Note]:
    """A stray quote swallows the rows up to the next one, and leaves a cell that looks like them."""
    for cell in (cell for row in rows for cell in row if "\n" in cell):
        if cell.count(delimiter) >= max(2, width - 1) and delimiter + " " not in cell:
            return [
                Note(
                    "guess", "a cell spans lines that look like rows; is a quote misplaced?", examples([cell])
                )
            ]
    return []
