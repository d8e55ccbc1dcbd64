"""Filling a column cell by cell. Code narrows the candidates, and the model is asked only where several remain."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.checking import located
from prose.extraction.columns import Column, Kind
from prose.extraction.cues import corrected, final, prefer, superseded, withheld
from prose.extraction.records import Clause, Part, Record, Records
from prose.reader import NOTHING, Reader, any_of, field_in, says_nothing
from prose.text import stems

PROBES = 5
AGREEING_PROBES = 2
"""The lead that settles a vote among probes."""
CLEAR_LEAD = 2
CELL_CHARS = 1_200
LISTED_OPTIONS = 12
MAX_TOKENS = 48


@dataclass(frozen=True)
class Guide:
    """What a column's values look like, and where the document gives them."""

    kind: Kind
    home: Part | None


def choose_column(reader: Reader, records: Records, column: Column) -> list[Candidate | None]:
    guide = _guide(reader, records, column)

    def choose(record: Record) -> Candidate | None:
        chosen = _choose(reader, record, column, guide)
        return corrected(record, chosen, records.major) if chosen and chosen.quantity else chosen

    return reader.each(choose, records.all)


def ask_cell(
    reader: Reader, record: Record, column: Column, found: Sequence[Candidate], *, optional: bool
) -> Candidate | None:
    """Have the model pick a candidate, or none if the cell is `optional`."""
    shown = _fitting(list(dict.fromkeys(candidate.clause for candidate in found)), reader)
    by_text: dict[str, Candidate] = {}
    for candidate in found:
        if candidate.clause in shown:
            by_text.setdefault(candidate.text, candidate)
    if not by_text:
        return None
    options = [*by_text, *[NOTHING] * optional]
    few = len(options) <= LISTED_OPTIONS
    reply = reader.ask(
        "cell",
        MAX_TOKENS,
        {"value": {"type": "string", "enum": options} if few else {"type": "string"}},
        any_of(options),
        text=" ".join(clause.text for clause in shown),
        record=record,
        column=column,
        options=options if few else [],
    )
    said = field_in(reply, "value")
    if said in by_text or says_nothing(said):
        return by_text.get(said)
    return located(said, record, shown, column, found[0].kind)


def unnamed_choices(record: Record, column: Column) -> list[Candidate]:
    """Every choice of the column, for a text that implies one without naming it."""
    return [Candidate(choice, "choice", clause, 0) for clause in record.clauses for choice in column.choices]


def _fitting(clauses: list[Clause], reader: Reader) -> list[Clause]:
    left = CELL_CHARS if reader.options.cell_by_cell else reader.options.reading_chars
    return [clause for at, clause in enumerate(clauses) if (left := left - len(clause.text)) >= 0 or at == 0]


def _choose(reader: Reader, record: Record, column: Column, guide: Guide) -> Candidate | None:
    if guide.kind == "alias" and record.alias:
        return next(c for c in candidates(record, record.clauses, column, "alias") if c.kind == "alias")
    home = [clause for clause in record.clauses if guide.home in (None, clause.part)]
    found = _narrowed(candidates(record, home, column, guide.kind), column, guide.kind)
    if not found:
        retried = [] if withheld(home) else _second_look(record, column, guide.kind)
        return ask_cell(reader, record, column, retried, optional=guide.kind != "alias")
    doubtful = guide.kind in ("number", "year", "date") and withheld(
        [c.clause for c in found if c.clause.own] or home
    )
    if len({candidate.value(column.measure) for candidate in found}) == 1 and not doubtful:
        return found[0]
    return ask_cell(reader, record, column, found, optional=doubtful)


def _narrowed(found: list[Candidate], column: Column, kind: Kind) -> list[Candidate]:
    found = prefer(found, lambda candidate: candidate.kind == kind)
    if kind in ("alias", "name"):
        found = prefer(found, lambda c: any(name.sure and name.text == c.text for name in c.clause.names))
    found = prefer(found, lambda candidate: candidate.clause.own or final(candidate))
    if kind == "words":
        return found
    found = prefer(found, lambda candidate: not candidate.passing)
    found = prefer(found, lambda candidate: not superseded(candidate))
    if column.measure.unit:
        # A bare number counts only after the last one with the unit, which it may be correcting.
        last = max((at for at, candidate in enumerate(found) if _has_unit(candidate)), default=0)
        found = [
            c for at, c in enumerate(found) if _has_unit(c) or (at >= last and not _is_aside(c, found[last]))
        ]
    else:
        found = prefer(found, lambda candidate: _counts(candidate, column))
        found = prefer(found, lambda candidate: not _has_unit(candidate) or candidate.kind == "year")
    return prefer(found, final)


