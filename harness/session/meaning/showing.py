"""Showing an answer's selected cells as their source spelt them. All computing is over by then."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlglot import exp

from harness.data.catalog import ROW, Entry, companion
from harness.session.meaning.names import Origin, Source
from harness.session.meaning.query import Query
from harness.session.meaning.reading import Reader
from harness.session.meaning.syntax import call_name, span
from harness.session.messages import Table
from scouting.notation.names import quote


def show_as_written(answer: Table, sql: str, params: Any, reader: Reader) -> None:
    """A word among numbers is always shown, since NULL would hide it."""
    if not reader.evidence.has_spellings or not (query := reader.parsed(sql)):
        return
    outputs = list(query.names.outputs(query.tree))
    shown = {
        at: (entry, source)
        for at, (_, origin, source) in enumerate(outputs)
        if (entry := _entry(query, origin)) and entry.respelt and (entry.as_written or entry.has_words)
    }
    with suppress(sqlite3.Error):
        if shown and not _by_row(answer, query, shown, params, reader):
            names = reader.engine.run(f"SELECT * FROM ({sql}\n) LIMIT 0", params).names
            for at, (entry, _) in shown.items():
                if entry.as_written and len(names) == len(outputs):
                    _by_value(
                        answer, [at] if names == answer.columns else _named(answer, names[at]), entry, reader
                    )


def _named(answer: Table, name: str) -> list[int]:
    return [at for at, column in enumerate(answer.columns) if column == name]


def _entry(query: Query, origin: Origin) -> Entry | None:
    """The latest of some dates is one of their cells. The largest of some numbers is a figure."""
    origin = query.names.origin(origin)
    if isinstance(origin, exp.Expr) and call_name(origin) in ("min", "max") and len(origin.expressions) == 1:
        entry = _entry(query, origin.expressions[0])
        return entry if entry and entry.kind != "number" else None
    return None if isinstance(origin, exp.Expr) else query.evidence.entry(origin)


def _by_row(
    answer: Table, query: Query, shown: dict[int, tuple[Entry, Source | None]], params: Any, reader: Reader
) -> bool:
    """If the answer is the query's own result, each cell gets its own row's text."""
    spellings = [entry.spelling(source.alias) for entry, source in shown.values() if source and source.table]
    if not isinstance(query.tree, exp.Select) or len(spellings) < len(shown):
        return False
    end = span(query.tree.expressions[-1])[1]
    rows = reader.engine.run(f"{query.sql[:end]}, {', '.join(spellings)}{query.sql[end:]}", params).rows
    width = len(answer.columns)
    if [list(row[: -len(shown)]) for row in rows] != answer.rows:
        return False
    for row, found in zip(answer.rows, rows, strict=True):
        for (at, (entry, _)), text in zip(shown.items(), found[width:], strict=True):
            if text is not None and (entry.as_written or row[at] is None):
                row[at] = text
    return True


def _by_value(answer: Table, places: Sequence[int], entry: Entry, reader: Reader) -> None:
    """Otherwise a value gets the spelling that it first had. One that was computed has none."""
    column = quote(entry.column)
    pairs = reader.engine.run(
        f"SELECT t.{column}, w.{column}, min(t._rowid_) FROM main.{quote(entry.table)} AS t"
        f" LEFT JOIN main.{quote(companion(entry.table))} AS w ON w.{ROW} = t._rowid_"
        f" WHERE t.{column} NOTNULL GROUP BY 1"
    ).rows
    spelt = {value: text for value, text, _ in pairs if text is not None}
    for at in places:
        for row in answer.rows:
            row[at] = spelt.get(row[at], row[at])
