"""Check that the files of a folder load as its expected.jsonl says.

    python scripts/check_files.py FOLDER [FOLDER ...] [--only 'sales.csv,*.pdf'] [--show]

Each line describes one table that `file` must deliver: its number of `rows`, values that stand together in
some row (`a_row_holds`), and totals of some column (`a_column_sums_to`). With `a_note_names`, some note must
hold that word.

A case that fails is REFUSED if its file gave no table, WARNED if the load warned or a note names the line of
dataset.toml that settles it, and otherwise SILENT.
"""

import argparse
import math
import sqlite3
import sys
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from harness.data.loaders import discover, load
from prose.errors import ProseError
from prose.reading import read
from runs.errors import HarnessError
from scouting.notation.names import quote

Cell = int | float | str | None
Rows = list[tuple[Cell, ...]]

SHOWN_ROWS = 12


class Case(BaseModel):
    file: str
    rows: int | None = None
    a_row_holds: list[list[Cell]] = []
    a_column_sums_to: list[float] = []
    a_note_names: str = ""


@dataclass
class Delivered:
    tables: dict[str, Rows]
    """The rows of each table, under its name and its columns' names."""
    notes: list[str]
    warnings: list[str]


def deliver(path: Path) -> Delivered:
    with TemporaryDirectory() as folder:
        try:
            sources = discover([path])
            documents = [read(source.path, source.name) for source in sources if source.kind == "document"]
            loaded = load(sources, documents, Path(folder, "data.db"), as_written=False)
        except (HarnessError, ProseError) as error:
            return Delivered({}, [], [str(error)])
        tables, notes = {}, []
        with closing(sqlite3.connect(Path(folder, "data.db"))) as database:
            for table in loaded.tables:
                rows = database.execute(f"SELECT * FROM {quote(table.name)}")
                tables[f"{table.name}({', '.join(column[0] for column in rows.description)})"] = list(rows)
                notes += [
                    *map(str, table.notes),
                    *(f"{c.name}: {note}" for c in table.columns for note in c.notes),
                ]
    problems = [problem for document in documents for problem in document.problems]
    return Delivered(tables, notes, loaded.warnings + problems)


def same(expected: Cell, found: Cell) -> bool:
    """A number must be stored as one. Text may have become the same integer, or an ISO date."""
    if isinstance(expected, int | float):
        return isinstance(found, int | float) and math.isclose(expected, found)
    if expected is None or found is None:
        return expected is found
    for spelling, iso in (("%m/%d/%Y", "%Y-%m-%d"), ("%B %Y", "%Y-%m")):
        with suppress(ValueError):
            if datetime.strptime(expected, spelling).strftime(iso) == found:
                return True
    return expected == str(found)


def faults(case: Case, rows: Rows) -> list[str]:
    found = [] if case.rows in (None, len(rows)) else [f"{len(rows)} rows, not {case.rows}"]
    for values in case.a_row_holds:
        if not any(all(any(same(value, cell) for cell in row) for value in values) for row in rows):
            found.append(f"no row holds {values}")
    sums = [
        sum(cell for cell in column if isinstance(cell, int | float)) for column in zip(*rows, strict=True)
    ]
    return found + [
        f"no column sums to {t}" for t in case.a_column_sums_to if not any(same(t, s) for s in sums)
    ]


def judge(case: Case, delivered: Delivered) -> tuple[str, list[str]]:
    """A verdict, and its reasons."""
    if not delivered.tables:
        return "REFUSED", delivered.warnings
    nearest = min((faults(case, rows) for rows in delivered.tables.values()), key=len)
    if case.a_note_names.lower() not in " ".join(delivered.notes + delivered.warnings).lower():
        nearest.append(f"no note names {case.a_note_names}")
    if not nearest:
        return "ok", []
    told = delivered.warnings + [note for note in delivered.notes if "dataset.toml" in note]
    return "WARNED" if told else "SILENT", nearest + told


def show(delivered: Delivered) -> None:
    for name, rows in delivered.tables.items():
        print(f"    {name}", *rows[:SHOWN_ROWS], sep="\n      ")
    for message in delivered.notes + delivered.warnings:
        print(f"    - {message}")


def check(folder: Path, patterns: list[str], shows: bool) -> bool:
    lines = (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [Case.model_validate_json(line) for line in lines if line.strip()]
    cases = [case for case in cases if any(fnmatch(case.file, pattern) for pattern in patterns)]
    delivered = {file: deliver(folder / file) for file in {case.file for case in cases}}
    verdicts: Counter[str] = Counter()
    for case in cases:
        verdict, reasons = judge(case, delivered[case.file])
        verdicts[verdict] += 1
        print(f"{verdict:7}", case.file, "; ".join(reasons))
        if shows:
            show(delivered[case.file])
    print(
        f"{verdicts['ok']} of {len(cases)} cases hold in {folder}: {verdicts['SILENT']} wrong in silence,"
        f" {verdicts['WARNED']} with a warning, {verdicts['REFUSED']} refused"
    )
    return 0 < verdicts["ok"] == len(cases)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", default="*", help="names or patterns of files, with commas between them")
    parser.add_argument("--show", action="store_true", help="print each file's first rows and its notes")
    given = parser.parse_args()
    results = [check(folder, given.only.split(","), given.show) for folder in given.folders]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
