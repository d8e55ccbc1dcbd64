"""Opening a text file, which may be compressed, in whatever encoding it has."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from harness.data.dataset import FileOptions
from harness.data.loaders.limits import Unreadable, check_size
from prose.reading.text import encoding_of
from scouting.notes import Note

_BLOCK_BYTES = 2**20
_SAMPLE_BYTES = 100_000
_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
}


@dataclass
class TextFile:
    path: Path
    name: str
    options: FileOptions

    def open(self) -> IO[str]:
        return io.TextIOWrapper(self.open_bytes(), self.encoding, newline="")

    def open_bytes(self) -> IO[bytes]:
        decompress = _DECOMPRESSORS.get(self.path.suffix.lower())
        return decompress(self.path) if decompress else self.path.open("rb")

    @cached_property
    def encoding(self) -> str:
        if not (encoding := self.options.encoding or encoding_of(self._sample())):
            raise Unreadable("it is not text; check that its extension is the right one")
        return "utf-8-sig" if codecs.lookup(encoding).name in ("utf-8", "ascii") else encoding

    @property
    def notes(self) -> list[Note]:
        remedy = f"if letters look wrong, {self.options.remedy('encoding', value='NAME')}"
        is_guess = not (self.options.encoding or self.encoding.startswith("utf"))
        return [Note("converted", f"not UTF-8; read as {self.encoding}", remedy)] * is_guess

    def _sample(self) -> bytes:
        """What tells encodings apart can come late in a large file."""
        size = 0
        with self.open_bytes() as file:
            while (block := file.read(_BLOCK_BYTES)).isascii() and block and (size or b"\0" not in block[:4]):
                check_size(size := size + len(block))
            start = re.search(rb"[\x80-\xff]", block) if b"\0" not in block[:4] else None
            return (block + file.read(_SAMPLE_BYTES))[
                max(0, block.rfind(b"\n", 0, start.start())) if start else 0 :
            ]
