"""What a column's values look like and where the document gives them, from the text or from a few probes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.cell import ask_cell
from prose.extraction.columns import FIGURES, PLACE, Column, Kind
from prose.extraction.records import MINOR_SHARE, Part, Record, Records
from prose.reader import Reader
from scouting.notation.units import Unit

PROBES = 5
SETTLING_VOTES = 2
"""The lead that settles a vote among probes."""


@dataclass(frozen=True)
class Guide:
    kind: Kind
    home: Part | None = None
    """None if the value may stand anywhere."""
    unit: Unit | None = None
    """What the probes' figures were in."""
    bare: bool = False
    """They had no unit."""


def find_guide(reader: Reader, records: Records, column: Column) -> Guide:
    if column.kind and (place := PLACE.search(column.description)) and int(place[1]) <= len(records.major):
        bare = column.kind == "number" and not column.measure.unit
        return Guide(column.kind, records.major[int(place[1]) - 1], bare=bare)
    if column.kind == "choice":
        return Guide("choice", _only_home(records, column))
    if (
        column.kind in FIGURES
        and (column.measure.unit or column.kind != "number")
        and (home := _only_home(records, column))
    ):
        return Guide(column.kind, home)
    kind = "name" if column.kind == "alias" else column.kind
    # "area" or "rate" can name a text too
    probed = _probe(reader, records, column, kind) or (
        kind and not column.measure.unit and _probe(reader, records, column, None)
    )
    return probed or Guide(kind or "words")


def _only_home(records: Records, column: Column) -> Part | None:
    """The one part in which many records have a value of the column's kind and unit."""
    counts = Counter(
        part
        for record in records.all
        for part in {
            found.clause.part
            for found in candidates(record, record.clauses, column, column.kind)
            if found.kind == column.kind and (_has_unit(found, column) or not column.measure.unit)
        }
    )
    homes = [part for part in records.major if counts[part] > MINOR_SHARE * len(records.all)]
    return homes[0] if len(homes) == 1 else None


def _has_unit(found: Candidate, column: Column) -> bool:
    """Its own, or that which its part declares."""
    quantity = found.completed(column.measure.unit)
    return bool(quantity and quantity.unit and (found.unit or found.clause.part.measure.unit))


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
    unit = units[0] if len({unit and unit.dimension for unit in units}) == 1 else None
    return Guide(*winner, unit, bare=not (any(units) or column.measure.unit))


def _widened(chosen: Candidate, found: Sequence[Candidate]) -> Candidate:
    """Words that overlap a date, a figure or a name stand for it."""
    overlapping = [
        other
        for other in found
        if other.clause is chosen.clause and other.kind != "words" and other.overlaps(chosen)
    ]
    return (
        max(overlapping, key=lambda other: len(other.text))
        if chosen.kind == "words" and overlapping
        else chosen
    )
