"""Records that two exports share, told from rows that are alike by chance or in every period."""

import sqlite3
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

from harness.data.loaders.tables import Table
from harness.data.loaders.types.keys import is_key_name
from harness.data.loaders.wording import counted
from scouting.notation.names import quote, quote_all
from scouting.notation.words import singular
from scouting.notes import Note
from scouting.profiles import TableProfile

MOST_FILES = 200


def remove_repeats(
    table: Table, origin: str, subject: str, parts: Sequence[TableProfile], database: sqlite3.Connection
) -> Note | None:
    """Two files share records if they have the same rows wherever their ids, or else their dates, overlap."""
    name, file = quote(table.name), quote(origin)
    columns = quote_all(column.name for column in table.columns)
    first = table.columns[0].name
    dates = [column.name for column in table.columns if column.kind in ("date", "datetime", "zoned")]
    if len(parts) > MOST_FILES or _are_apart(parts, first if is_key_name(first) or not dates else dates[0]):
        return None

    def count(query: str, *params: object) -> int:
        return int(database.execute(f"SELECT count(*) FROM ({query})", params).fetchone()[0])

    def in_several(grouping: str) -> int:
        return count(f"SELECT 1 FROM {name} GROUP BY {grouping} HAVING min({file}) != max({file})")

    has_ids = is_key_name(first) and not count(
        f"SELECT 1 FROM {name} GROUP BY {file}, {quote(first)} HAVING count(*) > 1 LIMIT 1"
    )
    if not (has_ids or dates):
        return None
    key = quote(first if has_ids else dates[0])
    spans = database.execute(
        f"SELECT {file}, min({key}), max({key}) FROM {name} WHERE {key} NOTNULL"
        " GROUP BY 1 ORDER BY min(_rowid_)"
    ).fetchall()
    if not (keys := in_several(key)):
        return None
    is_own_id = first.lower() == "id" or singular(subject.lower() or "?") in first.lower()
    removed = 0
    if has_ids and (
        dates or is_own_id or (keys == in_several(columns) and 3 * keys < count(f"SELECT 1 FROM {name}"))
    ):
        if dates or keys == in_several(columns):
            firsts = f"SELECT min(_rowid_) FROM {name} GROUP BY {columns}"
            removed = database.execute(f"DELETE FROM {name} WHERE _rowid_ NOT IN ({firsts})").rowcount
    elif not has_ids:
        within = f"FROM {name} WHERE {file} = ? AND {key} BETWEEN ? AND ?"
        rows = f"SELECT {columns}, count(*) {within} GROUP BY {columns} ORDER BY {columns}"
        for (early, *ours), (late, *theirs) in combinations(spans, 2):
            ends = max(ours[0], theirs[0]), min(ours[1], theirs[1])
            if (
                ends[0] <= ends[1]
                and len({tuple(database.execute(rows, [f, *ends])) for f in (early, late)}) == 1
            ):
                removed += database.execute(f"DELETE {within}", [late, *ends]).rowcount
    if has_ids and is_own_id and keys > removed:
        left = f"{counted(keys - removed, 'value')} of {first} in more than one file, with other values"
        return Note("guess", left, "each row is kept, though one may revise the other")
    if removed:
        return Note("set-aside", f"{counted(removed, 'row')} in more than one file, counted once")
    return None


def _are_apart(parts: Sequence[TableProfile], name: str) -> bool:
    """Whether each part has a range of the column to itself."""
    columns = [column for part in parts for column in part.columns if column.name == name]
    spans: list[Any] = [(column.minimum, column.maximum) for column in columns if not column.nulls]
    if len(spans) < len(parts) or {type(end) for span in spans for end in span} not in ({int}, {str}):
        return False
    return all(early[1] < late[0] for early, late in pairwise(sorted(spans)))
