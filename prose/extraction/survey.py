"""The attributes that a document gives for most of its records, as code alone can see them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from prose.extraction.candidates import Candidate, candidates, numbers
from prose.extraction.columns import UNIT_STEMS, Column, listed
from prose.extraction.cues import superseded
from prose.extraction.records import Part, Records
from prose.text import stems
from scouting.notation.measures import CURRENCIES, SCALES, UNITS
from scouting.notation.units import Unit

COVERAGE = 0.6
NEAR_CHARS = 50
TELLING = 3
"""The weight at which a word is about an attribute. It gains one for each value that it stands near."""
HEADING_WEIGHT = 2 * TELLING
DECISIVE = 10**6
"""The weight of an attribute's own unit and values."""

_ENUMERATION = re.compile(r"(\w+)[:\s(]+((?:[\w-]+, ){2,}[\w-]+,? (?:or|and) [\w-]+)")
_NOUNS = {"mass": "weight", "months": "duration", "time": "duration"} | dict.fromkeys(CURRENCIES, "amount")


@dataclass(frozen=True)
class Attribute:
    records: int
    description: str
    """In the words that `parse_columns` understands."""
    weights: Counter[str]
    """The stems by which a question could refer to it."""
    noun: str
    """What to call it if the question has no word for it."""
    suffix: str | None = None
    """The unit, to end the column's name. None for a category."""


def survey(records: Records) -> list[Attribute]:
    found = [*_enumerated(records), _shared_names(records)]
    found += [figure for part in records.major for figure in _figures(records, part)]
    return [attribute for attribute in found if attribute.records >= COVERAGE * len(records.all)]


def _enumerated(records: Records) -> Iterator[Attribute]:
    """Categories that the document lists before its records, as in "three fuels: wood, gas or coal"."""
    for part in records.major:
        for noun, items in _ENUMERATION.findall(part.lead):
            column = Column(noun, kind="choice", choices=tuple(listed(items)))
            count = sum(bool(candidates(record, record.clauses, column, "choice")) for record in records.all)
            weights = _weighted(f"{noun} {items}", DECISIVE)
            yield Attribute(count, f"one of: {' | '.join(column.choices)}", weights, noun.removesuffix("s"))


def _shared_names(records: Records) -> Attribute:
    """A category whose values are proper names, such as a maker or a town."""
    named = [
        dict.fromkeys(
            name.text for clause in record.clauses if clause.own for name in clause.names if name.sure
        )
        for record in records.all
    ]
    users = Counter(name for own in named for name in own)
    shared = [name for name, count in users.most_common() if 1 < count < COVERAGE * len(records.all)]
    count = sum(not own.keys().isdisjoint(shared) for own in named)
    return Attribute(
        count, f"such as {', '.join(shared[:3])}", _weighted(" ".join(shared), DECISIVE), "category"
    )


def _figures(records: Records, part: Part) -> Iterator[Attribute]:
    """One attribute for each dimension that a part's figures have."""
    series: dict[str, dict[str, Candidate]] = defaultdict(dict)
    for record in records.all:
        own = [found for c in record.clauses if c.part is part and c.own for found in numbers(c)]
        for found in own:
            if not superseded(found) and not found.passing:
                unit = found.unit or part.measure.unit
                series["year" if found.kind == "year" else unit.dimension if unit else ""][record.id] = found
    several = len(records.major) > 1
    where = f'; in the section "{part.heading}"' if several and part.heading else ""
    opening = _weighted(records.opening(part), TELLING) | _weighted(part.heading, HEADING_WEIGHT)
    if records.title != part.heading:
        opening -= _weighted(records.title, DECISIVE)  # the title's words are about every attribute
    for dimension, by_record in series.items():
        values = list(by_record.values())
        weights = Counter(stem for value in values for stem in stems(_near(value)) - UNIT_STEMS)
        weights += opening if several else Counter()
        if dimension == "year":
            yield Attribute(len(values), f"year{where}", weights + _weighted("year", TELLING), "", "year")
        elif dimension:
            unit, suffix = _unit(values, part)
            weights += Counter() if dimension in CURRENCIES else _weighted(unit.name, DECISIVE)
            noun = _NOUNS.get(dimension, "rate" if "/" in dimension else dimension)
            yield Attribute(len(values), suffix + where, weights, noun, re.sub(r"\W", "_", suffix))
        else:
            counted = Counter(value.counted for value in values)
            noun = max(filter(None, counted), key=counted.__getitem__, default="")
            count = counted[""] + counted[noun] * bool(noun)
            yield Attribute(count, f"number{where}", weights, noun if counted[noun] > 1 else "quantity", "")


def _weighted(text: str, weight: int) -> Counter[str]:
    return Counter(dict.fromkeys(stems(text), weight))


def _near(value: Candidate) -> str:
    return f"{value.before[-NEAR_CHARS:]} {value.after[:NEAR_CHARS]}"


def _unit(values: list[Candidate], part: Part) -> tuple[Unit, str]:
    """The unit to extract in, and its name with any scale."""
    units = Counter(value.unit or part.measure.unit or UNITS["ratio"] for value in values)
    unit = units.most_common(1)[0][0]
    if unit.dimension == "months":  # so that a year and a half is a whole number
        unit = min(units, key=lambda unit: unit.size)
    in_wan = sum(bool(v.quantity and v.quantity.scale in (SCALES["万"], SCALES["亿"])) for v in values)
    return unit, f"wan {unit.name}" if 2 * in_wan > len(values) else unit.name
