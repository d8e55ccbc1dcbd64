"""What dataset.toml says of the loaded tables, checked against them and added to the briefing."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from harness.data.dataset import Dataset, Key, nearest
from scouting.briefing import Briefing, Cardinality, Column, Join, Table
from scouting.notation.names import quote
from scouting.notes import Note

_CARDINALITIES: list[Cardinality] = ["many-to-many", "many-to-one", "one-to-many", "one-to-one"]
_FAULTS = ("no such column", "no such table", "near ", "incomplete input", "unrecognized token")
"""Others may pass in the session, which has more functions."""


def add_stated(dataset: Dataset, briefing: Briefing, database: Path) -> None:
    places = {f"{t.name}.{c.name}".lower(): (t, c) for t in briefing.tables for c in t.columns}

    def place(name: str, key: Key) -> tuple[Table, Column]:
        if not (found := places.get(name.lower().replace('"', ""))):
            known = [f"{table.name}.{column.name}" for table, column in places.values()]
            raise dataset.error(key, f"there is no column {name}; {nearest(name, known)}")
        return found

    for name, text in dataset.parts.columns.items():
        place(name, ["columns", name])[1].notes.insert(0, Note("described", "it means", text))
    with closing(sqlite3.connect(database)) as connection:
        for number, stated in enumerate(dataset.parts.joins):
            ends = [place(getattr(stated, side), ["joins", number, side]) for side in ("left", "right")]
            if not (join := _measured(connection, *ends)).matched:
                problem = f"no value of {stated.left} is in {stated.right}; correct or remove this join"
                raise dataset.error(["joins", number, "left"], problem)
            others = [
                known
                for known in briefing.joins
                if join.left != known.left and {known.left, known.right} != {join.left, join.right}
            ]
            briefing.joins = [join, *others]
        for term, sql in dataset.parts.definitions.items():
            if fault := _fault_of_expression(connection, sql, briefing):
                raise dataset.error(["definitions", term], f"SQLite says {fault!r}; correct the definition")


def check_examples(dataset: Dataset, database: Path) -> None:
    faults = faults_of([example.sql for example in dataset.parts.examples], database)
    for number, fault in enumerate(faults):
        if fault:
            raise dataset.error(["examples", number, "sql"], f"SQLite says {fault!r}; correct the query")


def faults_of(queries: list[str], database: Path) -> list[str | None]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
        return [_fault(connection, query) for query in queries]


def _measured(
    connection: sqlite3.Connection, left: tuple[Table, Column], right: tuple[Table, Column]
) -> Join:
    (ours, column), (theirs, key) = ((quote(table.name), quote(each.name)) for table, each in (left, right))
    (matched,) = connection.execute(
        f"SELECT avg({column} IN (SELECT {key} FROM {theirs})) FROM {ours} WHERE {column} NOTNULL"
    ).fetchone()
    left_unique, right_unique = (each.distinct >= table.rows - each.nulls for table, each in (left, right))
    return Join(
        left_table=left[0].name,
        left_column=left[1].name,
        right_table=right[0].name,
        right_column=right[1].name,
        cardinality=_CARDINALITIES[2 * left_unique + right_unique],
        matched=matched or 0,
        declared=True,
        evidence="stated in dataset.toml",
    )


def _fault(connection: sqlite3.Connection, query: str) -> str | None:
    """Nothing of the query runs."""
    if not re.match(r"(?i)\s*(SELECT|WITH)\b", query):
        return "it is not a query"
    try:
        connection.execute(f"EXPLAIN {query}")
    except (sqlite3.Error, ValueError) as error:
        return str(error) if str(error).startswith(_FAULTS) else None
    return None


def _fault_of_expression(connection: sqlite3.Connection, sql: str, briefing: Briefing) -> str | None:
    """Against every table that has a name which it uses."""
    text = sql.lower()
    used = [
        t for t in briefing.tables if any(n.lower() in text for n in [t.name, *(c.name for c in t.columns)])
    ]
    tables = ", ".join(quote(table.name) for table in used[:60])
    return _fault(connection, f"SELECT ({sql}) FROM {tables or '(SELECT 1)'}")
