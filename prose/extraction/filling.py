"""Filling a table record by record, for a model that can. Code checks each value and retries the gaps."""

import re
from collections.abc import Sequence

from prose.extraction.candidates import Candidate, candidates, unnamed_choices
from prose.extraction.cell import ask_cell
from prose.extraction.checking import located
from prose.extraction.columns import FIGURES, Column, Kind
from prose.extraction.corrections import corrected
from prose.extraction.cues import withheld
from prose.extraction.dates import dates
from prose.extraction.numbers import quantities
from prose.extraction.records import Record, Records
from prose.reader import Reader, json_in, says_nothing
from prose.text import excerpt, squeezed

TOKENS_A_CELL = 60
LEAD_CHARS = 400
CLEAR_MAJORITY = 0.8


def fill(
    reader: Reader, records: Records, columns: Sequence[Column], request: str
) -> list[list[Candidate | None]]:
    """The cells of each column."""
    replies = reader.each(lambda record: _ask_record(reader, record, columns, request), records.all)
    kinds = [_kind(column, [reply[column.name] for reply in replies]) for column in columns]

    def check(pair: tuple[Record, dict[str, str]]) -> list[Candidate | None]:
        record, reply = pair
        return [
            _checked(reader, records, record, column, kind, reply[column.name])
            for column, kind in zip(columns, kinds, strict=True)
        ]

    rows = reader.each(check, zip(records.all, replies, strict=True))
    return [list(cells) for cells in zip(*rows, strict=True)]


def evidence(record: Record, chars: int) -> list[str]:
    """A record's passages, under each part's heading and lead. If they are too long, only its clauses."""
    for clauses in (record.surroundings, record.clauses):
        blocks = []
        for part in dict.fromkeys(clause.part for clause in clauses):
            within = [clause for clause in clauses if clause.part is part]
            opening = f"## {within[0].passage.section}\n{excerpt(part.lead, LEAD_CHARS)}".strip("# \n")
            blocks.append(f"{opening}\n{' '.join(clause.text for clause in within)}".strip())
        if sum(map(len, blocks)) <= chars:
            return blocks
    return [block[: chars // len(blocks)] for block in blocks]


def _ask_record(reader: Reader, record: Record, columns: Sequence[Column], request: str) -> dict[str, str]:
    reply = reader.ask(
        "record",
        TOKENS_A_CELL * (len(columns) + 1),
        {column.name: {"type": ["string", "null"]} for column in columns},
        None,
        request=request,
        columns=columns,
        record=record,
        blocks=evidence(record, reader.options.reading_chars),
    )
    found = json_in(reply)
    if isinstance(found, list) and len(found) == 1:
        (found,) = found
    given = {squeezed(name): value for name, value in found.items()} if isinstance(found, dict) else {}
    said = {column.name: given.get(squeezed(column.name)) for column in columns}
    return {
        name: "" if value is None or says_nothing(str(value)) else str(value) for name, value in said.items()
    }


def _kind(column: Column, values: list[str]) -> Kind:
    """What the column's name says, unless no value bears that out: "area" can name a district."""
    given = [value for value in values if value]
    parser = dates if column.kind == "date" else quantities
    if column.kind and (
        column.kind not in FIGURES or not given or any(any(parser(value)) for value in given)
    ):
        return column.kind
    enough = max(CLEAR_MAJORITY * len(given), 1)
    if sum(any(dates(value)) for value in given) >= enough:
        return "date"
    figures = [
        found[0]
        for value in given
        if not re.match(r"0\d", value) and len(found := quantities(value)) == 1
        if len(value.replace(found[0].text, "").split()) <= 1
        and not re.match(r" [A-Z]", value[found[0].end :])
    ]
    if len(figures) < enough:
        return "words"
    return "year" if all(figure.like_a_year for figure in figures) else "number"


def _checked(
    reader: Reader, records: Records, record: Record, column: Column, kind: Kind, said: str
) -> Candidate | None:
    if said and (found := located(said, record, record.clauses, column, kind)):
        later = corrected(record, found, records.major) if found.quantity else found
        if later.text == found.text:
            return later
        return ask_cell(reader, record, column, [found, later], optional=False) or later
    if not said and withheld(record.clauses):
        return None
    wanted: Kind = kind if kind in FIGURES else "words"
    offered = unnamed_choices(record, column) or candidates(record, record.clauses, column, wanted)
    # A value in a neighbour's clause is the model's slip or the cutter's, so both readings are offered.
    stray = located(said, record, record.surroundings, column, kind) if said else None
    return ask_cell(reader, record, column, [*offered, stray] if stray else offered, optional=True)