def _has_unit(candidate: Candidate) -> bool:
    return bool(candidate.quantity and candidate.quantity.unit)


def _counts(candidate: Candidate, column: Column) -> bool:
    """Whether it counts the very thing that the column names."""
    noun = candidate.counted
    return bool(stems(noun) & _cues(column)) if noun.isascii() else noun in column.name + column.description


def _is_aside(bare: Candidate, measured: Candidate) -> bool:
    return _has_unit(measured) and (bare.clause is not measured.clause or not bare.text[0].isdigit())


def _second_look(record: Record, column: Column, kind: Kind) -> list[Candidate]:
    """For a gap: any words for a text, and for a figure those elsewhere that have the column's unit or words."""
    if kind == "choice":
        return unnamed_choices(record, column)
    if kind in ("alias", "name", "words"):
        first = [
            clause
            for clause in record.clauses
            if kind != "alias" or clause.passage is record.clauses[0].passage
        ]
        return candidates(record, first, column, "words")
    return [
        candidate
        for candidate in candidates(record, record.clauses, column, kind)
        if (column.measure.unit and _has_unit(candidate)) or stems(candidate.clause.text) & _cues(column)
    ]


def _cues(column: Column) -> set[str]:
    return stems(f"{column.phrase} {column.description}") - stems("null unknown final total number current")


def _guide(reader: Reader, records: Records, column: Column) -> Guide:
    """From the column's name, unit and examples where they settle it, or else from a few probes."""
    kind = column.kind or _kind_of_examples(records, column)
    if kind in ("alias", "choice", "name"):
        return Guide(kind, None)
    if not kind:
        return _probe(reader, records, column, None) or Guide("words", None)
    scores = Counter({part: _score(records, part, column, kind) for part in records.major})
    (best, high), (_, second) = [*scores.most_common(2), (None, 0), (None, 0)][:2]
    settled = len(records.major) < 2 or high > CLEAR_LEAD * max(second, 1)
    probed = None if settled else _probe(reader, records, column, kind)
    return Guide(kind, probed.home if probed else best)


def _kind_of_examples(records: Records, column: Column) -> Kind | None:
    kinds = Counter(
        candidate.kind
        for record in (records.all if column.examples else ())
        for candidate in candidates(record, record.clauses, column, "name")
        if candidate.text in column.examples
    )
    return kinds.most_common(1)[0][0] if kinds else None


def _score(records: Records, part: Part, column: Column, kind: Kind) -> float:
    """How strongly a part's headings, words and units point to the column."""
    if any(f'"{heading}"' in column.description for heading in part.headings):
        return float("inf")
    cues = _cues(column)
    score = (
        3 * len(cues & stems(" ".join([*part.headings, part.lead]))) if part is not records.major[0] else 0
    )
    covered = 0
    for record in records.all:
        found = candidates(record, [clause for clause in record.clauses if clause.part is part], column, kind)
        found = [candidate for candidate in found if candidate.kind == kind]
        covered += bool(found)
        score += any(kind != "number" or (column.measure.unit and _has_unit(c)) for c in found) * 2
        score += any(cues & stems(candidate.clause.text) for candidate in found)
    return score * covered / len(records.all)


def _probe(reader: Reader, records: Records, column: Column, kind: Kind | None) -> Guide | None:
    """Ask about the records with the plainest text, until one kind of value from one part is well ahead."""

    def plainness(record: Record) -> tuple[int, int]:
        return -len({c.part for c in record.clauses} & {*records.major}), sum(
            len(c.text) for c in record.clauses
        )

    votes: Counter[Guide] = Counter()
    for record in sorted(records.all, key=plainness)[:PROBES]:
        found = candidates(record, [clause for clause in record.clauses if clause.own], column, kind)
        if chosen := ask_cell(reader, record, column, found, optional=False):
            votes[Guide(_widened(chosen, found).kind, chosen.clause.part)] += 1
        first, second = [*sorted(votes.values(), reverse=True), 0, 0][:2]
        if first - second >= AGREEING_PROBES:
            break
    return votes.most_common(1)[0][0] if votes else None


def _widened(chosen: Candidate, found: Sequence[Candidate]) -> Candidate:
    """Words that overlap a name or a figure stand for it."""
    overlapping = (
        other
        for other in found
        if other.clause is chosen.clause
        and other.kind != "words"
        and other.start < chosen.start + len(chosen.text)
        and chosen.start < other.start + len(other.text)
    )
    return next(overlapping, chosen) if chosen.kind == "words" else chosen
