"""What a column's values look like and where the document gives them, from the text or from a few probes."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.cell import ask_cell
from prose.extraction.columns import Column, Kind
from prose.extraction.records import Part, Record, Records
from prose.reader import Reader
from prose.text import stems
from scouting.notation.units import Unit

PROBES = 5
SETTLING_VOTES = 2
"""The lead that settles a vote among probes."""
SETTLING_FACTOR = 2
"""The lead that lets a part's score settle it with no probe."""
DOUBT = 0.2
"""Every part starts with this share of the records, so that a stray word settles nothing."""


@dataclass(frozen=True)
class Guide:
    kind: Kind
    home: Part | None = None
    """None if the value may stand anywhere."""
    unit: Unit | None = None
    """What the probes' figures were in."""


def find_guide(reader: Reader, records: Records, column: Column) -> Guide:
    kind = column.kind or _kind_of_examples(records, column)
    if kind in ("alias", "choice", "name"):
        return Guide(kind)
    if not kind:
        return _probe(reader, records, column, None) or Guide("words")
    scores = Counter({part: _score(records, part, column, kind) for part in records.major})
    (best, high), (_, second) = [*scores.most_common(2), (None, 0), (None, 0)][:2]
    if not high and not column.measure.unit:  # "area" or "rate" can name a text too
        return _probe(reader, records, column, None) or Guide(kind)
    if len(records.major) < 2 or high > SETTLING_FACTOR * second:
        return Guide(kind, best)
    probed = _probe(reader, records, column, kind)
    return Guide(kind, probed.home, probed.unit) if probed else Guide(kind, best)


def _kind_of_examples(records: Records, column: Column) -> Kind | None:
    kinds = Counter(
        candidate.kind
        for record in (records.all if column.examples else ())
        for candidate in candidates(record, record.clauses, column, "name")
        if candidate.text in column.examples
    )
    return kinds.most_common(1)[0][0] if kinds else None


def _score(records: Records, part: Part, column: Column, kind: Kind) -> float:
    """How strongly a part's heading, words and units point to the column, in records that speak for it."""
    if part.heading and f'"{part.heading}"' in column.description:
        return math.inf
    everyone, cues = len(records.all), column.cues
    score = everyone * (DOUBT + len(cues & stems(records.opening(part))) / 2)
    covered = 0
    for record in records.all:
        found = candidates(record, [clause for clause in record.clauses if clause.part is part], column, kind)
        found = [candidate for candidate in found if candidate.kind == kind]
        covered += bool(found)
        score += 2 * any(kind != "number" or (column.measure.unit and candidate.unit) for candidate in found)
        score += any(cues & stems(candidate.clause.text) for candidate in found)
    return score * covered / everyone


def _probe(reader: Reader, records: Records, column: Column, kind: Kind | None) -> Guide | None:
    """Ask about the records with the plainest text, until one kind of value from one part is well ahead."""

    def plainness(record: Record) -> tuple[int, int]:
        parts = {clause.part for clause in record.clauses}.intersection(records.major)
        return -len(parts), sum(len(clause.text) for clause in record.clauses)

    votes: Counter[tuple[Kind, Part]] = Counter()
    picks = []
    for record in sorted(records.all, key=plainness)[:PROBES]:
        found = candidates(record, [clause for clause in record.clauses if clause.own], column, kind)
        if chosen := ask_cell(reader, record, column, found, optional=False):
            picks.append(_widened(chosen, found))
            votes[picks[-1].kind, chosen.clause.part] += 1
        first, second = [*sorted(votes.values(), reverse=True), 0, 0][:2]
        if first - second >= SETTLING_VOTES:
            break
    if not votes:
        return None
    winner = votes.most_common(1)[0][0]
    units = [pick.unit for pick in picks if (pick.kind, pick.clause.part) == winner]
    return Guide(*winner, units[0] if len({unit and unit.dimension for unit in units}) == 1 else None)


def _widened(chosen: Candidate, found: Sequence[Candidate]) -> Candidate:
    """Words that overlap a date, a figure or a name stand for it."""
    overlapping = [
        other
        for other in found
        if other.clause is chosen.clause
        and other.kind != "words"
        and other.start < chosen.start + len(chosen.text)
        and chosen.start < other.start + len(other.text)
    ]
    return (
        max(overlapping, key=lambda other: len(other.text))
        if chosen.kind == "words" and overlapping
        else chosen
    )
