"""What the text offers for a cell, and the value each offer would give."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, combinations, pairwise

from prose.extraction.columns import Column, Kind, Measure
from prose.extraction.cutting import MASK
from prose.extraction.days import Day
from prose.extraction.records import Clause, Record
from prose.text import STOP_WORDS, whole
from scouting.notation.measures import UNITS
from scouting.notation.quantities import Quantity, quantities
from scouting.notation.units import Unit
from scouting.notation.words import HAN, segments

SPAN_WORDS = 5
SPAN_CHARACTERS = 10

_COUNTED = re.compile(
    r" (people|staff|children|men|women|[a-z]{2,}[^\Wsu]s)\b|[余多]?([人名个家位条辆台笔件次份项])"
)
_WHEN = re.compile(r"\b(in|since|until|from|by) $", re.I)
_SMALL_WORD = re.compile(r"one|two|three|[零两一二三四五六七八九十]", re.I)
_PHRASE = re.compile(rf"(?:[^,;:.!?()\"“”{MASK}{HAN}\u3000-\u303f\uff00-\uffef]|[.,](?=\w))+")
_HAN_PHRASE = re.compile(rf"[{HAN}]+")
_LINKING = re.compile(r"( [a-z]{1,4}){1,2} ")


@dataclass(frozen=True)
class Candidate:
    text: str
    """As written, except that a choice is spelt as its column spells it. `plain` replaces it in the table."""
    kind: Kind
    clause: Clause
    start: int
    quantity: Quantity | None = None
    plain: str = ""

    @property
    def before(self) -> str:
        return self.clause.text[: self.start]

    @property
    def after(self) -> str:
        return self.clause.text[self.start + len(self.text) :]

    @property
    def unit(self) -> Unit | None:
        return self.quantity.unit if self.quantity else None

    @property
    def quoted(self) -> bool:
        return any(name.quoted and name.text == self.text for name in self.clause.names)

    @property
    def counted(self) -> str:
        """The "goats" of "40 goats"."""
        match = _COUNTED.match(self.after) if self.quantity and not self.quantity.unit else None
        return match[1] or match[2] if match and match[1] not in STOP_WORDS else ""

    @property
    def passing(self) -> bool:
        """Whether it is a small number word, which prose is full of: "one of the two"."""
        return bool(self.quantity and not self.quantity.unit and _SMALL_WORD.fullmatch(self.text))

    def overlaps(self, other: "Candidate") -> bool:
        return self.start < other.start + len(other.text) and other.start < self.start + len(self.text)

    def value(self, measure: Measure) -> str | Fraction:
        """A number is converted to `measure`."""
        if not self.quantity:
            return self.plain or self.text
        quantity = self.completed(measure.unit)
        if self.kind == "year" or not (quantity and (quantity.unit or quantity.scale > 1)):
            return self.quantity.value
        sizes = quantity.unit.size / measure.unit.size if quantity.unit and measure.unit else 1
        return quantity.value * sizes / measure.scale

    def completed(self, wanted: Unit | None) -> Quantity | None:
        """A bare number, with the unit and scale that its part declares if those suit the wanted unit."""
        bare, declared = self.quantity, self.clause.part.measure
        if not bare or bare.unit or self.counted or not wanted:
            return bare
        if declared != Measure() and (declared.unit or wanted).dimension == wanted.dimension:
            scale = declared.scale if bare.scale == 1 else 1
            return replace(bare, value=bare.value * scale, scale=bare.scale * scale, unit=declared.unit)
        if wanted.dimension == "share":
            return replace(
                bare, unit=UNITS["ratio" if "." in bare.text and abs(bare.value) <= 1 else "percent"]
            )
        return bare


def candidates(
    record: Record, clauses: Iterable[Clause], column: Column, kind: Kind | None
) -> list[Candidate]:
    """Everything of one kind in the clauses, in the text's order. With no kind, everything."""
    found = [each for clause in clauses for each in _of_kind(record, clause, column, kind)]
    if column.is_other and record.alias and kind != "alias":
        own = [
            name
            for name in candidates(record, {c.clause for c in found}, column, "alias")
            if name.text in record.alias
        ]
        return [c for c in found if not any(name.clause is c.clause and name.overlaps(c) for name in own)]
    return found


