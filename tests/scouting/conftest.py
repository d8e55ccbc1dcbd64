import sqlite3
from contextlib import closing
from itertools import count

import pytest

from scouting.notation.names import quote
from scouting.profiles import ColumnProfile, TableProfile
from scouting.scout import scout

TYPES = {int: "INTEGER", float: "REAL", str: "TEXT", bytes: "BLOB"}


def profile(connection, table):
    columns = []
    for _, name, declared, *_ in connection.execute(f"PRAGMA table_info({quote(table)})").fetchall():
        c = quote(name)
        query = f"SELECT count(*), count({c}), count(DISTINCT {c}), min({c}), max({c}) FROM {quote(table)}"
        rows, filled, distinct, *ends = connection.execute(query).fetchone()
        low, high = (None if isinstance(end, bytes) else end for end in ends)
        columns.append(
            ColumnProfile(
                name=name, type=declared, nulls=rows - filled, distinct=distinct, minimum=low, maximum=high
            )
        )
    return TableProfile(name=table, source=f"{table}.csv", rows=rows, columns=columns)


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    """Write `{table: {column: values}}`, then run `script`. Gives the file and its profiles."""
    folder, numbers = tmp_path_factory.mktemp("scouting"), count()

    def write(tables, script=""):
        path = folder / f"a[1]'s #{next(numbers)}%.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            for table, columns in tables.items():
                kinds = [
                    next((TYPES[type(v)] for v in values if v is not None), "TEXT")
                    for values in columns.values()
                ]
                declared = ", ".join(
                    f"{quote(name)} {kind}" for name, kind in zip(columns, kinds, strict=True)
                )
                connection.execute(f"CREATE TABLE {quote(table)} ({declared})")
                insert = f"INSERT INTO {quote(table)} VALUES ({', '.join('?' * len(columns))})"
                connection.executemany(insert, zip(*columns.values(), strict=True))
            connection.executescript(script)
            names = connection.execute(
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
            ).fetchall()
            return path, [profile(connection, name) for (name,) in names]

    return write


@pytest.fixture(scope="session")
def brief(database):
    return lambda tables, script="": scout(*database(tables, script))
