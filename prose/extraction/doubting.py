"""Each cell against the rest of its column, and each gap against the text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from prose.extraction.candidates import Candidate
from prose.extraction.columns import Column, Measure
from prose.extraction.cues import withheld
from prose.extraction.records import Record
from scouting.notation.units import Unit

LEAST_CELLS = 6
RARE = 0.25
"""A unit that fewer of a column's figures have is that of something else."""
LARGEST_STEP = 10
"""A figure that is this many times the next largest, or the next smallest this many times it, is doubted."""

Picks = Sequence[Candidate | None]


def usual_unit(column: Column, picks: Picks) -> Unit | None:
    units = Counter(
        pick.unit or (pick.clause.part.measure.unit if column.like_money else None)
        for pick in picks
        if pick and pick.kind == "number"
    )
    unit = next((unit for unit, _ in units.most_common() if unit), None)
    return unit if units.total() - units[None] >= RARE * units.total() else None


def misfit(pick: Candidate, measure: Measure) -> bool:
    """Whether its unit is not of the column's kind, as a duration is not among head counts."""
    unit = pick.unit if pick.kind == "number" else None
    return bool(unit and unit.dimension != (measure.unit and measure.unit.dimension))


def doubts(
    records: Sequence[Record], column: Column, measure: Measure, picks: Picks
) -> Iterator[tuple[str, str]]:
    """Each doubted record's id, with the cause. A gap is not doubted if the text says that it is one."""
    homes = Counter(pick.clause.part for pick in picks if pick)
    home = max(homes, key=homes.__getitem__, default=None)
    values = [(pick, pick.value(measure)) for pick in picks if pick and not misfit(pick, measure)]
    sizes = sorted(v for pick, v in values if pick.kind == "number" and not isinstance(v, str) and v > 0)
    odd = set()
    if len(sizes) >= LEAST_CELLS:
        odd = {sizes[0]} if sizes[1] > LARGEST_STEP * sizes[0] else set()
        odd |= {sizes[-1]} if sizes[-1] > LARGEST_STEP * sizes[-2] else set()
    for record, pick in zip(records, picks, strict=True):
        own = [clause for clause in record.clauses if clause.part is home]
        if pick is None:
            if not withheld(own):
                yield record.id, "was not found"
        elif misfit(pick, measure):
            yield record.id, "is in a unit of another kind"
        elif pick.kind == "date" and not pick.plain:
            yield record.id, "leaves its year or its month open"
        elif pick.value(measure) in odd:
            yield record.id, "is far from the others"
