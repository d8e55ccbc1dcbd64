"""Apply the mending and rewriting rules to the queries of a cell."""

import ast
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing

from sqlglot import exp

from harness.query import dialects, mending, rewriting
from harness.query.provenance import parse
from harness.query.query import Context, Scope
from harness.session.functions import register
from scouting.briefing import Briefing
from scouting.notation.names import quote

Rule = Callable[[Scope], None]


def edit(cell: str, context: Context, *, mend: bool, rewrite: bool) -> str:
    """The cell to run. If it differs, `context.changes` says how. Only an answering query is rewritten."""
    for literal in _queries(cell):
        query, said = str(literal.value), len(context.changes)
        answering = cell == f"write_answer(sql({ast.get_source_segment(cell, literal)}))"
        edited = _edited(query, context, mend, rewrite and answering)
        if context.changes[said:] and _is_valid(edited, context.briefing):
            cell = _replaced(cell, literal, repr(edited))
        else:
            del context.changes[said:]
    return cell


def apply(rules: Iterable[Rule], tree: exp.Query, context: Context) -> None:
    if tree.find(exp.With):  # its names may hide the tables'
        return
    for rule in rules:
        for select in list(tree.find_all(exp.Select)):
            if scope := Scope.of(select, context):
                rule(scope)


def _edited(query: str, context: Context, mend: bool, rewrite: bool) -> str:
    if mend and not _is_valid(query, context.briefing):
        query = dialects.translate(query, context.changes)
    if (not rewrite and _is_valid(query, context.briefing)) or not (tree := parse(query)):
        return query
    apply(rewriting.BEFORE_MENDING * rewrite, tree, context)
    if mend and not _is_valid(tree.sql(dialect="sqlite"), context.briefing):
        apply(mending.RULES, tree, context)
    apply(rewriting.AFTER_MENDING * rewrite, tree, context)
    return tree.sql(dialect="sqlite")


def _queries(cell: str) -> list[ast.Constant]:
    """The texts that are passed straight to `sql`, the last first."""
    try:
        calls = [node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Call)]
    except SyntaxError:
        return []
    arguments = [call.args[0] for call in calls if call.args and getattr(call.func, "id", "") == "sql"]
    texts = [node for node in arguments if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return sorted(texts, key=lambda node: (node.lineno, node.col_offset), reverse=True)


def _replaced(cell: str, node: ast.expr, text: str) -> str:
    lines = cell.encode().splitlines(keepends=True)  # the offsets count bytes
    last = node.end_lineno or node.lineno
    line = lines[node.lineno - 1][: node.col_offset] + text.encode() + lines[last - 1][node.end_col_offset :]
    return b"".join([*lines[: node.lineno - 1], line, *lines[last:]]).decode()


def _is_valid(query: str, briefing: Briefing) -> bool:
    """Whether SQLite can plan the query, against empty tables. Nothing of it runs."""
    with closing(sqlite3.connect(":memory:")) as empty:
        register(empty)
        try:
            for table in briefing.tables:
                if table.name.lower() in query.lower():
                    columns = ", ".join(quote(column.name) for column in table.columns)
                    empty.execute(f"CREATE TABLE {quote(table.name)} ({columns})")
            empty.execute(f"EXPLAIN {query}")
        except sqlite3.Error:
            return False
    return True
