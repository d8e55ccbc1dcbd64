"""A child process that writes the rows of tables and views to files. `computing` starts and watches it.

It is run as a script and imports nothing of ours, so that it starts at once.
"""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

OVER = "over"
"""What a query past its limits gives as its fault."""
BATCH_ROWS = 20_000
OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_access": False,
}
SMALL_BYTES = 16 * 2**20


def dump_sqlite(database: str, jobs: list[Any], steps: int) -> Iterator[str]:
    """Each to a database with the table `dump`, whose columns have no type and so keep any value."""
    import sqlite3

    size = Path(database).stat().st_size
    for name, file, room in jobs:
        with closing(sqlite3.connect(file, isolation_level=None)) as out:
            out.execute("PRAGMA journal_mode = OFF")
            out.execute("PRAGMA synchronous = OFF")
            if size < SMALL_BYTES:  # memory is watched, and temporary files cannot be
                out.execute("PRAGMA temp_store = MEMORY")
            out.execute(f"PRAGMA max_page_count = {room // out.execute('PRAGMA page_size').fetchone()[0]}")
            out.execute("ATTACH ? AS source", [database])
            out.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(size + SMALL_BYTES, 10**9))
            out.set_progress_handler(lambda: 1, steps)
            try:
                width = len(out.execute(f"SELECT * FROM source.{name} LIMIT 0").description)
                out.execute(f"CREATE TABLE dump ({', '.join(f'c{n}' for n in range(width))})")
                out.execute(f"INSERT INTO main.dump SELECT * FROM source.{name}")
                fault = ""
            except sqlite3.Error as error:
                limits = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_TOOBIG, sqlite3.SQLITE_INTERRUPT)
                fault = OVER if error.sqlite_errorcode in limits else f"SQLite says {str(error)!r}"
        yield fault


def dump_duckdb(database: str, jobs: list[Any], _steps: int) -> Iterator[str]:
    """Each to a stream of Arrow batches."""
    import duckdb
    import pyarrow as pa

    with duckdb.connect(database, True, OFFLINE | {"temp_directory": "", "threads": 2}) as source:
        for name, file, room in jobs:
            try:
                with source.cursor() as cursor, pa.OSFile(file, "wb") as sink:
                    rows = cursor.sql(f"FROM {name}").to_arrow_reader(BATCH_ROWS)
                    with pa.ipc.new_stream(sink, rows.schema) as out:
                        for batch in rows:
                            if (room := room - max(batch.nbytes, len(batch))) < 0:
                                break
                            out.write_batch(batch)
                fault = OVER if room < 0 else ""
            except (duckdb.Error, pa.ArrowException, OSError) as error:
                fault = f"DuckDB says {str(error).splitlines()[0]!r}"
            yield fault


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    engine, *order = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for outcome in {"sqlite": dump_sqlite, "duckdb": dump_duckdb}[engine](*order):
        print(json.dumps(outcome), flush=True)
