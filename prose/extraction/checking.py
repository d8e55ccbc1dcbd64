"""Finding in the text the value that a model gave. What is not there does not enter the table."""

import re
from collections.abc import Sequence

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.columns import Column, Kind
from prose.extraction.dates import dates
from prose.extraction.numbers import quantities
from prose.extraction.records import Clause, Record
from prose.text import squeezed, stems, whole

MAX_VALUE_CHARS = 200


def located(
    said: str, record: Record, clauses: Sequence[Clause], column: Column, kind: Kind
) -> Candidate | None:
    if kind in ("number", "year"):
        return _number(said, candidates(record, clauses, column, kind), column)
    if kind == "date" and (days := [str(day) for _, day in dates(said)]):
        return next((c for c in candidates(record, clauses, column, kind) if c.plain == days[0]), None)
    if kind == "choice":
        return _choice(said, clauses, column)
    for clause in clauses if 0 < len(said) <= MAX_VALUE_CHARS else ():
        if match := re.search(whole(said.strip(" .")), clause.text, re.I):
            return Candidate(match[0], "words", clause, match.start())
    return None


def _number(said: str, found: list[Candidate], column: Column) -> Candidate | None:
    """The model may have copied the figure, converted it itself, or dropped its "million"."""
    figures = quantities(said)
    if not figures:
        return None
    number, unit = figures[0].value, figures[0].unit
    written = [(c, c.quantity) for c in found if c.quantity and (not unit or c.unit in (unit, None))]
    matches = (
        [candidate for candidate in found if candidate.text == figures[0].text]
        or [candidate for candidate, quantity in written if quantity.value == number]
        or [candidate for candidate in found if candidate.value(column.measure) == number]
        or [candidate for candidate, quantity in written if quantity.value == number * quantity.scale]
    )
    return matches[0] if matches else None


def _choice(said: str, clauses: Sequence[Clause], column: Column) -> Candidate | None:
    """A choice may be implied and not named, so its source is the clause nearest to it in wording."""
    said = {"true": "yes", "false": "no"}.get(said.lower(), said) if "yes" in column.choices else said
    choice = next((choice for choice in column.choices if squeezed(choice) == squeezed(said)), None)
    if choice is None or not clauses:
        return None
    clause = max(
        clauses, key=lambda c: (choice.lower() in c.text.lower(), len(stems(column.phrase) & stems(c.text)))
    )
    return Candidate(choice, "choice", clause, max(clause.text.lower().find(choice.lower()), 0))
