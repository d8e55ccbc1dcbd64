"""The schema for a model that only writes SQL: names, joins, and where the question's values are."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from harness.query.focus import ends, focus
from scouting import tokens
from scouting.briefing import Briefing, Column, Join
from scouting.notation.names import identifier, identifiers
from scouting.relevance import Match, rank
from scouting.spelling import literal

MOST_TABLES = 12
MOST_COLUMNS = 30
MOST_VALUES = 2


@dataclass(frozen=True)
class Angle:
    """A way of showing the schema. Attempts that see it differently make different mistakes."""

    backwards: bool = False
    samples: bool = False
    """A value of each column."""
    wider: bool = False
    """One more table that joins those in focus."""


ANGLES = (
    Angle(),
    Angle(backwards=True),
    Angle(samples=True),
    Angle(wider=True),
    Angle(backwards=True, samples=True, wider=True),
)


@dataclass(frozen=True)
class View:
    """The part of a database that the model is shown."""

    matches: list[Match]
    joins: list[Join]
    focused: bool
    """Whether the joins and the places of the question's values are shown too."""
    angle: Angle

    @classmethod
    def of(
        cls,
        briefing: Briefing,
        question: str,
        focused: bool,
        needed: Collection[str] = (),
        angle: Angle = ANGLES[0],
    ) -> "View":
        matches = focus(briefing, question, needed) if focused else rank(briefing, question)[:MOST_TABLES]
        if angle.wider:
            names = {match.table.name for match in matches}
            near = {end for join in briefing.joins if names.intersection(ends(join)) for end in ends(join)}
            matches += [match for match in rank(briefing, question) if match.table.name in near - names][:1]
        names = {match.table.name for match in matches}
        return cls(matches, [join for join in briefing.joins if names.issuperset(ends(join))], focused, angle)

    def text(self, budget: int) -> str:
        """The least relevant tables are left out if they do not fit in `budget` tokens."""
        names = {match.table.name for match in self.matches}
        lines = [_create(match, self.angle) for match in self.matches][:: -1 if self.angle.backwards else 1]
        if self.focused:
            lines += [f"-- join: {condition(join)}" for join in self.joins if names.issuperset(ends(join))]
            lines += [
                f"-- {literal(value)} is in {qualified(match.table.name, column)}"
                for match in self.matches
                for column, values in match.columns.items()
                for value in values[:MOST_VALUES]
            ]
        text = "\n".join(lines)
        fits = len(self.matches) < 2 or tokens.count(text) <= budget
        return text if fits else replace(self, matches=self.matches[:-1]).text(budget)


def _create(match: Match, angle: Angle) -> str:
    shown = columns(match)[:: -1 if angle.backwards else 1]
    line = f"CREATE TABLE {identifier(match.table.name)} ({identifiers(column.name for column in shown)});"
    samples = [literal(column.values[0]) if column.values else "NULL" for column in shown]
    return f"{line} -- such as ({', '.join(samples)})" if angle.samples else line


def columns(match: Match) -> list[Column]:
    """Of a wide table, the key and those that the question touches come before the rest."""
    table = match.table
    wanted = sorted(table.columns, key=lambda c: c.name not in match.columns and c.name not in table.key)
    kept = {column.name for column in wanted[:MOST_COLUMNS]}
    return [column for column in table.columns if column.name in kept]


def condition(join: Join) -> str:
    return (
        f"{qualified(join.left_table, join.left_column)} = {qualified(join.right_table, join.right_column)}"
    )


def qualified(table: str, column: str) -> str:
    return f"{identifier(table)}.{identifier(column)}"
