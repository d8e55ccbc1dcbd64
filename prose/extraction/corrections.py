"""Values that the text puts in the place of earlier ones.

An addendum rarely names the attribute in a column's words. It is taken to mean that earlier figure of the
record which has its unit and is nearest in size.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from prose.extraction.candidates import Candidate, candidates, numbers
from prose.extraction.columns import FIGURES, Column
from prose.extraction.cues import (
    correcting,
    final,
    lead_up,
    mistaken,
    prefer,
    provisional,
    refers_back,
    superseded,
    wants_provisional,
)
from prose.extraction.records import Part, Record, Records
from scouting.notation.quantities import Quantity

LARGEST_CORRECTION = 12
"""A later figure that differs by a larger factor is about something else."""
YEARS_A_FACTOR = 10

_CORRECTION = re.compile(
    r"\b(correct|revis|recount|amend|updat|adjust|restat|error|errat|mistak|wrong|instead|supersed|replac"
    r"|reduced|raised|increased|lowered|should (be|read)|in fact|actual)"
    r"|更正|修正|调整|有误|为准|实为|应为|勘误",
    re.I,
)
_STATED = re.compile(r"(\b(to|is|was|were|be|at|read) |[为是至到])$")


def outright(record: Record, chosen: Candidate, column: Column, rivals: bool) -> Candidate:
    """The last value that the text plainly puts in the place of `chosen`, or else `chosen`.

    With `rivals`, other attributes have like values, so the correction must show that it means this one.
    """
    alike = [found for found in _like(record, chosen, column) if _comparable(found, chosen)]
    at = next((at for at, found in enumerate(alike) if _same_spot(found, chosen)), None)
    if at is None or wants_provisional(column):
        return chosen
    beside = [new for new in alike if new.clause.passage is chosen.clause.passage and not superseded(new)]
    latest = beside[0] if mistaken(chosen) and len(beside) == 1 and not rivals else chosen
    for old, new in pairwise(alike[at:]):
        follows = (
            old.value(column.measure) == chosen.value(column.measure)
            and new.clause.passage is old.clause.passage
        )
        disowned = follows and provisional(old) and not superseded(new)
        meant = disowned or (follows and refers_back(new)) or column.named_in(f"{lead_up(new)} {new.counted}")
        first_in_clause = latest is chosen or new.clause is not latest.clause
        if first_in_clause and ((correcting(new) and (meant or not rivals)) or (disowned and final(new))):
            latest = new
    return chosen if latest.value(column.measure) == chosen.value(column.measure) else latest


def rivalled(records: Records, column: Column) -> bool:
    """Whether most records have several values that would suit the column."""
    if column.kind not in (*FIGURES, "choice"):
        return True
    offers = (candidates(record, record.clauses, column, column.kind) for record in records.all)
    if column.measure.unit:
        offers = (prefer(found, lambda candidate: candidate.unit) for found in offers)
    counts = [sum(c.kind == column.kind and not c.passing and not superseded(c) for c in o) for o in offers]
    return 2 * sum(count > 1 for count in counts) > len(counts)


def _like(record: Record, chosen: Candidate, column: Column) -> list[Candidate]:
    found = candidates(record, record.clauses, column, "name" if chosen.kind == "words" else chosen.kind)
    return [candidate for candidate in found if not candidate.passing]


def _comparable(one: Candidate, other: Candidate) -> bool:
    if one.quantity and other.quantity:
        return one.kind == other.kind and (one.unit and one.unit.dimension) == (
            other.unit and other.unit.dimension
        )
    return True


def corrected(
    record: Record, chosen: Candidate, column: Column, major: Sequence[Part], *, unsaid: bool = False
) -> Candidate:
    """An addendum's likely correction of `chosen`, or else `chosen`. It borrows a unit that it leaves out.

    With `unsaid`, the addendum need not speak of a correction.
    """
    if not chosen.quantity or wants_provisional(column):
        return chosen
    latest = chosen
    for pairs in _corrections(record, major, unsaid):
        if itself := [new for _, new in pairs if _same_spot(new, chosen)]:
            return itself[0]
        offered = {new: _factor(new, old) for old, new in pairs if _same_spot(old, chosen)}
        changed = [new for new, factor in offered.items() if factor > 1]
        standing = prefer(prefer(changed, lambda new: not superseded(new)), final)
        latest = min(standing, key=offered.__getitem__, default=latest)
    return latest


def _corrections(
    record: Record, major: Sequence[Part], unsaid: bool
) -> Iterator[list[tuple[Candidate, Candidate]]]:
    """For each addendum that speaks of a correction, pairs of an earlier figure and its replacement."""
    later = [clause for clause in record.clauses if clause.part not in major]
    earlier = [old for clause in record.clauses if later and clause.part in major for old in numbers(clause)]
    earlier = prefer(earlier, lambda old: not superseded(old))
    for passage, group in groupby(later, key=lambda clause: clause.passage):
        if not earlier or not (unsaid or _CORRECTION.search(f"{passage.section} {passage.text}")):
            continue
        clauses = list(group)
        named = (
            at
            for at, clause in enumerate(clauses)
            if record.called.get(id(passage), record.id) in clause.text
        )
        figures = [new for clause in clauses[next(named, 0) :] for new in numbers(clause) if not new.passing]
        # One that repeats an earlier figure says which it means.
        meant = [
            old
            for old in earlier
            if any(_factor(read, old) == 1 for new in figures for read in _readings(new, old))
        ]
        rivals = meant if len(meant) == 1 and len(figures) == 2 else earlier
        nearest = [
            min(
                ((old, read) for old in rivals for read in _readings(new, old)),
                key=lambda pair: _factor(*pair),
            )
            for new in figures
        ]
        yield [(old, new) for old, new in nearest if _factor(new, old) <= LARGEST_CORRECTION]


def _same_spot(one: Candidate, other: Candidate) -> bool:
    """The same figure in the same sentence, whichever cut of the sentence each was found in."""
    return (one.clause.sentence, one.text) == (other.clause.sentence, other.text)


def _quantity(figure: Candidate) -> Quantity:
    quantity = figure.completed(figure.clause.part.measure.unit)
    assert quantity is not None
    return quantity


def _readings(new: Candidate, old: Candidate) -> Iterator[Candidate]:
    """After "2.1 million euros", a bare "to 2.4" may be euros or millions of them."""
    bare, model = _quantity(new), _quantity(old)
    if bare.unit or new.counted or new.kind != "number":
        yield new
        return
    yield replace(new, quantity=replace(bare, unit=model.unit))
    if bare.scale == 1 and _STATED.search(new.before):
        yield replace(
            new, quantity=replace(bare, unit=model.unit, scale=model.scale, value=bare.value * model.scale)
        )


def _factor(first: Candidate, second: Candidate) -> float:
    """By what factor two figures differ. Infinite if they measure different things."""
    one, other = _quantity(first), _quantity(second)
    if first.kind != second.kind or (first.counted and other.unit) or (second.counted and one.unit):
        return math.inf
    if first.kind == "year":
        return 1 + float(abs(one.value - other.value)) / YEARS_A_FACTOR
    sizes = [abs(one.value), abs(other.value)]
    if one.unit and other.unit:
        if one.unit.dimension != other.unit.dimension:
            return math.inf
        sizes = [sizes[0] * one.unit.size, sizes[1] * other.unit.size]
    elif (unit := one.unit or other.unit) and unit.dimension in ("months", "time"):
        return math.inf  # "the next review is in 30 months" corrects no count
    return float(max(sizes) / min(sizes)) if min(sizes) else LARGEST_CORRECTION
