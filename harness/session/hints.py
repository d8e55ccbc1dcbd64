"""Adding to SQLite's error what the model needs to mend its query."""

import difflib
import re
from collections.abc import Iterable

from harness.session.tokens import tables_named
from scouting.notation.names import quote

SIMILAR = 0.6
MAX_NEAREST = 3
MAX_LISTED = 40
HINTS = {
    "readonly database|may not be modified": (
        "The source tables are read-only. To keep a result, use CREATE TEMP TABLE name AS SELECT ..."
    ),
    "not authorized|authorization denied|too many attached": (
        "Other files and SQLite's settings are out of reach. All the tables are loaded: see schema()."
    ),
    "no such function|syntax error": "The dialect is SQLite.",
    "misuse of aggregate": "Filter on an aggregate with HAVING, or compute it in a subquery.",
}


def explain(message: str, sql: str, tables: dict[str, list[str]]) -> str:
    kind, _, name = message.partition(": ")
    if kind == "no such table":
        hints = _table_hints(name.removeprefix("main."), tables)
    elif kind == "no such column":
        hints = _column_hints(name, sql, tables)
    elif kind == "ambiguous column name":
        owners = _owners(name, tables_named(sql, tables))
        hints = [f"It is in {_listed(owners)}: put the table or its alias before it."] if owners else []
    else:
        hints = [hint for pattern, hint in HINTS.items() if re.search(pattern, message)]
    return "\n".join([message, *hints])


def nearest(name: str, names: Iterable[str], cutoff: float = SIMILAR) -> list[str]:
    """The most similar names, whatever their case, spaces and underscores."""
    by_key = {_key(other): other for other in names}
    return [by_key[key] for key in difflib.get_close_matches(_key(name), by_key, MAX_NEAREST, cutoff)]


def _table_hints(name: str, tables: dict[str, list[str]]) -> list[str]:
    hints = [f"Nearest: {_listed(close)}."] if (close := nearest(name, tables)) else []
    if owners := _owners(name, tables):
        hints.append(f"{name} is a column of {_listed(owners)}.")
    return [*hints, f"Tables: {_listed(tables)}."]


def _column_hints(name: str, sql: str, tables: dict[str, list[str]]) -> list[str]:
    column = name if quote(name) in sql else name.rpartition(".")[2]
    named = tables_named(sql, tables)
    hints = []
    if owners := _owners(column, tables):
        remedy = "Check the table or alias before it." if named.keys() & owners else "Join that table."
        hints.append(f"{_spelt(column)} is a column of {_listed(owners)}. {remedy}")
    else:
        for scope in named, tables:
            if close := nearest(column, (other for columns in scope.values() for other in columns)):
                places = [f"{_spelt(other)} (in {_listed(_owners(other, scope))})" for other in close]
                hints.append(f"Nearest: {', '.join(places)}.")
                break
        if quote(name) in sql:
            hints.append(f"If you meant text, use single quotes: {quote(name, chr(39))}.")
    return [*hints, *(f"Columns of {_spelt(table)}: {_listed(columns)}." for table, columns in named.items())]


def _owners(column: str, tables: dict[str, list[str]]) -> list[str]:
    return [table for table, columns in tables.items() if column.lower() in map(str.lower, columns)]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _spelt(name: str) -> str:
    return name if name.isidentifier() else quote(name)


def _listed(names: Iterable[str]) -> str:
    spelt = [_spelt(name) for name in names]
    more = f" and {len(spelt) - MAX_LISTED} more" if len(spelt) > MAX_LISTED else ""
    return ", ".join(spelt[:MAX_LISTED]) + more
