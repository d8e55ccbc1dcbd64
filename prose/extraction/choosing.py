"""Filling a column cell by cell. Code narrows the candidates, and the model is asked where several remain."""

from dataclasses import replace

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.cell import ask_cell
from prose.extraction.checking import located
from prose.extraction.columns import FIGURES, PLACE, Column, Measure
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
            chosen = _choose(reader, record, column, guide, found, crowded)
        else:
            retried = _second_look(record, column, guide)
            optional = guide.kind != "choice" or withheld(_home(record, guide))
            chosen = ask_cell(reader, record, column, retried, optional=optional)
        return _latest(reader, records, record, column, chosen) if chosen else None

    # In the text's order, so that the model reads each passage once.
    places = {id(passage): at for at, passage in enumerate(records.passages)}
    pairs = list(zip(records.all, offers, strict=True))
    ordered = sorted(pairs, key=lambda pair: [places[id(c.passage)] for c in _home(pair[0], guide)[:1]])
    chosen = dict(zip((record for record, _ in ordered), reader.each(choose, ordered), strict=True))
    picks = [chosen[record] for record in records.all]
    return picks if guide.kind not in ("name", "words") else alike(reader, records, column, picks)


def _latest(reader: Reader, records: Records, record: Record, column: Column, chosen: Candidate) -> Candidate:
    """What an addendum puts in its place. Unless that plainly corrects a figure, the model decides."""
    if (plain := corrected(record, chosen, column, records.major)) is not chosen:
        return plain
    later = [clause for clause in record.clauses if clause.own and clause.part not in records.major]
    if chosen.kind in ("date", "choice"):
        others = candidates(record, later, column, chosen.kind)
    else:
        others = [corrected(record, chosen, column, records.major, unsaid=True)]
    others = [other for other in others if other.text != chosen.text]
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
    if guide.kind == "name" and PLACE.search(column.description):
        found = [candidate for candidate in found if candidate.kind == "name"]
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
        found = prefer(found, lambda candidate: _counts(candidate, column))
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
