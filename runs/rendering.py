"""A saved result as the one string that a task's guidelines ask for."""

import math
import re
from collections.abc import Sequence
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
NAMED = re.compile(r"@(\w+)\[(.*?)\]")
"""DABench's form of an answer."""
EXACT = Context(prec=500, rounding=ROUND_HALF_UP)


def render(answer: Answer, guidelines: str, question: str = "") -> str:
    if is_empty(answer):
        return "" if re.search(r"(?i)empty string", guidelines) else NOT_APPLICABLE
    places = _places(guidelines, question)
    if names := list(dict.fromkeys(name for name, _ in NAMED.findall(guidelines))):
        named = {
            name: _listed(cells, _places_of(name, guidelines, places))
            for name, cells in _by_name(answer, names).items()
        }
        return " ".join(f"@{name}[{text}]" for name, text in named.items())
    yes_no = answer.rows in ([[0]], [[1]]) and _wants_yes_or_no(guidelines, question)
    rows = [[_text(cell, places, yes_no) for cell in row if cell is not None] for row in answer.rows]
    pair = re.search(r"[}>](: ?)[{<]|\[\w+(: ?)\w+", guidelines)  # {name}:{fee}, or [name: fee, ...]
    within = pair[pair.lastindex or 0] if pair else ", " if len(rows) == 1 else ": "
    text = ", ".join(within.join(row) for row in rows if row)
    return f"[{text}]" if pair and pair[2] else text


def _places_of(name: str, guidelines: str, otherwise: int | None) -> int | None:
    """By the clause that speaks of this name, or of what stands in its brackets."""
    marks = {name, dict(NAMED.findall(guidelines))[name]} - {""}
    for clause in re.split(r"\.\s|\n|(?=@)|\bwhere\b|\band\b", guidelines)[::-1]:
        is_about = any(re.search(rf"(?<!\w){re.escape(mark)}(?!\w)", clause) for mark in marks)
        if is_about and (places := _places(clause, "")) is not None:
            return places
    return otherwise


def _listed(cells: Sequence[Cell], places: int | None) -> str:
    known = [cell for cell in cells if cell is not None]
    return ", ".join(str(cell) if isinstance(cell, bool) else _text(cell, places, False) for cell in known)


def _by_name(answer: Answer, names: list[str]) -> dict[str, Sequence[Cell]]:
    """From the columns or the rows of those names, or else in order."""
    columns = dict(zip(answer.columns, zip(*answer.rows, strict=True), strict=True))
    for found in (columns, {str(row[0]): row[1:] for row in answer.rows if row[1:]}):
        if found.keys() >= {*names}:
            return {name: found[name] for name in names}
    cells = [cell for row in answer.rows for cell in row]
    in_order = columns.values() if len(columns) == len(names) else [cells] if len(names) == 1 else zip(cells)
    return dict(zip(names, in_order, strict=False))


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
