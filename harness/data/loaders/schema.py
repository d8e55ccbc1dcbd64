"""Names and CREATE TABLE statements."""

import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import PurePosixPath

from harness.data.catalog import PREFIX
from harness.data.loaders.loading import NAME_TAKEN
from harness.data.loaders.tables import Keys, Table
from harness.data.loaders.wording import counted, examples
from scouting.notation.names import quote, quote_all
from scouting.notes import Note

_PLAIN_TYPE = re.compile(r"[A-Za-z0-9_ ]*(\([\d, ]+\))?( COLLATE NOCASE)?")


def claim(candidates: list[str], taken: set[str]) -> str:
    """Take the first name that SQLite can tell from those taken, numbering the first if none is free."""
    numbered = (f"{candidates[0]}_{number}" for number in count(2))
    name = next(name for name in chain(candidates, numbered) if name.lower() not in taken)
    taken.add(name.lower())
    return name


class TableNames:
    """Gives each table a name of its own, and says so when it is not the one in the file."""

    def __init__(self, warnings: list[str]) -> None:
        self.taken: set[str] = set()
        self.warnings = warnings
        self.renamed: dict[str, str] = {}
        """The warning for each table that has another name than it wanted."""

    def assign(self, wanted: str, source: str) -> str:
        name = re.sub(f"^(?=sqlite_|{PREFIX})", "_", _printable(wanted) or "data", flags=re.IGNORECASE)
        path = PurePosixPath(source.partition(", ")[0])
        hints = [path.parent.name, path.stem, path.suffix[1:]]
        name = claim([name, *(f"{name}_{hint}" for hint in hints if hint and hint != name)], self.taken)
        if name != _printable(wanted):
            self.renamed[name] = f"The table {wanted} of {source} is named {name}{NAME_TAKEN}"
            self.warnings.append(self.renamed[name])
        return name


def name_columns(table: Table) -> None:
    """Drop the columns that have neither name nor values, and name the blank and repeated ones."""
    table.columns = [
        column
        for column in table.columns
        if column.name.strip() or any(array.null_count < len(array) for array in column.arrays())
    ]
    wanted = [_printable(column.name) for column in table.columns]
    taken, seen = {name.lower() for name in wanted}, set()
    renamed = []
    for position, (column, name) in enumerate(zip(table.columns, wanted, strict=True), 1):
        if name and name.lower() not in seen:
            column.name = name
            seen.add(name.lower())
        else:
            column.name = claim([name or f"column_{position}"], taken)
            renamed.append(column.name)
    if renamed and any(wanted):
        done = f"{counted(len(renamed), 'blank or repeated name')} became {examples(renamed)}"
        table.notes.append(Note("converted", done))


def create_table(name: str, columns: Iterable[tuple[str, str]], keys: Keys) -> str:
    parts = [
        f"{quote(column)} {kind if _PLAIN_TYPE.fullmatch(kind) else quote(kind)}" for column, kind in columns
    ]
    if keys.primary:
        parts.append(f"PRIMARY KEY ({quote_all(keys.primary)})")
    parts += [f"UNIQUE ({quote_all(unique)})" for unique in keys.unique]
    for key in keys.foreign:
        others = f" ({quote_all(key.others)})" if key.others else ""
        parts.append(f"FOREIGN KEY ({quote_all(key.columns)}) REFERENCES {quote(key.table)}{others}")
    return f"CREATE TABLE main.{quote(name)} ({', '.join(parts)})"


def _printable(name: str) -> str:
    return re.sub(r"\s*[\x00-\x1f\ufeff\ud800-\udfff]+\s*", " ", name).strip()
