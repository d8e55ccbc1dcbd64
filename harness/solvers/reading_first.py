"""For a model that cannot call `prose_helper`: code reads what the question needs before the first turn."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from harness.query.view import ANGLES
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Turn
from harness.solvers.host import Host
from harness.solvers.ruling import read_rule
from prose.document import Document
from prose.errors import ProseError
from prose.extraction.columns import Column as Asked
from prose.extraction.roster import FEW_IDS, recurring
from runs.answer import Answer
from scouting.briefing import Briefing, Column, Join, Table

MOST_DOCUMENTS = 2
LEAST_MATCHED = 0.5
EXCERPTS, EXCERPT_CHARS, TITLE_CHARS = 2, 500, 200


def read(attempt: Attempt) -> None:
    host, documents = attempt.host, attempt.host.prepared.documents
    ranked = documents.library(host.settings).ranked(attempt.brief.sought)
    unread = [document for document in ranked if document in documents.with_data]
    for document in [document for document in unread if not document.is_recording][:MOST_DOCUMENTS]:
        if cell := extracting_cell(attempt.brief.sought, document, host):
            attempt.run([cell], Turn(""))
            unread.remove(document)
            _show(attempt, list(host.extracted), document)
    unread = [document for document in unread if document.is_recording or not _has_records(document, host)]
    for document in sorted(unread, key=lambda document: not document.is_recording)[:MOST_DOCUMENTS]:
        with attempt.optional("reading the rule"):
            if read_rule(attempt, document):
                _show(attempt, [attempt.brief.shown] if attempt.brief.shown else [], document)
                return
    attempt.brief = replace(attempt.brief, excerpts=excerpts(attempt.brief.sought, unread, host))


def _has_records(document: Document, host: Host) -> bool:
    """Then it states no rule, and a passage of it would only mislead."""
    ids = host.prepared.documents.library(host.settings).ids_in(document)
    return len(ids.found if ids else recurring(document, Asked("name"))) >= FEW_IDS


def _show(attempt: Attempt, names: list[str], document: Document) -> None:
    """The question is about these tables, so the first attempt sees few others."""
    brief = attempt.brief
    new = {name: attempt.host.extracted[name] for name in names if name not in brief.extracted}
    prepared = replace(brief.prepared, briefing=with_extracted(brief.prepared.briefing, new))
    attempt.brief = replace(brief, prepared=prepared, extracted=[*brief.extracted, *new])
    if new:
        title = " ".join(passage.text for passage in document.passages[:1])[:TITLE_CHARS]
        angle = replace(brief.angle, narrow=True) if brief.angle == ANGLES[0] else brief.angle
        attempt.brief = replace(
            attempt.brief, angle=angle, titles={**brief.titles, **dict.fromkeys(new, title)}
        )


def extracting_cell(question: str, document: Document, host: Host) -> str:
    """A call of `prose_helper`, if the document's records hold what the question asks about."""
    samples = {
        column.name: _values(column) for table in host.prepared.briefing.tables for column in table.columns
    }
    with suppress(ProseError):  # the agent can still answer from the tables
        if columns := host.suggest_table(question, document.name, samples):
            return f'prose_helper(doc={document.name!r}, mode="table", columns={columns!r})'
    return ""


def excerpts(question: str, documents: list[Document], host: Host) -> list[str]:
    """The passages that best match the question."""
    chunks = host.prepared.documents.library(host.settings).index(documents).by_keywords(question)
    return [chunk.text[:EXCERPT_CHARS] for chunk in chunks[:EXCERPTS]]


def with_extracted(briefing: Briefing, extracted: dict[str, Answer]) -> Briefing:
    """The briefing with these tables first, joined by their ids and their categories."""
    made = {name: _table(name, answer) for name, answer in extracted.items()}
    joins = [join for table in made.values() for join in _joins(table, briefing.tables)]
    joins += [join for table in made.values() for join in _lookups(table, briefing.tables)]
    return Briefing(tables=[*made.values(), *briefing.tables], joins=joins + briefing.joins)


def _values(column: Column) -> set[object]:
    return {*column.values, *column.more_values}


def _table(name: str, answer: Answer) -> Table:
    columns = []
    for number, column in enumerate(answer.columns):
        values = list(dict.fromkeys(value for row in answer.rows if (value := row[number]) is not None))
        kind = "TEXT" if any(isinstance(value, str) for value in values) else "NUMERIC"
        columns.append(Column(name=column, type=kind, distinct=len(values), values=values, complete=True))
    return Table(name=name, source=name, rows=len(answer.rows), key=answer.columns[:1], columns=columns)


def _joins(extracted: Table, tables: list[Table]) -> Iterator[Join]:
    key = extracted.columns[0]
    for table in tables:
        for column in table.columns:
            matched = len(_values(column) & _values(key)) / max(len(_values(column)), 1)
            if (key.type == "TEXT" or column.name == key.name) and matched >= LEAST_MATCHED:
                yield Join(
                    left_table=table.name,
                    left_column=column.name,
                    right_table=extracted.name,
                    right_column=key.name,
                    cardinality="one-to-one" if table.key == [column.name] else "many-to-one",
                    matched=matched,
                )


def _lookups(extracted: Table, tables: list[Table]) -> Iterator[Join]:
    for own in (column for column in extracted.columns[1:] if column.type == "TEXT"):
        for table in tables:
            for column in (column for column in table.columns if column.distinct == table.rows):
                matched = len(_values(column) & _values(own)) / max(len(_values(own)), 1)
                if matched >= LEAST_MATCHED:
                    yield Join(
                        left_table=extracted.name,
                        left_column=own.name,
                        right_table=table.name,
                        right_column=column.name,
                        cardinality="many-to-one",
                        matched=matched,
                    )
