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

from harness.data.loaders.limits import Unreadable, check_size
from harness.data.loaders.sources import FORMATS, TEXT_SUFFIXES, is_delimited
from prose.reading.encoding import SAMPLE_BYTES, guess_encoding

TEXT_FORMATS = ("delimited", "json")
_BLOCK_BYTES = 2**20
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
        if not (encoding := guess_encoding(self._first_block_beyond_ascii())):
            raise Unreadable("it is not text; check that its extension is the right one")
        return encoding

    @property
    def notes(self) -> list[str]:
        note = f"not UTF-8; read as {self.encoding} (if letters look wrong, save it as UTF-8)"
        return [] if self.encoding.startswith("utf") else [note]

    def _first_block_beyond_ascii(self) -> bytes:
        """What tells encodings apart, which can come late in a file."""
        size = 0
        with self.open_bytes() as file:
            while block := file.read(_BLOCK_BYTES):
                if not block.isascii() or (b"\0" in block[:4] and not size):
                    return block + file.read(SAMPLE_BYTES)
                check_size(size := size + len(block))
        return b""
