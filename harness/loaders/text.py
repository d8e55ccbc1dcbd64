"""Opening a text file, which may be compressed, in whatever encoding it has."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import pyarrow as pa

from harness.loaders.limits import Unreadable, check_size
from harness.loaders.sources import FORMATS, TEXT_SUFFIXES, is_delimited

# Windows-1250 is left out: in a file with few accents it wins over Windows-1252, and España becomes Espańa.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"),
]
MIN_CONFIDENCE = 0.05
TEXT_FORMATS = ("delimited", "json")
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
    name: str
    open_bytes: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: Path, name: str) -> "TextFile":
        decompress = _DECOMPRESSORS.get(path.suffix.lower())
        return cls(name, lambda: decompress(path) if decompress else path.open("rb"))

    @classmethod
    def within(cls, archive: ZipFile, member: ZipInfo, name: str) -> "TextFile":
        suffix = Path(name).suffix.lower()
        try:
            opened = archive.open(member)
        except (RuntimeError, NotImplementedError) as error:
            raise Unreadable("it needs a password or another unzipper; unpack it first") from error
        if not (is_delimited(opened) and suffix in TEXT_SUFFIXES) and FORMATS.get(suffix) not in TEXT_FORMATS:
            raise Unreadable("only CSV and JSON files are read from an archive; unpack it first")
        return cls(name, lambda: archive.open(member))

    def open(self) -> IO[str]:
        return io.TextIOWrapper(self.open_bytes(), self.encoding, newline="")

    @cached_property
    def encoding(self) -> str:
        if not (sample := self._first_block_beyond_ascii()):
            return "utf-8"
        from chardet import detect

        guess = detect(sample, include_encodings=ENCODINGS, compat_names=False)
        if not guess["encoding"]:
            raise Unreadable("it is not text; check that its extension is the right one")
        # A few accents or signs fit every one-byte encoding, and the Western one is by far the likeliest.
        unsure = guess["encoding"] == "cp1251" and guess["confidence"] < MIN_CONFIDENCE
        return "cp1252" if unsure else guess["encoding"]

    @property
    def notes(self) -> list[str]:
        return [] if self.encoding.startswith("utf") else [f"not UTF-8; read as {self.encoding}"]

    def _first_block_beyond_ascii(self) -> bytes:
        """The lines that tell encodings apart, which can come late in a file."""
        size = 0
        with self.open_bytes() as file:
            while block := file.read(_BLOCK_BYTES):
                if b"\0" in block[:4] and not size:  # UTF-16 or UTF-32
                    return block[:_SAMPLE_BYTES]
                if not block.isascii():
                    lines = (block + file.read(_SAMPLE_BYTES)).splitlines(keepends=True)
                    return b"".join(line for line in lines if not line.isascii())[:_SAMPLE_BYTES]
                check_size(size := size + len(block))
        return b""
