"""Scouting from end to end: sample each table, gather the findings, and find the joins."""

from collections import defaultdict
from pathlib import Path

from scouting import values
from scouting.briefing import Briefing, Column, Finding, Join, Table, hidden_parts
from scouting.credentials import withheld
from scouting.dates import date_findings, holds_dates
from scouting.grain import grain
from scouting.joins import joins_among
from scouting.lookalikes import alike_across, alike_columns, alike_tables
from scouting.patterns import null_patterns, repeated, snapshots
from scouting.profiles import TableProfile
from scouting.sample import ColumnSample, TableSample, sampled
from scouting.spelling import SHOWN_CHARACTERS
from scouting.variants import variants

EXAMPLES = 5
KEPT_TEXTS, KEPT_TEXTS_A_COLUMN = 60_000, 1_000  # kept so that a question's words can be found among them


def scout(database: Path, tables: list[TableProfile]) -> Briefing:
    """Read `database`, never writing to it. The same input gives the same briefing, in any thread."""
    hidden = hidden_parts(tables)
    with sampled(database, [table for table in tables if table.name not in hidden]) as samples:
        joins = joins_among(samples)
        text_columns = sum(column.is_text for table in samples for column in table.columns)
        kept = min(KEPT_TEXTS // max(text_columns, 1), KEPT_TEXTS_A_COLUMN)
        briefed = [withheld(brief_table(table, samples, joins, kept), table) for table in samples]
    by_name = {table.name: table for table in briefed}
    return Briefing(tables=[by_name.get(table.name) or outline(table) for table in tables], joins=joins)


def outline(part: TableProfile) -> Table:
    """A part of a large family, whose stack is scouted in its place."""
    columns = [Column(name=c.name, type=c.type, nulls=c.nulls, distinct=c.distinct) for c in part.columns]
    return Table(name=part.name, source=part.source, rows=part.rows, columns=columns, notes=part.notes)


def brief_table(table: TableSample, tables: list[TableSample], joins: list[Join], kept: int) -> Table:
    twins: dict[str, list[Finding]] = defaultdict(list)
    alike = list(alike_columns(table))
    for join in joins:
        if join.left_table == table.name:
            alike += alike_across(
                join, table, next(other for other in tables if other.name == join.right_table)
            )
    for name, finding in alike:
        twins[name].append(finding)
    key, findings = grain(table)
    findings += [*snapshots(table), *repeated(table), *null_patterns(table), *alike_tables(table, tables)]
    return Table(
        name=table.name,
        source=table.profile.source,
        rows=table.rows,
        key=key,
        columns=[brief_column(column, twins[column.name], kept) for column in table.columns],
        parts=table.profile.parts,
        notes=table.profile.notes,
        findings=findings,
    )


def brief_column(column: ColumnSample, twins: list[Finding], kept: int) -> Column:
    profile = column.profile
    every = column.every_value(values.CATEGORY)
    common = every or [
        value for value, _ in column.counts.most_common(kept + EXAMPLES if column.is_text else EXAMPLES)
    ]
    is_words = column.is_text and not holds_dates(column)
    texts = (
        [value for value in common if isinstance(value, str) and len(value) <= SHOWN_CHARACTERS]
        if is_words
        else []
    )
    shown = common if every else common[:EXAMPLES]
    json = list(values.json_findings(column))
    return Column(
        name=column.name,
        type=profile.type,
        nulls=profile.nulls,
        distinct=len(every) if every and column.table.sampled else profile.distinct,
        minimum=profile.minimum,
        maximum=profile.maximum,
        values=shown,
        complete=every is not None,
        more_values=[text for text in texts if text not in shown],
        words=profile.words,
        notes=[note for note in profile.notes if not (json and note.kind == "json")],
        findings=[
            *json,
            *date_findings(column),
            *values.units(column),
            *values.numbers_as_text(column),
            *values.stray_text(column),
            *values.sentinels(column),
            *variants(column, texts),
            *twins,
        ],
    )
