"""Reading Parquet in batches of bounded size. A few bytes of it can stand for gigabytes of values."""

from collections.abc import Iterable, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import FileMetaData, ParquetFile

from harness.data.loaders.computing import MEGABYTE
from harness.data.loaders.limits import Unreadable
from harness.data.loaders.tables import BATCH_ROWS

BATCH_BYTES = 16 * MEGABYTE
VALUE_BYTES = 8
"""What any value takes once it is loaded."""


def unpack(file: IO[bytes], room: int) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """The file is refused as soon as its values are seen to take more than `room` bytes."""
    parquet = ParquetFile(file)
    metadata = parquet.metadata
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    _check(sum(max(c.num_values * VALUE_BYTES, c.total_uncompressed_size) for c in chunks), room)

    def batches() -> Iterator[pa.RecordBatch]:
        size = 0
        for number in range(len(groups)):
            row = _largest_row(file, metadata, number)
            _check(row, room)
            for batch in parquet.iter_batches(max(1, min(BATCH_ROWS, BATCH_BYTES // row)), [number]):
                _check(size := size + sum(map(_size, batch.columns)), room)
                yield batch

    return parquet.schema_arrow, _joined(batches())


def _check(size: int, room: int) -> None:
    if size > room:
        raise Unreadable(
            f"it unpacks to more than {room // MEGABYTE:,} MB, far beyond its own size;"
            " export only the rows that you need"
        )


def _largest_row(file: IO[bytes], metadata: FileMetaData, number: int) -> int:
    """The bytes of a row of this group whose every text is the longest in its dictionary."""
    group = metadata.row_group(number)
    size = 0
    for position in range(group.num_columns):
        chunk = group.column(position)
        longest = max(VALUE_BYTES, metadata.schema.column(position).length)
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
            path = [chunk.path_in_schema]
            coded = ParquetFile(file, metadata=metadata, read_dictionary=path)
            for batch in coded.iter_batches(BATCH_ROWS, [number], path, use_threads=False):
                if found := [length for array in batch.columns for length in _longest(array)]:
                    longest += max(found)  # the first batch with a value brings the whole dictionary
                    break
        size += max(longest * chunk.num_values, chunk.total_uncompressed_size)
    return max(1, size // max(1, group.num_rows))


def _longest(array: pa.Array) -> list[int]:
    """The longest entry of each dictionary of texts in an array, at any depth."""
    if pa.types.is_dictionary(array.type):
        texts = array.dictionary
        return [pc.max(pc.binary_length(texts)).as_py()] if len(texts) and _is_text(texts.type) else []
    if pa.types.is_struct(array.type):
        return [length for field in array.flatten() for length in _longest(field)]
    return _longest(array.values) if pa.types.is_nested(array.type) else []


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _size(array: pa.Array) -> int:
    """With its dictionaries spelt out."""
    if pa.types.is_dictionary(array.type) and _is_text(array.dictionary.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_size, array.flatten()))
    return _size(array.values) if pa.types.is_nested(array.type) else int(array.nbytes)


def _joined(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """One long text makes every batch of its group small, and small batches are slow to load."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        waiting.append(batch)
        rows, size = rows + len(batch), size + sum(map(_size, batch.columns))
        if rows >= BATCH_ROWS or size >= BATCH_BYTES:
            yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()
            waiting, rows, size = [], 0, 0
    if waiting:
        yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()
