"""The schema for a model that only writes SQL. What every question on a database shares comes first."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from harness.query.aliases import Aliases
from harness.query.focus import ends, focus
from harness.query.linking import Place, find_values
from scouting import tokens
from scouting.briefing import Briefing, Column, Join, Table
from scouting.notation.names import identifier
from scouting.relevance import rank, terms
from scouting.spelling import literal

WHOLE_TOKENS = 600
"""Up to here every table is shown, so that the model reads the schema once for all questions."""
MOST_TABLES, MOST_COLUMNS = 12, 45
FEW_VALUES, SAMPLE_CHARS, FEW_COLUMNS = 5, 28, 24


@dataclass(frozen=True)
class Angle:
    """A way of showing the schema. Attempts that see it differently make different mistakes."""

    backwards: bool = False
    samples: bool = False
    """A value of every column."""
    narrow: bool = False
    """Only the tables and the definitions that the question's words point at, however few there are."""


ANGLES = (
    Angle(),
    Angle(narrow=True, samples=True),
    Angle(backwards=True),
    Angle(backwards=True, narrow=True),
    Angle(samples=True),
)


@dataclass(frozen=True)
class View:
    """The part of a database that the model is shown."""

    tables: Sequence[Table]
    """The most relevant first."""
    joins: Sequence[Join]
    places: Sequence[Place]
    question: str
    alias: Aliases
    focused: bool
    """Without it, the model sees the names alone."""
    angle: Angle

    @classmethod
    def of(
        cls,
        briefing: Briefing,
        question: str,
        alias: Aliases,
        focused: bool,
        needed: Collection[str] = (),
        angle: Angle = ANGLES[0],
    ) -> "View":
        ranked = [match.table for match in rank(briefing, question)]
        if not focused:
            return cls(ranked[:MOST_TABLES], [], [], question, alias, False, angle)
        parts = {part for table in ranked for part in table.parts}
        places = [place for place in find_values(briefing, question) if place.table not in parts]
        ranked = [
            table for table in ranked if table.name not in parts or table.name.lower() in question.lower()
        ]
        whole = cls(ranked, briefing.joins, places, question, alias, True, angle)
        if (
            len(ranked) <= 2 * MOST_TABLES
            and not angle.narrow
            and tokens.count(whole.schema()) <= WHOLE_TOKENS
        ):
            return whole
        view = replace(whole, tables=[match.table for match in focus(briefing, question, needed)])
        shown = {table.name for table in view.tables}
        near = {end for join in briefing.joins if shown.intersection(ends(join)) for end in ends(join)}
        for table in sorted(ranked, key=lambda table: table.name not in near)[
            : MOST_TABLES * (not angle.narrow)
        ]:
            wider = replace(view, tables=[*view.tables, table])
            if table.name not in shown and tokens.count(wider.schema()) <= WHOLE_TOKENS:
                view = wider
        return view

    def text(self, budget: int) -> str:
        """The least relevant tables are left out if they do not fit in `budget` tokens."""
        shown = {table.name for table in self.tables}
        hints = [
            f"-- {literal(place.value)} is in {self.alias(place.table)}.{self.alias(place.column)}"
            for place in self.places
            if place.table in shown
        ]
        text = "\n".join([self.schema(), *hints])
        fits = len(self.tables) < 2 or tokens.count(text) <= budget
        return text if fits else replace(self, tables=self.tables[:-1]).text(budget)

    def schema(self) -> str:
        tables = sorted(self.tables, key=lambda table: table.name.lower(), reverse=self.angle.backwards)
        return "\n".join(map(self._create, tables))

    def _create(self, table: Table) -> str:
        columns = ", ".join(self._column(table, column) for column in self.columns(table))
        return (
            f"CREATE TABLE {self.alias(table.name) if self.focused else identifier(table.name)} ({columns});"
        )

    def columns(self, table: Table) -> list[Column]:
        """Of a wide table, the keys and those that the question touches come before the rest."""
        keys = {*table.key, *(join.left_column for join in self.joins if join.left_table == table.name)}
        keys |= {place.column for place in self.places if place.table == table.name}
        asked = terms(self.question)
        wanted = sorted(table.columns, key=lambda c: (c.name not in keys, -len(terms(c.name) & asked)))
        kept = {column.name for column in wanted[:MOST_COLUMNS]}
        return [column for column in table.columns if column.name in kept]

    def _column(self, table: Table, column: Column) -> str:
        if not self.focused:
            return identifier(column.name)
        shown, line = {table.name for table in self.tables}, f"{self.alias(column.name)} {kind_of(column)}"
        remarks = [note.detail for note in column.notes if note.kind == "described"]
        remarks += ["one id has several rows"] * _repeats_own_id(table, column)
        keys = (j for j in self.joins if (j.left_table, j.left_column) == (table.name, column.name))
        if join := next((join for join in keys if join.right_table in shown), None):
            line += f" REFERENCES {self.alias(join.right_table)}({self.alias(join.right_column)})"
        elif table.key == [column.name] and kind_of(column) == "INT":
            line += " PRIMARY KEY"
        elif samples := self._samples(column):
            remarks.append(", ".join(map(literal, samples)))
        return f"{line} /* {'; '.join(remarks).replace('*/', '')} */" if remarks else line

    def _samples(self, column: Column) -> list[str | int | float]:
        """All the values of a short list. Else one, if there is room: reading is most of the time."""
        values = sorted(column.values, key=str) if column.complete else column.values
        values = [value for value in values if len(str(value)) <= SAMPLE_CHARS]
        has_room = self.angle.samples or sum(len(table.columns) for table in self.tables) <= FEW_COLUMNS
        if kind_of(column) != "TEXT":
            return [
                *values[: self.angle.samples or (has_room and kind_of(column) == "DATE")],
                *column.words[:2],
            ]
        return values if column.complete and len(values) <= FEW_VALUES else values[:has_room]


def _repeats_own_id(table: Table, column: Column) -> bool:
    """As in an export of orders that has a row for each item."""
    is_own = terms(column.name) == terms(table.name) and column.name.lower().endswith("id")
    return is_own and column.distinct < 0.9 * (table.rows - column.nulls)


def kind_of(column: Column) -> str:
    least = column.minimum if column.minimum is not None else next(iter(column.values), "")
    if isinstance(least, str):
        return "DATE" if re.match(r"\d{4}-\d\d-\d\d", least) else "TEXT"
    return "INT" if isinstance(least, int) else "REAL"


def condition(join: Join) -> str:
    return (
        f"{qualified(join.left_table, join.left_column)} = {qualified(join.right_table, join.right_column)}"
    )


def qualified(table: str, column: str) -> str:
    return f"{identifier(table)}.{identifier(column)}"
