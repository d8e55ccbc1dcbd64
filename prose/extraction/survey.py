"""The attributes that a document gives for most of its records, as code alone can see them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from prose.extraction.candidates import Candidate, candidates, numbers
from prose.extraction.columns import Column, listed
from prose.extraction.cues import superseded
from prose.extraction.records import Part, Records
from prose.extraction.units import CURRENCIES, SCALES, UNITS
from prose.text import stems

COVERAGE = 0.6
RECURRING = 3
"""A word that stands beside an attribute in this many records is about it."""
_ENUMERATION = re.compile(r"(?:[\w-]+, ){2,}[\w-]+,? (?:or|and) [\w-]+")


@dataclass(frozen=True)
class Attribute:
    samples: list[Candidate]
    """One for each record that has it."""
    description: str
    """In the words that `parse_columns` understands."""
    context: str
    """What the document says of it in general."""
    suffix: str = ""
    """The unit, to end the column's name."""

    @property
    def cues(self) -> set[str]:
        """The words by which a question could refer to it."""
        beside = Counter(stem for sample in self.samples for stem in stems(sample.clause.masked))
        if not self.samples[0].quantity:
            return stems(" ".join([self.context, *(sample.text for sample in self.samples)]))
        recurring = {stem for stem, count in beside.items() if count >= RECURRING}
        return recurring | stems(f"{self.context} {'' if self.suffix in CURRENCIES else self.suffix}")


def survey(records: Records) -> list[Attribute]:
    found = [*_categories(records), *(figure for part in records.major for figure in _figures(records, part))]
    return [attribute for attribute in found if len(attribute.samples) >= COVERAGE * len(records.all)]


def _categories(records: Records) -> Iterator[Attribute]:
    """Values that records share: the items of a list that the document draws up, and recurring proper names."""
    taken: set[str] = set()
    for part in records.major:
        for enumeration in _ENUMERATION.finditer(part.lead):
            column = Column("", kind="choice", choices=tuple(listed(enumeration[0])))
            found = [candidates(record, record.clauses, column, "choice") for record in records.all]
            context = " ".join(part.lead[: enumeration.start()].split()[-3:])
            taken.update(column.choices)
            yield Attribute(
                [own[0] for own in found if own], f"one of: {' | '.join(column.choices)}", context
            )
    named = [
        [
            c
            for c in candidates(record, record.clauses, Column(""), "name")
            if c.kind == "name" and c.text not in taken
        ]
        for record in records.all
    ]
    users = Counter(text for own in named for text in dict.fromkeys(candidate.text for candidate in own))
    shared = [text for text, count in users.most_common() if 1 < count < COVERAGE * len(records.all)]
    samples = [first for own in named if (first := next((c for c in own if c.text in shared), None))]
    yield Attribute(samples, f"such as {', '.join(shared[:3])}", "")


def _figures(records: Records, part: Part) -> Iterator[Attribute]:
    """One attribute for each dimension that a part's figures have."""
    series: dict[str, dict[str, Candidate]] = defaultdict(dict)
    for record in records.all:
        for clause in record.clauses:
            for found in numbers(clause) if clause.part is part and clause.own else ():
                if found.quantity and not superseded(found):
                    unit = found.quantity.unit or part.measure.unit
                    series["year" if found.kind == "year" else unit.dimension if unit else ""][record.id] = (
                        found
                    )
    several = len(records.major) > 1
    where = f'; in the section "{part.heading}"' if several and part.heading else ""
    context = records.opening(part) if several else ""
    for dimension, by_record in series.items():
        samples = list(by_record.values())
        if dimension == "year":
            yield Attribute(samples, f"year{where}", context, "year")
        elif dimension:
            yield _measured(samples, part, where, context)
        else:
            noun = Counter(sample.counted for sample in samples if sample.counted).most_common(1)
            alike = [sample for sample in samples if not sample.counted or sample.counted == noun[0][0]]
            yield Attribute(alike, f"number{where}", context)


def _measured(samples: list[Candidate], part: Part, where: str, context: str) -> Attribute:
    written = [sample.quantity for sample in samples if sample.quantity]
    unit = Counter(q.unit or part.measure.unit or UNITS["ratio"] for q in written).most_common(1)[0][0]
    if unit.dimension == "months":  # so that terms of a year and a half stay whole numbers
        unit = min((q.unit for q in written if q.unit), key=lambda unit: unit.size, default=unit)
    in_wan = 2 * sum(quantity.scale in (SCALES["万"], SCALES["亿"]) for quantity in written) > len(written)
    suffix = f"wan_{unit.name}" if in_wan else unit.name
    return Attribute(samples, f"{suffix.replace('_', ' ')}{where}", context, suffix)
