"""Data and model text, made fit for a terminal."""

import re

from tabulate import tabulate

from runs.answer import Answer, Cell
from runs.wording import count, shorten

CELL_LIMIT = 1000

# All that could move the cursor, retitle the window or reverse the text; tabs and line feeds stay.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that data cannot drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def printable_json(text: str) -> bytes:
    """The same JSON value in UTF-8, with the control characters that JSON allows raw escaped too."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def table(answer: Answer, limit: int) -> str:
    """The first `limit` rows with their exact values, and how many more there are."""
    rows = answer.rows[:limit]
    text = tabulate(
        [list(map(_cell, row)) for row in rows],
        list(map(_cell, answer.columns)),
        disable_numparse=True,
        colalign=[_alignment(column) for column in zip(*rows, strict=True)],
    )
    more = len(answer.rows) - len(rows)
    return f"{text}\n… {count(more, 'more row')}" if more else text


def _cell(cell: Cell) -> str:
    return "NULL" if cell is None else printable(shorten(str(cell), CELL_LIMIT))


def _alignment(column: tuple[Cell, ...]) -> str:
    return "left" if any(isinstance(cell, str) for cell in column) else "right"
