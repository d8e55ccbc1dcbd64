"""Apply the mending and rewriting rules to the query of a reply."""

import ast
import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from harness.aids import mending, rewriting
from harness.aids.query import Context, Scope
from harness.session.functions import register
from scouting.briefing import Briefing
from scouting.spelling import quoted

ANSWERING = re.compile(r"write_answer\(sql\((.*)\)\)", re.DOTALL)
"""The cell that repair makes of a reply's query."""


def edit(cell: str, context: Context, *, mend: bool, rewrite: bool) -> str:
    """The cell to run. If it differs, `context.changes` says how."""
    answering = ANSWERING.fullmatch(cell)
    try:
        tree = sqlglot.parse_one(ast.literal_eval(answering[1]), read="sqlite") if answering else None
    except (SqlglotError, SyntaxError, ValueError, TypeError, RecursionError):
        tree = None
    if not isinstance(tree, exp.Query) or tree.find(exp.With):  # its names may hide the tables'
        return cell
    _apply(rewriting.BEFORE_MENDING * rewrite, tree, context)
    if mend and not _is_valid(tree.sql(dialect="sqlite"), context.briefing):
        _apply(mending.RULES, tree, context)
    _apply(rewriting.AFTER_MENDING * rewrite, tree, context)
    return f"write_answer(sql({tree.sql(dialect='sqlite')!r}))" if context.changes else cell


def _apply(rules: Iterable[Callable[[Scope], None]], tree: exp.Expr, context: Context) -> None:
    for rule in rules:
        for select in list(tree.find_all(exp.Select)):
            if scope := Scope.of(select, context):
                rule(scope)


def _is_valid(query: str, briefing: Briefing) -> bool:
    """Whether SQLite can plan the query, against empty tables. Nothing of it runs."""
    with closing(sqlite3.connect(":memory:")) as empty:
        register(empty)
        try:
            for table in briefing.tables:
                if table.name.lower() in query.lower():
                    columns = ", ".join(quoted(column.name) for column in table.columns)
                    empty.execute(f"CREATE TABLE {quoted(table.name)} ({columns})")
            empty.execute(f"EXPLAIN {query}")
        except sqlite3.Error:
            return False
    return True
