"""Walking through JSON that may not fit in memory, decoding one record at a time."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from pydantic_core import from_json

from harness.data.loaders.limits import MAX_NESTING, Unreadable, check_nesting, check_record, check_size

BLOCK_CHARACTERS = 2**20
_MARGIN = 64
"""A value or an error this near the end of what has been read may come of cutting a number or a word."""
_SPACE = re.compile(r"\s*")
_BOUNDARIES = ("},\n", "},\r", "},{", "}, {")
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonStream:
    def __init__(self, file: IO[str]) -> None:
        self.file = file
        self.text = ""
        self.at = 0
        self.lines_before = 0
        self.size = 0
        self.guessed = 0

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - _MARGIN
                if not (cut and self._read_more()):
                    raise self._invalid(error.msg.removesuffix(" starting at"), error.pos) from error
            except RecursionError:
                check_nesting(MAX_NESTING + 1)
            else:
                if end < len(self.text) - _MARGIN or not self._read_more():
                    self.at = end
                    return value

    def values(self) -> Iterator[Any]:
        """Each value up to the end of the file, as in JSON lines."""
        while self.peek():
            yield from self._many_lines() or [self.value()]

    def items(self) -> Iterator[Any]:
        """Each item of the array that starts here."""
        for _ in self._entries("[", "]"):
            yield from self._many_objects() or [self.value()]

    def keys(self) -> Iterator[str]:
        """Each key of the object that starts here. The caller reads its value before asking for the next."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self._invalid("Expecting a name in double quotes", self.at)
            key = self.value()
            self._expect(":")
            yield key

    def expect_end(self) -> None:
        if self.peek():
            raise self._invalid("Extra data", self.at)

    def _many_objects(self) -> list[Any]:
        """Decode all the whole objects read so far in one call, which is several times faster.

        The last "}," is a guess at where one ends. A wrong guess is not valid JSON, and gives nothing.
        """
        return self._many(_BOUNDARIES, lambda text: from_json(f"[{text}]", cache_strings="keys"))

    def _many_lines(self) -> list[Any]:
        return self._many(("}\n", "}\r"), lambda text: list(map(from_json, text.split("\n"))))

    def _many(self, boundaries: tuple[str, ...], decode: Callable[[str], list[Any]]) -> list[Any]:
        if self.guessed == self.size:
            return []
        self.guessed = self.size
        end = max(self.text.rfind(boundary, self.at) for boundary in boundaries) + 1
        try:
            objects = decode(self.text[self.at : end])
        except (ValueError, TypeError):
            return []
        self.at = max(self.at, end)
        return objects

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self.at += 1

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(f"Expecting {character!r}" if self.peek() else "It ends too early", self.at)
        self.at += 1

    def _read_more(self) -> bool:
        pending = len(self.text) - self.at
        check_record(pending)
        if not (more := self.file.read(max(BLOCK_CHARACTERS, pending))):
            return False
        self.size += len(more)
        check_size(self.size)
        self.lines_before += self.text.count("\n", 0, self.at)
        self.text, self.at = self.text[self.at :] + more, 0
        return True

    def _invalid(self, problem: str, position: int) -> Unreadable:
        line = self.lines_before + self.text.count("\n", 0, position) + 1
        return Unreadable(f"line {line} is not valid JSON ({problem}); correct it or export the file again")
