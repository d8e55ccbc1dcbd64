"""Pieces of the notes that say what was converted or set aside."""

from collections.abc import Iterable
from itertools import islice

MAX_NOTE_CHARACTERS = 400
MAX_EXAMPLES = 3
MAX_EXAMPLE_CHARACTERS = 40


def shorten(text: str, limit: int = MAX_NOTE_CHARACTERS) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def examples(values: Iterable[str]) -> str:
    return ", ".join(repr(shorten(value, MAX_EXAMPLE_CHARACTERS)) for value in islice(values, MAX_EXAMPLES))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def line(row: Iterable[str]) -> str:
    return shorten(" | ".join(cell for cell in row if cell.strip()))
