"""For a model that cannot call `prose_helper`: code reads what the question needs before the first turn."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from harness.data.tasks import Task
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Turn
from harness.solvers.host import Host
from prose.errors import ProseError
from prose.extraction.ids import find_ids
from runs.answer import Answer
from scouting.briefing import Briefing, Column, Join, Table

MOST_DOCUMENTS = 2
LEAST_MATCHED = 0.5
EXCERPTS, EXCERPT_CHARS = 2, 500


def read(attempt: Attempt) -> None:
    task, host = replace(attempt.brief.task, question=attempt.brief.subject), attempt.host
    attempt.run(list(extracting_cells(task, host)), Turn(""))
    briefing = with_extracted(host.prepared.briefing, host.extracted)
    prepared = replace(host.prepared, briefing=briefing)
    attempt.brief = replace(
        attempt.brief, prepared=prepared, extracted=list(host.extracted), excerpts=excerpts(task, host)
    )


def extracting_cells(task: Task, host: Host) -> Iterator[str]:
    """A call of `prose_helper` for each document whose records hold what the question asks about."""
    documents, tables = host.prepared.documents, host.prepared.briefing.tables
    samples = {column.name: _values(column) for table in tables for column in table.columns}
    notes = f"{documents.knowledge}\n{host.profile.notes}"
    ranked = documents.library(host.settings).ranked(task.question)
    for document in [document for document in ranked if document in documents.with_data][:MOST_DOCUMENTS]:
        columns = None
        with suppress(ProseError):  # the agent can still answer from the tables
            columns = host.prose_helper.suggest_table(
                task.question, document.name, notes=notes, samples=samples
            )
        if columns:
            yield f'prose_helper(doc={document.name!r}, mode="table", columns={columns!r})'


def excerpts(task: Task, host: Host) -> list[str]:
    """The passages that best match the question, such as a rule on a slide. A record's would only mislead."""
    documents = host.prepared.documents
    plain = [document for document in documents.with_data if not find_ids(document)]
    chunks = documents.library(host.settings).index(plain).by_keywords(task.question)
    return [chunk.text[:EXCERPT_CHARS] for chunk in chunks[:EXCERPTS]]


def with_extracted(briefing: Briefing, extracted: dict[str, Answer]) -> Briefing:
    """The briefing with these tables first, joined by their first column wherever its ids recur."""
    made = {name: _table(name, answer) for name, answer in extracted.items()}
    joins = [join for table in made.values() for join in _joins(table, briefing.tables)]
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
            if key.type == "TEXT" and matched >= LEAST_MATCHED:
                yield Join(
                    left_table=table.name,
                    left_column=column.name,
                    right_table=extracted.name,
                    right_column=key.name,
                    cardinality="one-to-one" if table.key == [column.name] else "many-to-one",
                    matched=matched,
                )
