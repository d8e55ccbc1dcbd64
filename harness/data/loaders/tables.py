"""A table between its reader and the database. Each column is a list of chunks that can be read again."""

import os
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from threading import Lock
from typing import IO

import pyarrow as pa

from harness.data.catalog import Kind
from harness.data.dataset import FileOptions
from harness.data.loaders.arrays import strings
from harness.data.loaders.limits import check_columns
from harness.data.loaders.sources import Source, split_name
from harness.data.loaders.text import TextFile
from scouting.notes import Note

MEMORY_BYTES = 128 * 2**20
BATCH_ROWS = 20_000
PARALLEL_ROWS = 100_000
THREADS = 4

Row = list[str]
Chunk = Callable[[], pa.Array]


def run_all(jobs: Sequence[Callable[[], object]], rows: int) -> None:
    """Arrow and SQLite work outside the interpreter's lock, so threads pay once there are many rows."""
    if rows < PARALLEL_ROWS:
        for job in jobs:
            job()
    else:
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(lambda job: job(), jobs))


class Spool:
    """Keeps arrays in memory up to a budget, and in a private temporary file after that."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.room = MEMORY_BYTES
        self.lock = Lock()

    def keep(self, array: pa.Array) -> Chunk:
        with self.lock:
            self.room -= array.get_total_buffer_size()
            if self.room >= 0:
                return lambda: array
            offset = self.file.seek(0, os.SEEK_END)
            pickle.dump(array, self.file, pickle.HIGHEST_PROTOCOL)
        return lambda: self._read(offset)

    def batch(self, arrays: Sequence[pa.Array]) -> "Batch":
        check_columns(len(arrays))
        return Batch(len(arrays[0]) if arrays else 0, [self.keep(array) for array in arrays])

    def batches(self, rows: Sequence[Row]) -> Iterator["Batch"]:
        """Rows of any widths, with empty cells as nulls."""
        for start in range(0, len(rows), BATCH_ROWS):
            columns = zip_longest(*rows[start : start + BATCH_ROWS])
            yield self.batch([strings([cell or None for cell in column]) for column in columns])

    def _read(self, offset: int) -> pa.Array:
        with self.lock:
            self.file.seek(offset)
            return pickle.load(self.file)


@dataclass(frozen=True)
class Opened:
    """What a format's reader is given."""

    source: Source
    options: FileOptions
    spool: Spool
    warnings: list[str]
    scratch: Path
    """A folder that lasts until the reader returns."""

    @property
    def stem(self) -> str:
        return split_name(self.source.name)[0]

    @property
    def text(self) -> TextFile:
        return TextFile(self.source.path, self.source.name, self.options)


@dataclass(frozen=True)
class Batch:
    """Some rows of a table. It may lack the last columns."""

    rows: int
    chunks: list[Chunk]

    def chunk(self, position: int) -> Chunk:
        if position < len(self.chunks):
            return self.chunks[position]
        return lambda: pa.nulls(self.rows, pa.string())


@dataclass
class Column:
    name: str
    chunks: list[Chunk]
    type: str | None = None
    """The SQLite type. None until it is inferred, unless the file declares one."""
    notes: list[Note] = field(default_factory=list)
    quoted: bool = False
    """The file marks every value as text, as JSON can."""
    is_key: bool = False
    """It is a key in a database, so its text stays text."""
    kind: Kind = "text"
    unit: str = ""
    written: list[Chunk] = field(default_factory=list)
    """The source's text, once some value is spelt otherwise."""
    words: list[str] = field(default_factory=list)
    """The values that are unlike the rest, and so null."""
    misfits: int = 0
    """How many figures did not fit the reading that suited most."""
    inferred: bool = False
    """Its numbers were read from plain text, so it may become text again to match a key."""

    def respell(self, chunks: list[Chunk]) -> None:
        self.written, self.chunks = self.written or self.chunks, chunks

    def arrays(self) -> Iterator[pa.Array]:
        return (chunk() for chunk in self.chunks)


@dataclass(frozen=True)
class ForeignKey:
    columns: list[str]
    table: str
    others: list[str]
    """Empty for the other table's primary key."""


@dataclass
class Keys:
    primary: list[str] = field(default_factory=list)
    unique: list[list[str]] = field(default_factory=list)
    foreign: list[ForeignKey] = field(default_factory=list)

    def follow(self, renamed: Mapping[str, str]) -> None:
        """Point at the new names of the tables in the same file, given by their lower-case old ones."""
        self.foreign = [replace(key, table=renamed.get(key.table.lower(), key.table)) for key in self.foreign]


@dataclass
class Table:
    name: str
    source: str
    columns: list[Column]
    rows: int
    notes: list[Note] = field(default_factory=list)
    keys: Keys = field(default_factory=Keys)
    delimiter: str = ""
    """Of a delimited file. Any but a comma leaves room for decimal commas."""
    options: FileOptions = field(default_factory=FileOptions)
    """What dataset.toml states about its file."""
    aside: bool = False
    """It holds the totals of the table before it."""

    @classmethod
    def of(cls, name: str, source: str, header: Sequence[str], batches: Sequence[Batch]) -> "Table":
        width = max([len(header), *(len(batch.chunks) for batch in batches)])
        check_columns(width)
        names = [*header, *[""] * (width - len(header))]
        columns = [Column(name, [batch.chunk(i) for batch in batches]) for i, name in enumerate(names)]
        return cls(name, source, columns, sum(batch.rows for batch in batches))
