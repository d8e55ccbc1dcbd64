"""The tables worth looking at, and what each of their columns is good for."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from harness.notebook import cleaning
from harness.query.focus import likeness
from harness.query.view import condition, qualified
from harness.session.analysis.series import adds_up
from harness.session.analysis.tables import calendar
from runs.wording import shorten
from scouting.briefing import Briefing, Column, Join, Table
from scouting.names import column_name, words
from scouting.notation.names import identifier
from scouting.relevance import mentioned, terms

MOST_SUBJECTS, MOST_FIELDS, MOST_VALUES = 4, 80, 30
TABLE_CHARS = 20
Kind = Literal["amount", "flag", "category", "name", "time"]
"""A flag is 0 or 1. A name is a text with too many values to be a category."""
ISO = {"%Y": "{0} || '-01-01'", "%Y%m": "printf('%d-%02d-01', {0} / 100, {0} % 100)"}
ISO["%Y%m%d"] = "printf('%d-%02d-%02d', {0} / 10000, {0} / 100 % 100, {0} % 100)"
PLACES = {"latitude", "longitude", "lat", "lon", "lng", "x", "y", "zip", "postcode", "phone", "rank"}


@dataclass(frozen=True)
class Field:
    label: str
    sql: str
    """A time is ISO text."""
    kind: Kind
    column: Column
    join: Join | None = None
    """How the subject reaches the table that has it."""
    asked: float = 0
    """How much of its name or values the goal mentions."""
    is_level: bool = False
    """It is read again at each time, as a stock is, so its sum over time means nothing."""

    @property
    def as_group(self) -> tuple[str, str]:
        """Its SQL and its label, where it names groups."""
        worded = f"CASE {self.sql} WHEN 1 THEN 'yes' WHEN 0 THEN 'no' END"
        return worded if self.kind == "flag" else self.sql, self.label

    @property
    def adds_up(self) -> bool:
        repeated = self.join is not None or any(
            finding.kind == "repeated" for finding in self.column.findings
        )
        return self.kind == "amount" and adds_up(self.column.name) and not (repeated or self.is_level)


def is_summed(measure: Field | None) -> bool:
    """No measure stands for the number of rows."""
    return measure is None or measure.adds_up


@dataclass(frozen=True)
class Subject:
    """A table, with the columns of those that it refers to."""

    table: Table
    fields: list[Field]
    """The most promising first."""
    only: str = ""
    """A condition on the table's rows."""

    def of(self, *kinds: Kind) -> list[Field]:
        return [field for field in self.fields if field.kind in kinds]

    def source(self, *fields: Field | None) -> str:
        joins = {field.join.right_table: field.join for field in fields if field and field.join}
        joined = (f"\nLEFT JOIN {identifier(name)} ON {condition(join)}" for name, join in joins.items())
        name = identifier(self.table.name)
        return (f"(SELECT * FROM {name} WHERE {self.only}) AS {name}" if self.only else name) + "".join(
            joined
        )


def subjects(briefing: Briefing, goal: str) -> list[Subject]:
    stacked = {part for table in briefing.tables for part in table.parts}
    found = [
        _subject(table, briefing, goal)
        for table in briefing.tables
        if table.rows > 1 and table.name not in stacked
    ]

    def promise(subject: Subject) -> float:
        own = [field for field in subject.fields if not field.join]
        named = max(likeness(subject.table.name, _asked(goal)).values(), default=0)
        variety = len({field.kind for field in subject.fields}) + min(len(own), 6) / 3
        return variety * math.log(subject.table.rows + 1) * (1 + 3 * named + 2 * sum(f.asked for f in own))

    usable = [subject for subject in found if subject.of("amount", "flag", "category", "time")]
    joined = {field.join.right_table for subject in usable for field in subject.fields if field.join}
    usable = [each for each in usable if each.table.name not in joined or each.table.rows > MOST_VALUES]
    return sorted(usable, key=promise, reverse=True)[:MOST_SUBJECTS]


def _subject(table: Table, briefing: Briefing, goal: str) -> Subject:
    tables = {each.name: each for each in briefing.tables}
    lookups = {
        join.right_table: join
        for join in reversed(briefing.joins)
        if join.left_table == table.name != join.right_table and join.cardinality.endswith("to-one")
        if not re.search("json_each|CAST", join.warning or "")
    }
    fields = list(_fields(table, briefing, goal, bool(lookups)))
    for name, join in lookups.items():
        further = _fields(tables[name], briefing, goal, True)
        fields += [
            replace(f, join=join, label=f"{shorten(name, TABLE_CHARS)}.{f.label}")
            for f in further
            if f.column.name != join.right_column
        ]
    fields = list({field.label: field for field in reversed(fields)}.values())[::-1]
    fields.sort(
        key=lambda f: (-f.asked, f.join is not None, not column_name(f.column.name).is_amount, f.column.nulls)
    )
    return Subject(table, fields[:MOST_FIELDS])


def _fields(table: Table, briefing: Briefing, goal: str, qualify: bool) -> Iterator[Field]:
    keys = {j.left_column for j in briefing.joins if j.left_table == table.name}
    keys |= {j.right_column for j in briefing.joins if j.right_table == table.name}
    if found := cleaning.months(table):
        yield Field(found[0].name, found[1], "time", found[0])
    for column in table.columns:
        sql = cleaning.cleaned(
            column, qualified(table.name, column.name) if qualify else identifier(column.name)
        )
        if cleaning.has_stray_text(column):
            known = [value for value in (column.minimum, *column.values) if isinstance(value, int | float)]
            column = column.model_copy(update={"maximum": max(known)})
        if kind := _kind(table, column, column.name in keys):
            if form := calendar(column.name, column.minimum, column.maximum):
                sql = ISO[form].format(sql)
            asked = max(likeness(column.name, _asked(goal)).values(), default=0)
            yield Field(
                column.name, sql, kind, column, asked=max(asked, bool(goal and mentioned(column, goal)))
            )


def _kind(table: Table, column: Column, joins: bool) -> Kind | None:
    low, high, name = column.minimum, column.maximum, column_name(column.name)
    known = table.rows - column.nulls
    if column.distinct < 2 or known < table.rows / 10 or any(f.kind == "json" for f in column.findings):
        return None
    if calendar(column.name, low, high) or all(re.match(r"\d{4}-\d\d(-|$)", str(end)) for end in (low, high)):
        return "time"
    if isinstance(low, str) and isinstance(high, str):
        if column.distinct <= min(MOST_VALUES, known / 2) and not (name.is_id and re.search(r"\d\d", low)):
            return "category"
        wordy = sum(len(str(value)) for value in column.values[:5]) > 300
        return None if name.is_id or wordy or re.search(r"\d{3}|@|://", low + high) else "name"
    if isinstance(low, str) or isinstance(high, str) or low is None or high is None:
        return None
    counts_rows = column.distinct == known == high - low + 1 and (known > 9 or (known > 2 and low in (0, 1)))
    if joins or name.is_id or counts_rows or math.isinf(high - low) or _is_place(column.name, table):
        return None
    if (low, high, column.distinct) == (0, 1, 2):
        return "flag"
    return "category" if name.is_time and column.distinct <= MOST_VALUES else "amount"


def _is_place(name: str, table: Table) -> bool:
    found = PLACES.intersection(words(name))
    mapped = any("latitude" in words(column.name) for column in table.columns)
    return bool(found - {"x", "y"}) or (bool(found) and mapped)


def _asked(goal: str) -> frozenset[str]:
    """In a goal, "return" is no instruction."""
    return terms(goal) | {"return"}.intersection(words(goal))
