"""Check that the files of a folder load as its expected.jsonl says.

    python scripts/check_files.py FOLDER [FOLDER ...]

Each line describes one table that `file` must deliver: its number of `rows`, values that stand together in
some row (`a_row_holds`), and totals of some column (`a_column_sums_to`).
"""

import argparse
import math
import sqlite3
import sys
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from harness.data.loaders import discover, load
from harness.data.loaders.schema import quote
from prose.reading import read

Cell = int | float | str | None
Rows = list[tuple[Cell, ...]]


class Case(BaseModel):
    file: str
    rows: int
    a_row_holds: list[list[Cell]] = []
    a_column_sums_to: list[float] = []


def load_tables(path: Path) -> list[Rows]:
    sources = discover([path])
    documents = [read(source.path, source.name) for source in sources if source.kind == "document"]
    with TemporaryDirectory() as folder:
        loaded = load(sources, documents, Path(folder, "data.db"), as_written=False)
        with closing(sqlite3.connect(Path(folder, "data.db"))) as database:
            return [
                database.execute(f"SELECT * FROM {quote(table.name)}").fetchall() for table in loaded.tables
            ]


def same(expected: Cell, found: Cell) -> bool:
    """A number must be stored as one. Text may have become the same integer, or an ISO date."""
    if isinstance(expected, int | float):
        return isinstance(found, int | float) and math.isclose(expected, found)
    if expected is None or found is None:
        return expected is found
    with suppress(ValueError):
        if datetime.strptime(expected, "%m/%d/%Y").date().isoformat() == found:
            return True
    return expected == str(found)


def faults(case: Case, rows: Rows) -> list[str]:
    found = [] if len(rows) == case.rows else [f"{len(rows)} rows, not {case.rows}"]
    for values in case.a_row_holds:
        if not any(all(any(same(value, cell) for cell in row) for value in values) for row in rows):
            found.append(f"no row holds {values}")
    sums = [
        sum(cell for cell in column if isinstance(cell, int | float)) for column in zip(*rows, strict=True)
    ]
    return found + [
        f"no column sums to {t}" for t in case.a_column_sums_to if not any(same(t, s) for s in sums)
    ]


def check(folder: Path) -> bool:
    lines = (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [Case.model_validate_json(line) for line in lines if line.strip()]
    tables = {file: load_tables(folder / file) for file in {case.file for case in cases}}
    held = 0
    for case in cases:
        nearest = min((faults(case, rows) for rows in tables[case.file]), key=len, default=["no table"])
        print("FAIL" if nearest else "ok  ", case.file, "; ".join(nearest))
        held += not nearest
    print(f"{held} of {len(cases)} cases hold in {folder}")
    return held == len(cases)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    results = [check(folder) for folder in parser.parse_args().folders]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
