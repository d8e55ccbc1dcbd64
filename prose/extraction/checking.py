"""Finding in the text the value that a model gave. What is not there does not enter the table."""

import re
from collections.abc import Sequence

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.columns import Column, Kind
from prose.extraction.cues import superseded
from prose.extraction.records import Clause, Record
from prose.text import squeezed, stems, whole
from scouting.notation.dates import dates
from scouting.notation.quantities import quantities

MAX_VALUE_CHARS = 200


def located(
    said: str, record: Record, clauses: Sequence[Clause], column: Column, kind: Kind
) -> Candidate | None:
    if kind in ("number", "year"):
        return _number(said, candidates(record, clauses, column, kind), column)
    if kind == "date" and (days := [str(day) for _, day in dates(said)]):
        return next((c for c in candidates(record, clauses, column, kind) if c.plain == days[0]), None)
    if kind == "date" and (found := [c for c in candidates(record, clauses, column, kind) if c.text in said]):
        return found[0]
    if kind == "choice":
        return _choice(said, record, clauses, column)
    for clause in clauses if 0 < len(said.strip(" .")) <= MAX_VALUE_CHARS else ():
        if match := re.search(whole(said.strip(" .")), clause.text, re.I):
            # A capital that only opens the sentence would split one category in two.
            opener = not match.start() and not any(name.sure and not name.start for name in clause.names)
            plain = said if opener and match[0] == said.capitalize() else ""
            return Candidate(match[0], "words", clause, match.start(), plain=plain)
    return None


def _number(said: str, found: list[Candidate], column: Column) -> Candidate | None:
    """The model may have copied the figure, converted it itself, or dropped its "million"."""
    for figure in quantities(said):
        number, unit = figure.value, figure.unit
        written = [(c, c.quantity) for c in found if c.quantity and (not unit or c.unit in (unit, None))]
        if matches := (
            [candidate for candidate in found if candidate.text == figure.text]
            or [candidate for candidate, quantity in written if quantity.value == number]
            or [candidate for candidate in found if candidate.value(column.measure) == number]
            or [candidate for candidate, quantity in written if quantity.value == number * quantity.scale]
        ):
            return matches[0]
    return None


def _choice(said: str, record: Record, clauses: Sequence[Clause], column: Column) -> Candidate | None:
    """A choice may be implied, unless the text plainly names another."""
    said = {"true": "yes", "false": "no"}.get(said.lower(), said) if "yes" in column.choices else said
    choice = next((choice for choice in column.choices if squeezed(choice) == squeezed(said)), None)
    if choice is None or not clauses:
        return None
    named = [] if "yes" in column.choices else candidates(record, clauses, column, "choice")
    if matches := [candidate for candidate in named if candidate.text == choice]:
        return matches[0]
    if any(candidate.clause.own and not superseded(candidate) for candidate in named):
        return None
    return Candidate(choice, "choice", max(clauses, key=lambda c: len(column.cues & stems(c.text))), 0)
