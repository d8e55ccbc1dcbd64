"""A saved result as the one string that a task's guidelines ask for."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal

from runs.answer import Answer, Cell
from runs.equivalence import is_empty

NOT_APPLICABLE = "Not Applicable"
COUNTS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
PLACES = rf"\b(?:(\d{{1,2}}|{'|'.join(COUNTS)})[ -]decimal|nearest (?:whole|integer))"
ROUNDING = re.compile(
    rf"(?i)(?:[\w ]*(?:answer|result) )?(?:round(?:ed| it)? )?to (?:the )?{PLACES}\w*(?: \w+)?"
)
"""A clause that does nothing but say how to round the answer."""
YES_OR_NO = r"\byes\W+(?:or\W+)?no\b"
DEMAND = re.compile(
    rf"(?i)(?:answer|reply|respond)(?: must be)?(?: just| only| either| with)*\W+{YES_OR_NO}\W*"
)
POLAR = re.compile(r"(?i)(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)\b")
OPEN = re.compile(r"(?i)(?:\w+ )?(?:how|what)\b|(?:which|who|when|where)\b.*\?")
EXACT = Context(prec=500, rounding=ROUND_HALF_UP)


def render(answer: Answer, guidelines: str, question: str = "") -> str:
    if is_empty(answer):
        return "" if re.search(r"(?i)empty string", guidelines) else NOT_APPLICABLE
    places = _places(guidelines, question)
    yes_no = answer.rows in ([[0]], [[1]]) and _wants_yes_or_no(guidelines, question)
    rows = [[_text(cell, places, yes_no) for cell in row if cell is not None] for row in answer.rows]
    pair = re.search(r"[}>](: ?)[{<]|\[\w+(: ?)\w+", guidelines)  # {name}:{fee}, or [name: fee, ...]
    within = pair[pair.lastindex or 0] if pair else ", " if len(rows) == 1 else ": "
    text = ", ".join(within.join(row) for row in rows if row)
    return f"[{text}]" if pair and pair[2] else text


def _clauses(text: str, ends: str) -> list[str]:
    return [clause.strip() for clause in re.findall(rf"[^{ends}?]+\??", text) if clause.strip()]


def _places(guidelines: str, question: str) -> int | None:
    """The most decimals that are asked for, since a digit that is rounded away cannot be had back."""
    closing = "".join(_clauses(question, ".,;()")[-1:]).rstrip("?")
    found = re.findall(
        PLACES, guidelines.lower() + (f" {closing.lower()}" if ROUNDING.fullmatch(closing) else "")
    )
    return max((COUNTS.index(n) if n in COUNTS else int(n or 0) for n in found), default=None)


def _wants_yes_or_no(guidelines: str, question: str) -> bool:
    """SQLite's true is 1, and so is a count. Where it is not plain which is meant, the number stays."""
    clauses = _clauses(question, ".,;:")
    if not re.search(YES_OR_NO, guidelines.lower()) or any(map(OPEN.match, clauses)):
        return False
    opening = "".join(_clauses(guidelines, ".")[:1])
    return bool(DEMAND.fullmatch(opening)) or any(map(POLAR.match, clauses))


def _text(cell: Cell, places: int | None, yes_no: bool) -> str:
    if isinstance(cell, bool) or yes_no:
        return "yes" if cell else "no"
    if not isinstance(cell, float) or not math.isfinite(cell):  # a whole number may be an id
        return str(cell)
    number = Decimal(repr(cell))
    number = number.normalize(EXACT) if places is None else EXACT.quantize(number, EXACT.scaleb(1, -places))
    return f"{number if number else abs(number):f}"
