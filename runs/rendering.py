"""A saved result as the one string that a task's guidelines ask for."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal

from runs.answer import Answer, Cell
from runs.equivalence import is_empty

NOT_APPLICABLE = "Not Applicable"
COUNTS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
PLACES = re.compile(rf"(?i)\b(\d{{1,2}}|{'|'.join(COUNTS)})[ -]decimal")
WHOLE = re.compile(r"(?i)nearest (whole|integer)")
EXACT = Context(prec=500, rounding=ROUND_HALF_UP)


def render(answer: Answer, guidelines: str, question: str = "") -> str:
    if is_empty(answer):
        return "" if re.search(r"(?i)empty string", guidelines) else NOT_APPLICABLE
    places = next((n for n in map(_places, (guidelines, question)) if n is not None), None)
    yes_no = bool(re.search(r"(?i)\byes\W+(or\W+)?no\b", guidelines))
    rows = [[_text(cell, places, yes_no) for cell in row if cell is not None] for row in answer.rows]
    pair = re.search(r"[}>](: ?)[{<]|\[\w+(: ?)\w+", guidelines)  # {name}:{fee}, or [name: fee, ...]
    within = pair[pair.lastindex or 0] if pair else ", " if len(rows) == 1 else ": "
    text = ", ".join(within.join(row) for row in rows if row)
    return f"[{text}]" if pair and pair[2] else text


def _places(text: str) -> int | None:
    if found := PLACES.search(text):
        return int(found[1]) if found[1].isdecimal() else COUNTS.index(found[1].lower())
    return 0 if WHOLE.search(text) else None


def _text(cell: Cell, places: int | None, yes_no: bool) -> str:
    if isinstance(cell, bool) or (yes_no and cell in (0, 1)):
        return "yes" if cell else "no"
    if not isinstance(cell, float) or not math.isfinite(cell):  # a whole number may be an id
        return str(cell)
    number = Decimal(repr(cell))
    number = number.normalize(EXACT) if places is None else EXACT.quantize(number, EXACT.scaleb(1, -places))
    return f"{number if number else abs(number):f}"
