"""One view over files with the same columns, such as monthly exports."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from harness.data.loaders.keys import is_key_name
from harness.data.loaders.profiling import profile_stored
from harness.data.loaders.schema import TableNames, claim
from harness.data.loaders.wording import counted
from scouting.notation.names import quote, quote_all, quote_text
from scouting.notes import Note
from scouting.profiles import TableProfile

_TERMS_A_UNION = 400  # SQLite allows 500
_LOOKUP_LABELS = {"name", "label", "description", "title"}


def stack(
    tables: Sequence[TableProfile], database: sqlite3.Connection, names: TableNames
) -> list[TableProfile]:
    views = []
    for parts in _groups(tables):
        name = claim([_view_name(parts)], names.taken)
        columns = [column.name for column in parts[0].columns]
        origin = claim(["source_file"], {column.lower() for column in columns})
        database.execute(f"CREATE VIEW {quote(name)} AS {_union(parts, columns, origin)}")
        view = profile_stored(database, name, f"{len(parts)} files")
        view.parts = [part.name for part in parts]
        for column, first in zip(view.columns, [*parts[0].columns, None], strict=True):
            column.type, column.notes = (first.type, first.notes) if first else ("TEXT", [])
        view.notes.append(
            Note("remark", f"the rows of {len(parts)} tables with the same columns; {origin} names the file")
        )
        if overlap := _overlap(database, view, parts):
            view.notes.append(Note("remark", overlap))
            names.warnings.append(f"The files stacked in {name} overlap: {overlap}.")
        views.append(view)
    return views


def _groups(tables: Sequence[TableProfile]) -> Iterator[list[TableProfile]]:
    groups: defaultdict[frozenset[str], list[TableProfile]] = defaultdict(list)
    for table in tables:
        groups[frozenset(column.name.lower() for column in table.columns)].append(table)
    for columns, parts in groups.items():
        # Tables from one sheet often break each other down, and lists of names are alike by chance.
        separate = len({part.source for part in parts}) == len(parts)
        telling = {name for name in columns - _LOOKUP_LABELS if not re.fullmatch(r"id|code|column_\d+", name)}
        if len(parts) > 1 and separate and (telling or _shared_name(parts)):
            yield parts


def _shared_name(parts: Sequence[TableProfile]) -> str:
    """The words that all the names start with: sales, of sales_2024_01 and sales_2024_02."""
    words = zip(*(re.findall(r"[^\W\d_]+|.", part.name) for part in parts), strict=False)
    shared = "".join(alike[0] for alike in takewhile(lambda alike: len(set(alike)) == 1, words))
    return re.sub(r"[\W\d_]+$", "", shared)


def _view_name(parts: Sequence[TableProfile]) -> str:
    shared = _shared_name(parts)
    return f"{shared}_all" if shared else "all_files"


def _union(parts: Sequence[TableProfile], columns: list[str], origin: str) -> str:
    selects = [
        f"SELECT {quote_all(columns)}, {quote_text(part.source)} AS {quote(origin)} FROM {quote(part.name)}"
        for part in parts
    ]
    while len(selects) > _TERMS_A_UNION:
        selects[:_TERMS_A_UNION] = [f"SELECT * FROM ({' UNION ALL '.join(selects[:_TERMS_A_UNION])})"]
    return " UNION ALL ".join(selects)


def _overlap(database: sqlite3.Connection, view: TableProfile, parts: Sequence[TableProfile]) -> str | None:
    """Rows that are in several files, or else ids that are, as when a later export revises a row."""
    *columns, origin = [column.name for column in view.columns]

    def shared(grouping: list[str]) -> int:
        groups = f"SELECT 1 FROM {quote(view.name)} GROUP BY {quote_all(grouping)}"
        having = f"min({quote(origin)}) != max({quote(origin)})"
        return int(database.execute(f"SELECT count(*) FROM ({groups} HAVING {having})").fetchone()[0])

    first = [
        c.distinct == part.rows
        for part in parts
        for c in part.columns
        if c.name.lower() == columns[0].lower()
    ]
    ids = shared(columns[:1]) if is_key_name(columns[0]) and all(first) else None
    if ids != 0 and (rows := shared(columns)):
        return f"{counted(rows, 'row')} in more than one file would be counted twice"
    return f"{counted(ids, 'value')} of {columns[0]} in more than one file" if ids else None
