"""One question to the model: which of these candidates belongs in this cell?"""

from collections.abc import Sequence
from dataclasses import replace

from prose.extraction.candidates import Candidate
from prose.extraction.checking import located
from prose.extraction.columns import Column
from prose.extraction.records import Clause, Record
from prose.reader import Reader, any_of
from prose.replies import NOTHING, field_in
from prose.text import excerpt

CELL_CHARS = 1_200
PASSAGE_CHARS = 900
LEAD_CHARS = 300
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
        text=_context(record, shown),
        record=replace(record, id=_as_called(record, shown)),
        column=column.as_asked,
        nothing=NOTHING if optional else "",
    )
    said = field_in(reply, column.name)
    if said in by_text or not said:
        return by_text.get(said)
    kinds = {candidate.kind for candidate in found}
    return located(said, record, shown, column, "words" if "words" in kinds else found[0].kind)


def _context(record: Record, clauses: Sequence[Clause]) -> str:
    """The record's sentences in those passages, up to the last of the clauses."""
    passages = {id(clause.passage) for clause in clauses}
    near = [c for c in record.clauses if c in clauses or (c.own and id(c.passage) in passages)]
    near = near[: max((at + 1 for at, clause in enumerate(near) if clause in clauses), default=0)]
    is_short = sum(len(clause.sentence) for clause in near) <= PASSAGE_CHARS
    texts = list(dict.fromkeys(clause.sentence for clause in (*near * is_short, *clauses)))
    part = clauses[0].part
    if texts[1:] and clauses[-1].part is not part and clauses[-1].part.heading:
        texts[-1] = f"{clauses[-1].part.heading}: {texts[-1]}"
    lead = "" if part.lead in texts[0] or any(c.part is not part for c in clauses) else part.lead
    return " ".join([excerpt(lead, LEAD_CHARS), *texts]).strip()


def _as_called(record: Record, clauses: Sequence[Clause]) -> str:
    first, *others = dict.fromkeys(record.called.get(id(clause.passage), record.id) for clause in clauses)
    return f"{first} ({', '.join(others)})" if others else first


def _fitting(clauses: list[Clause]) -> list[Clause]:
    left = CELL_CHARS
    return [clause for at, clause in enumerate(clauses) if (left := left - len(clause.text)) >= 0 or at == 0]
