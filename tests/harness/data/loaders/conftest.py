import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.data.catalog import read_catalog
from harness.data.dataset import read_dataset
from harness.data.loaders import discover, load
from scouting.notation.names import quote


@dataclass
class Result:
    database: Path
    tables: dict
    warnings: list

    def query(self, sql):
        with closing(sqlite3.connect(self.database)) as database:
            return database.execute(sql).fetchall()

    def rows(self, table="t"):
        return self.query('SELECT * FROM "{}"'.format(table.replace('"', '""')))

    def written(self, table="t"):
        """The rows, with each cell that was respelt as its source had it."""
        with closing(sqlite3.connect(self.database)) as database:
            entries = read_catalog(database)
        cells = [
            f"coalesce({entry.spelling('t')}, {quote(name)})" if entry and entry.respelt else quote(name)
            for name in self.names(table)
            for entry in [entries.get((table.lower(), name.lower()))]
        ]
        return self.query(f"SELECT {', '.join(cells)} FROM {quote(table)} AS t")

    def names(self, table="t"):
        return [column.name for column in self.tables[table].columns]

    def types(self, table="t"):
        return [column.type for column in self.tables[table].columns]

    def notes(self, table="t"):
        profile = self.tables[table]
        return "\n".join(
            map(str, [*profile.notes, *(note for column in profile.columns for note in column.notes)])
        )


@pytest.fixture(scope="session")
def loaded(tmp_path_factory):
    """Load a folder, or a new one with the given files. One text alone is t.csv."""

    def run(files, *, as_written=False, documents=()):
        scratch = tmp_path_factory.mktemp("load")
        folder = files if isinstance(files, Path) else scratch / "in"
        folder.mkdir(exist_ok=True)
        if not isinstance(files, Path):
            for name, content in (files if isinstance(files, dict) else {"t.csv": files}).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        dataset = next(map(read_dataset, folder.glob("dataset.toml")), None)
        result = load(
            discover([folder]), documents, scratch / "out.db", as_written=as_written, dataset=dataset
        )
        return Result(scratch / "out.db", {table.name: table for table in result.tables}, result.warnings)

    return run
