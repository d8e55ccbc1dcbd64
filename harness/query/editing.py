"""Apply the rules of mending and rewriting to a query, and find the queries of a cell."""

import ast
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from sqlglot import exp

from harness.query import mending
from harness.query.provenance import parse
from harness.query.scope import Context, Scope
from harness.session.functions import register
from harness.session.moments import UNITS
from scouting.briefing import Briefing
from scouting.notation.names import quote

Rule = Callable[[Scope], None]

MOST_VARIANTS = 3
_MENDABLE = ("no such column", "no such table", "ambiguous", "misuse of aggregate", "HAVING", "a GROUP BY")
_STATEMENT = re.compile(
    r"(?i)\s*(select|with|values|pragma|explain|create|insert|update|delete|drop|alter)\b"
)


def scopes(tree: exp.Query, context: Context) -> Iterator[Scope]:
    return filter(None, (Scope.of(select, context) for select in list(tree.find_all(exp.Select))))


def variants(query: str, context: Context, rules: Iterable[Rule]) -> Iterator[tuple[str, Context]]:
    """The edited query with what was changed, and then the same with each choice made another way."""
    turns: list[int | None] = [None]
    for turned in turns:
        if not (tree := parse(query)):
            return
        own = replace(context, changes=[], choices=[], guesses=0, turned=turned)
        mending.unknown_tables(tree, own)
        for rule in rules:
            for scope in scopes(tree, own):
                rule(scope)
        if turned is None:
            turns += [at for at, options in enumerate(own.choices) if options > 1][: MOST_VARIANTS - 1]
        if own.changes and not is_mendable(edited := tree.sql(dialect="sqlite"), context.briefing):
            yield edited, own


def mend_cell(cell: str, context: Context) -> tuple[str, list[str]]:
    """A model that reads errors is left to choose, so only a query with one mended reading is changed."""
    changes = []
    for literal in _queries(cell):
        if not _refusal(written := str(literal.value), context.briefing):
            continue
        query = _with_quotes(written, context.briefing)  # it has one reading, so the model is not told
        if is_mendable(query, context.briefing):
            found = list(variants(query, context, mending.RULES))
            if len(found) == 1 and not found[0][1].guesses:
                query = found[0][0]
                changes += found[0][1].changes
        if query != written:
            cell = _replaced(cell, literal, repr(query))
    return cell, list(dict.fromkeys(changes))


def _with_quotes(query: str, briefing: Briefing) -> str:
    """Round each name of several words that is written bare."""
    used = [table for table in briefing.tables if table.name.lower() in query.lower()]
    names = {name for table in used for name in (table.name, *(column.name for column in table.columns))}
    if not (
        spaced := sorted(
            (n for n in names if re.fullmatch(r"[^\W\d]\w*([ -]\w+)+", n)), key=len, reverse=True
        )
    ):
        return query
    bare = rf"(?i)(?P<name>\b(?:{'|'.join(map(re.escape, spaced))})\b)|'[^']*'|\"[^\"]*\"|`[^`]*`|\[[^\]]*\]"
    return re.sub(bare, lambda found: quote(found[0]) if found["name"] else found[0], query)


def is_sql(line: str, briefing: Briefing) -> bool:
    """Whether a person has typed SQL, and not a question such as "select customers from Peru"."""
    if not (start := _STATEMENT.match(line)):
        return False
    if line.rstrip().endswith(";") or (start[0].isupper() and start[1].lower() != "with"):
        return True
    if not (tree := parse(line)):
        return False
    known = {table.name.lower() for table in briefing.tables} | {each.alias.lower() for each in tree.ctes}
    used = {table.name.lower() for table in tree.find_all(exp.Table)}
    return bool(used & known) or "*" in line or not tree.find(exp.Column)


def answering(query: str) -> str:
    return f"write_answer(sql({query!r}))"


def answering_query(cell: str) -> str | None:
    """The query of a cell that only answers with its result."""
    whole = (n for n in _queries(cell) if cell == f"write_answer(sql({ast.get_source_segment(cell, n)}))")
    return next((str(node.value) for node in whole), None)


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


def is_mendable(query: str, briefing: Briefing) -> bool:
    """Whether SQLite refuses its names or its grouping, against empty tables. Dialects are the session's."""
    error = _refusal(query, briefing)
    name = error.rpartition(" ")[2].lower()
    is_unit = name in UNITS and re.search(rf"(?i)(diff|add|part|trunc)\w*\s*\(\s*{name}\s*,", query)
    return error.startswith(_MENDABLE) and not is_unit


def _refusal(query: str, briefing: Briefing) -> str:
    with closing(sqlite3.connect(":memory:")) as empty:
        register(empty)
        try:
            for table in briefing.tables:
                if table.name.lower().replace('"', '""') in query.lower():
                    columns = ", ".join(quote(column.name) for column in table.columns)
                    empty.execute(f"CREATE TABLE {quote(table.name)} ({columns})")
            empty.execute(f"EXPLAIN {query}")
        except sqlite3.Error as error:
            return str(error)
    return ""
