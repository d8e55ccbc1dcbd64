"""One question to the model: which of these candidates belongs in this cell?"""

from collections.abc import Sequence

from prose.extraction.candidates import Candidate
from prose.extraction.checking import located
from prose.extraction.columns import Column
from prose.extraction.records import Clause, Record
from prose.reader import Reader, any_of
from prose.replies import NOTHING, field_in

CELL_CHARS = 1_200
LISTED_OPTIONS = 12
MAX_TOKENS = 48


def ask_cell(
    reader: Reader, record: Record, column: Column, found: Sequence[Candidate], *, optional: bool
) -> Candidate | None:
    """The candidate that the model picks. Only for an `optional` cell is it invited to pick none."""
    shown = _fitting(list(dict.fromkeys(candidate.clause for candidate in found)))
    by_text: dict[str, Candidate] = {}
    for candidate in found:
        if candidate.clause in shown:
            by_text.setdefault(candidate.text, candidate)
    if not by_text:
        return None
    options = [*by_text, *[NOTHING] * optional]
    listed = {"enum": options} if len(options) <= LISTED_OPTIONS else {}
    reply = reader.ask(
        "cell",
        MAX_TOKENS,
        {"value": {"type": "string", **listed}},
        any_of(options),
        text=" ".join(clause.text for clause in shown),
        record=record,
        column=column,
        nothing=NOTHING if optional else "",
    )
    said = field_in(reply, column.name)
    if said in by_text or not said:
        return by_text.get(said)
    kinds = {candidate.kind for candidate in found}
    return located(said, record, shown, column, "words" if "words" in kinds else found[0].kind)


def _fitting(clauses: list[Clause]) -> list[Clause]:
    left = CELL_CHARS
    return [clause for at, clause in enumerate(clauses) if (left := left - len(clause.text)) >= 0 or at == 0]
