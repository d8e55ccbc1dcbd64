"""The schema for a model that only writes SQL: the tables that the question touches, and little else."""

from scouting import tokens
from scouting.briefing import Briefing, Join
from scouting.relevance import Match, rank
from scouting.spelling import identifier, literal

MOST_TABLES = 5
MOST_COLUMNS = 30
MOST_VALUES = 2


def compact(briefing: Briefing, question: str, budget: int) -> str:
    ranked = rank(briefing, question)
    shown = ([match for match in ranked if match.score] or ranked)[:MOST_TABLES]
    while len(shown) > 1 and tokens.count(_schema(shown, briefing.joins)) > budget:
        shown.pop()
    return _schema(shown, briefing.joins)


def _schema(shown: list[Match], joins: list[Join]) -> str:
    names = {match.table.name for match in shown}
    lines = [_create(match) for match in shown]
    lines += [
        f"-- join: {_column(j.left_table, j.left_column)} = {_column(j.right_table, j.right_column)}"
        for j in joins
        if {j.left_table, j.right_table} <= names
    ]
    lines += [
        f"-- {literal(value)} is in {_column(match.table.name, column)}"
        for match in shown
        for column, values in match.columns.items()
        for value in values[:MOST_VALUES]
    ]
    return "\n".join(lines)


def _create(match: Match) -> str:
    table = match.table
    wanted = sorted(table.columns, key=lambda c: c.name not in match.columns and c.name not in table.key)
    kept = {column.name for column in wanted[:MOST_COLUMNS]}
    columns = ", ".join(identifier(column.name) for column in table.columns if column.name in kept)
    return f"CREATE TABLE {identifier(table.name)} ({columns});"


def _column(table: str, column: str) -> str:
    return f"{identifier(table)}.{identifier(column)}"
