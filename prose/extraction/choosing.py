"""Filling a column cell by cell. Code narrows the candidates, and the model is asked where several remain."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.cell import ask_cell
from prose.extraction.checking import located
from prose.extraction.columns import FIGURES, Column, Measure
from prose.extraction.corrections import corrected
from prose.extraction.cues import (
    aside,
    final,
    prefer,
    provisional,
    renamed,
    superseded,
    wants_provisional,
    withheld,
)
from prose.extraction.guide import Guide, find_guide
from prose.extraction.records import Clause, Record, Records
from prose.extraction.spelling import alike
from prose.reader import Reader
from prose.text import stems

MOST_USUAL = 0.75
CROWDED = 0.5
"""If this share of records offer several values, those are different attributes and not rival figures."""


def choose_column(reader: Reader, records: Records, column: Column) -> list[Candidate | None]:
    guide = find_guide(reader, records, column)
    if guide.unit and guide.kind == "number" and not column.measure.unit:
        column = replace(column, measure=Measure(guide.unit, column.measure.scale))
    offers = [_offers(record, column, guide) for record in records.all]
    several = [_values([c for c in found if not superseded(c)], column) > 1 for found in offers if found]
    crowded = sum(several) >= max(CROWDED * len(several), 2)

    def choose(pair: tuple[Record, list[Candidate]]) -> Candidate | None:
        record, found = pair
        if guide.kind == "alias" and record.alias:
            names = candidates(record, record.clauses, column, "alias")
            own = [name for name in names if name.kind == "alias"]
            return (
                next(filter(renamed, names), None)
                or next(iter(own), None)
                or located(record.alias, record, record.clauses, column, "words")
            )
        if found:
            return _choose(reader, record, column, guide, found, crowded)
        optional = guide.kind != "choice" or withheld(_home(record, guide))
        return ask_cell(reader, record, column, _second_look(record, column, guide), optional=optional)

    pairs = list(zip(records.all, offers, strict=True))
    is_text = guide.kind in ("name", "words")
    if is_text:
        column, picks = _by_known_values(reader, column, guide, pairs, choose)
    else:
        picks = reader.each(choose, pairs)
    if guide.kind != "alias":
        picks = reader.each(
            lambda pair: pair[1] and _latest(reader, records, pair[0], column, pair[1]),
            zip(records.all, picks, strict=True),
        )
    return alike(reader, records, column, picks) if is_text else picks


def _by_known_values(
    reader: Reader,
    column: Column,
    guide: Guide,
    pairs: Sequence[tuple[Record, list[Candidate]]],
    choose: Callable[[tuple[Record, list[Candidate]]], Candidate | None],
) -> tuple[Column, list[Candidate | None]]:
    """A value that the model finds for one record is looked for in the others, which then need no call."""
    homes = {record: [clause for clause in _home(record, guide) if clause.own] for record, _ in pairs}

    def holding(record: Record, values: Sequence[str]) -> list[Candidate]:
        found = candidates(record, homes[record], replace(column, choices=tuple(values)), "choice")
        named = candidates(record, homes[record], column, "name")
        return [c for c in found if not any(_is_inside(c, other) for other in (*found, *named))]

    def recurs(value: str) -> bool:
        return 1 < sum(bool(holding(record, [value])) for record in homes) <= MOST_USUAL * len(homes)

    known, asked = list(filter(recurs, column.examples)), {}
    for record, found in pairs:
        if not holding(record, known):
            asked[record] = pick = choose((record, found))
            known += [pick.text] if pick and recurs(pick.text) else []

    def settle(record: Record) -> Candidate | None:
        found = prefer(prefer(holding(record, known), lambda each: not superseded(each)), final)
        if _values(found, column) > 1:
            return ask_cell(reader, record, column, found, optional=False)
        return found[0] if found else asked.get(record)

    return replace(column, choices=tuple(known)), reader.each(settle, homes)


def _is_inside(one: Candidate, other: Candidate) -> bool:
    ends = one.start + len(one.text), other.start + len(other.text)
    is_longer = one.clause is other.clause and len(other.text) > len(one.text)
    return is_longer and other.start <= one.start and ends[0] <= ends[1]


def _latest(reader: Reader, records: Records, record: Record, column: Column, chosen: Candidate) -> Candidate:
    """What an addendum puts in its place. Unless that plainly corrects a figure, the model decides."""
    if (plain := corrected(record, chosen, column, records.major)) is not chosen:
        return plain
    later = [clause for clause in record.clauses if clause.own and clause.part not in records.major]
    if chosen.quantity:
        others = [corrected(record, chosen, column, records.major, unsaid=True)]
    else:
        others = candidates(record, later, column, "date" if chosen.kind == "date" else "choice")
    value = chosen.value(column.measure)
    repeated = {other.clause.sentence for other in others if other.value(column.measure) == value}
    others = [other for other in others if other.value(column.measure) != value]
    if (
        len(others) == 1
        and not chosen.quantity
        and others[0].clause.sentence in repeated
        and not superseded(others[0])
    ):
        return others[0]
    return (others and ask_cell(reader, record, column, [chosen, *others], optional=False)) or chosen


def _choose(
    reader: Reader, record: Record, column: Column, guide: Guide, found: list[Candidate], crowded: bool
) -> Candidate | None:
    home = _home(record, guide)
    offering = [candidate.clause for candidate in found]
    about = [clause for clause in home if column.named_in(clause.text)]
    denied = about and all(withheld([clause]) and clause not in offering for clause in about)
    if guide.kind in FIGURES and denied and (crowded or not any(map(final, found))):
        return None
    if guide.kind in FIGURES and withheld(offering) and all(aside(c, column) for c in found):
        return None
    if guide.kind in FIGURES and wants_provisional(column):
        found = prefer(found, provisional)
    elif guide.kind in FIGURES:
        found = _standing(found) if crowded else _likeliest(found, column)
    elif guide.kind == "choice":
        found = prefer(prefer(found, lambda each: not superseded(each)), final)
    doubtful = guide.kind in FIGURES and withheld([clause for clause in offering if clause.own] or home)
    alone = _values(found, column) == 1
    if guide.kind == "choice" and not (alone and found[0].clause.own):
        return ask_cell(reader, record, column, found + _second_look(record, column, guide), optional=False)
    if alone and found[0].clause.own and not doubtful and not crowded:
        return found[0]
    return ask_cell(reader, record, column, found, optional=doubtful or alone)


def _home(record: Record, guide: Guide) -> list[Clause]:
    return [clause for clause in record.clauses if guide.home in (None, clause.part)]


def _values(found: list[Candidate], column: Column) -> int:
    return len({candidate.value(column.measure) for candidate in found})


def _offers(record: Record, column: Column, guide: Guide) -> list[Candidate]:
    """The candidates of the right kind, in the right part, in the record's own clauses."""
    found = prefer(
        candidates(record, _home(record, guide), column, guide.kind), lambda c: c.kind == guide.kind
    )
    if guide.kind in ("alias", "name"):
        found = prefer(found, lambda c: any(name.sure and name.text == c.text for name in c.clause.names))
    if guide.bare:
        found = [candidate for candidate in found if not candidate.unit]
    if guide.kind in FIGURES:
        found = prefer(found, lambda candidate: candidate.clause.own or final(candidate))
    found = prefer(found, lambda candidate: not candidate.passing)
    if not column.measure.unit:
        return found
    # Beside figures with the unit, a bare one counts only later in their clause, where it may correct them.
    last = max((at for at, candidate in enumerate(found) if candidate.unit), default=None)
    if last is None:
        return found
    return [
        candidate
        for at, candidate in enumerate(found)
        if candidate.unit
        or (at > last and candidate.clause is found[last].clause and candidate.text[0].isdigit())
    ]