def numbers(clause: Clause) -> list[Candidate]:
    titles = [range(n.start, n.end) for n in clause.names if n.quoted or " " in n.text]
    found: list[Candidate] = []
    for quantity in quantities(clause.masked):
        if any(quantity.start in title for title in titles):
            continue
        if quantity.like_a_year or not clause.is_dated(quantity.start):
            number = Candidate(quantity.text, "number", clause, quantity.start, quantity)
            year = quantity.like_a_year and (not number.counted or _WHEN.search(number.before))
            found.append(replace(number, kind="year") if year else number)
    # In "not five years but three", the last number borrows its unit.
    if len(found) > 1 and (last := found[-1]).kind == found[-2].kind == "number" and len(last.after) <= 1:
        bare, earlier = last.quantity, found[-2].quantity
        if bare and earlier and not bare.unit and bare.scale == earlier.scale and bare.text.isalpha():
            found[-1] = replace(last, quantity=replace(bare, unit=earlier.unit))
    return found


def fits(candidate: Candidate, column: Column) -> bool:
    """Whether a number could be in the column's unit."""
    wanted, unit = column.measure.unit, candidate.unit
    return not wanted or (unit.dimension == wanted.dimension if unit else not candidate.counted)


def _of_kind(record: Record, clause: Clause, column: Column, kind: Kind | None) -> Iterator[Candidate]:
    if kind == "year":
        yield from (replace(c, kind=kind) for c in numbers(clause) if c.quantity and c.quantity.like_a_year)
        iso = (day for day in clause.days if day.text[:4].isdigit())
        yield from (Candidate(day.text[:4], kind, clause, day.start, _year(day)) for day in iso)
    if kind in ("number", None):
        undated = (number for number in numbers(clause) if not (kind and clause.is_dated(number.start)))
        yield from (found for number in undated if fits(found := _weighed(number, column), column))
    if kind in ("date", None):
        yield from (Candidate(day.text, "date", clause, day.start, plain=day.iso) for day in clause.days)
    if kind in ("alias", "name", None):
        for name in clause.names:
            yield Candidate(name.text, "alias" if name.text == record.alias else "name", clause, name.start)
        for one, other in pairwise(clause.names):  # "Low Water at Skerne" may be one name
            if not (one.quoted or other.quoted) and _LINKING.fullmatch(clause.text[one.end : other.start]):
                yield Candidate(clause.text[one.start : other.end], "name", clause, one.start)
    if kind == "choice":
        for choice in column.choices:
            for match in re.finditer(
                whole(choice).replace("(?![A-Za-z0-9])", r"(?=s?\b)"), clause.masked, re.I
            ):
                yield Candidate(choice, kind, clause, match.start())
    if kind in ("words", None):
        yield from (
            Candidate(clause.text[start:end], "words", clause, start) for start, end in _spans(clause.masked)
        )


def _weighed(number: Candidate, column: Column) -> Candidate:
    """Pounds are money, unless a weight is wanted."""
    weight = column.measure.unit and column.measure.unit.dimension == "mass"
    if weight and number.quantity and number.text.endswith(("pound", "pounds")):
        return replace(number, quantity=replace(number.quantity, unit=UNITS["lb"]))
    return number


def _year(day: Day) -> Quantity:
    return Quantity(day.text[:4], day.start, Fraction(day.text[:4]), 1, None)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """The short runs of words that neither start nor end with a function word."""
    for phrase in _PHRASE.finditer(text):
        words = list(re.compile(r"\S+").finditer(text, *phrase.span()))
        for at, first in enumerate(words):
            for last in words[at : at + SPAN_WORDS]:
                if not {first[0].lower(), last[0].lower()} & STOP_WORDS and re.search(
                    "[A-Za-z]", first[0] + last[0]
                ):
                    yield first.start(), last.end()
    for phrase in _HAN_PHRASE.finditer(text):
        cut = segments(phrase[0])
        breaks = list(accumulate((len(word) for word, _ in cut), initial=phrase.start()))
        for first_at, last_at in combinations(range(len(breaks)), 2):
            if 2 <= breaks[last_at] - breaks[first_at] <= SPAN_CHARACTERS and cut[last_at - 1][1]:
                yield breaks[first_at], breaks[last_at]
