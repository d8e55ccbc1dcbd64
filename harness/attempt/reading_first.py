"""For a model that cannot call `prose_helper`: code reads what the question needs before the first turn."""

from collections.abc import Iterator

from harness.attempt.host import Host
from harness.tasks import Task
from runs.answer import Answer
from scouting.briefing import Briefing, Column, Join, Table

MOST_DOCUMENTS = 2
LEAST_MATCHED = 0.5
EXCERPTS, EXCERPT_CHARS = 2, 500


def extracting_cells(task: Task, host: Host) -> Iterator[str]:
    """A call of `prose_helper` for each document whose records hold what the question asks about."""
    documents, tables = host.prepared.documents, host.prepared.briefing.tables
    samples = {column.name: _values(column) for table in tables for column in table.columns}
    notes = f"{documents.knowledge}\n{task.notes}"
    ranked = documents.library(host.settings).ranked(task.question)
    for document in [document for document in ranked if document in documents.with_data][:MOST_DOCUMENTS]:
        if columns := host.prose_helper.suggest_table(
            task.question, document.name, notes=notes, samples=samples
        ):
            yield f'prose_helper(doc={document.name!r}, mode="table", columns={columns!r})'


def excerpts(task: Task, host: Host) -> list[str]:
    """The passages that best match the question's words, such as a rule on a slide."""
    documents = host.prepared.documents
    index = documents.library(host.settings).index(documents.with_data)
    return [chunk.text[:EXCERPT_CHARS] for chunk in index.by_keywords(task.question)[:EXCERPTS]]


def with_extracted(briefing: Briefing, extracted: dict[str, Answer]) -> Briefing:
    """The briefing with these tables first, each joined on its first column to a table keyed by the same ids."""
    tables = [_table(name, answer) for name, answer in extracted.items()]
    joins = [join for table in tables for join in _joins(table, briefing.tables)]
    return Briefing(tables=tables + briefing.tables, joins=joins + briefing.joins)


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