def _standing(found: list[Candidate]) -> list[Candidate]:
    """Among figures for different attributes, only one that is provisional and then corrected can go."""
    following = [*found[1:], None]
    return [
        one
        for one, then in zip(found, following, strict=True)
        if not (then and provisional(one) and final(then))
    ]


def _likeliest(found: list[Candidate], column: Column) -> list[Candidate]:
    """Among rival figures for one attribute."""
    found = prefer(found, lambda candidate: not superseded(candidate))
    found = prefer(found, lambda candidate: not aside(candidate, column))
    if not column.measure.unit:
        found = prefer(
            found,
            lambda candidate: _counts(candidate, column) or (final(candidate) and not candidate.counted),
        )
    return prefer(found, final)


def _counts(candidate: Candidate, column: Column) -> bool:
    """Whether it counts the very thing that the column names."""
    noun = candidate.counted
    return bool(stems(noun) & column.cues) if noun.isascii() else noun in column.name + column.description


def _second_look(record: Record, column: Column, guide: Guide) -> list[Candidate]:
    """For a gap: any words for a text, and for a figure those elsewhere with the column's unit or words."""
    if guide.kind == "choice":
        clauses = _home(record, guide) or record.clauses
        return [Candidate(choice, "choice", clause, 0) for clause in clauses for choice in column.choices]
    if guide.kind not in FIGURES:
        return candidates(record, _home(record, guide), column, "words")
    return [
        candidate
        for candidate in candidates(record, record.clauses, column, guide.kind)
        if (column.measure.unit and candidate.unit) or stems(candidate.clause.text) & column.cues
        if not withheld(_home(record, guide)) and not (guide.bare and candidate.unit)
    ]
