"""Filling a table record by record, for a model that can. Code checks each value and retries the gaps."""

import re
from collections.abc import Sequence
from dataclasses import replace

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.checking import located
from prose.extraction.columns import FIGURES, Column, Kind
from prose.extraction.corrections import corrected, outright, rivalled
from prose.extraction.cues import provisional, wants_provisional, withheld
from prose.extraction.records import Clause, Record, Records
from prose.reader import Reader
from prose.replies import PARENT, Row, field, rows_in
from prose.text import excerpt, squeezed, whole
from scouting.notation.dates import dates
from scouting.notation.quantities import quantities

TOKENS_A_CELL = 60
LEAD_CHARS = 400
SAID_CHARS = 80
CLEAR_MAJORITY = 0.8

Said = dict[str, str]
"""A model's values for one record, by column."""


def fill(
    reader: Reader, records: Records, key: Column, columns: Sequence[Column], request: str
) -> list[list[Candidate | None]]:
    """The cells of each column."""

    def ask(record: Record, wanted: Sequence[Column], earlier: Said) -> Said:
        clauses = record.clauses if earlier else record.surroundings
        reply = reader.ask(
            "record",
            TOKENS_A_CELL * (len(wanted) + 1),
            {column.name: {"type": ["string", "null"]} for column in wanted},
            None,
            request=request,
            columns=wanted,
            record=record,
            blocks=evidence(record, clauses, reader.options.reading_chars),
            earlier={name: excerpt(value, SAID_CHARS) for name, value in earlier.items()},
        )
        rows = _about(record, key, wanted, rows_in(reply, [column.name for column in wanted]))
        if not rows and len(wanted) == 1 and not re.search(r"[{|\n]", reply.strip()):
            rows = [{squeezed(wanted[0].name): reply}]
        return {c.name: next(filter(None, (field(row, c.name) for row in rows[::-1])), "") for c in wanted}

    replies = reader.each(lambda record: ask(record, columns, {}), records.all)
    typed = [replace(c, kind=_kind(c, [said[c.name] for said in replies])) for c in columns]
    checkers = [_Checker(records, column) for column in typed]

    def settle(pair: tuple[Record, Said]) -> list[Candidate | None]:
        record, first = pair
        doubtful = [check.column for check in checkers if check.doubts(record, first[check.column.name])]
        second = ask(record, doubtful, {c.name: first[c.name] for c in doubtful}) if doubtful else {}
        return [
            check.cell(record, first[check.column.name], second.get(check.column.name, ""))
            for check in checkers
        ]

    rows = reader.each(settle, zip(records.all, replies, strict=True))
    return [list(cells) for cells in zip(*rows, strict=True)]


def evidence(record: Record, clauses: Sequence[Clause], chars: int) -> list[str]:
    """The clauses under each part's heading and lead. If they are too long, only the record's own."""
    for shown in (clauses, record.clauses):
        blocks = []
        for part in dict.fromkeys(clause.part for clause in shown):
            within = [clause for clause in shown if clause.part is part]
            opening = f"## {within[0].passage.section}\n{excerpt(part.lead, LEAD_CHARS)}".strip("# \n")
            blocks.append(f"{opening}\n{' '.join(clause.text for clause in within)}".strip())
        if sum(map(len, blocks)) <= chars:
            return blocks
    return [block[: chars // len(blocks)] for block in blocks]


def _about(record: Record, key: Column, columns: Sequence[Column], rows: list[Row]) -> list[Row]:
    """The rows that name this record, or else those that name none."""
    own, values = {squeezed(record.id), squeezed(record.alias)} - {""}, {squeezed(c.name) for c in columns}
    keys = {squeezed(key.name), "id", "recordid"} - values
    named = [
        row
        for row in rows
        if own & {squeezed(row[name]) for name in row.keys() - values}
        or any(re.search(whole(record.id), row.get(name, "")) for name in (*keys, PARENT))
    ]
    unnamed = [row for row in rows if not any(row.get(name) for name in keys)]
    return named or (unnamed if len({row.get(PARENT) for row in unnamed}) == 1 else [])


class _Checker:
    """Holds one column's values against the text."""

    def __init__(self, records: Records, column: Column) -> None:
        self.column = column
        self._kind = column.kind or "words"
        self._records = records
        self._rivalled = rivalled(records, column)

    def doubts(self, record: Record, said: str) -> bool:
        """Whether the value is worth asking for again."""
        found = self._found(record, said)
        if found:
            return self._standing(record, found) is found and (
                self._amended(record, found).text != found.text
                or (provisional(found) and not wants_provisional(self.column))
            )
        return bool(said) or self._offered(record)

    def cell(self, record: Record, first: str, second: str) -> Candidate | None:
        found = self._found(record, second) or self._found(record, first)
        if not found:
            return self._across_the_cut(record, first)
        found = self._standing(record, found)
        amended = self._amended(record, found)
        insisted = amended.text != found.text and self._found(record, second)
        return found if insisted else amended

    def _found(self, record: Record, said: str) -> Candidate | None:
        return located(said, record, record.clauses, self.column, self._kind) if said else None

    def _offered(self, record: Record) -> bool:
        about = [c for c in record.clauses if self.column.named_in(c.text)]
        if about and all(withheld([clause]) for clause in about):
            return False
        return self._kind not in FIGURES or bool(candidates(record, record.clauses, self.column, self._kind))

    def _standing(self, record: Record, found: Candidate) -> Candidate:
        """A correction beyond doubt overrules the model."""
        return outright(record, found, self.column, self._rivalled)

    def _amended(self, record: Record, found: Candidate) -> Candidate:
        """A likely one does so unless the model, asked again, insists."""
        return corrected(record, found, self.column, self._records.major)

    def _across_the_cut(self, record: Record, said: str) -> Candidate | None:
        """If the record's own clauses offer nothing, a shared sentence may have been cut wrongly."""
        if not said or withheld(record.clauses) or (self._kind in FIGURES and self._offered(record)):
            return None
        own = {clause.sentence for clause in record.clauses}
        shared = [clause for clause in record.surroundings if clause.sentence in own]
        return located(said, record, shared, self.column, self._kind) if self._kind != "choice" else None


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
