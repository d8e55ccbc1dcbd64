"""Where the rows are in a JSON object that is not simply wrapped around a list of records."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from harness.data.loaders.limits import MAX_COLUMNS, check_nesting

Record = dict[str, Any]

ROW_KEYS = ("records", "data", "rows", "items", "results", "features", "values")
HEADER_KEYS = ("columns", "fields", "headers", "column_names")


def holds_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def take_rows(members: Record) -> list[Any] | None:
    """Remove and return a list of lists, under the columns' names where those stand beside it."""
    if not (key := _row_key(members)):
        return None
    named = next((key for key in HEADER_KEYS if isinstance(members.get(key), list)), None)
    header = [[_column_name(column) for column in members.pop(named)]] if named else []
    return [*header, *members.pop(key)]


def take_inner_tables(members: Record) -> list[tuple[str, Iterable[Any]]]:
    """Remove and return the tables further down, as in {"data": {"items": [...]}}.

    If they lie in several objects, or are all that there is, they are the cells of keyed records instead.
    """
    found = list(_inner_tables(members, 1))
    if len({id(owner) for owner, _ in found}) > 1 or (
        len(found) == len(members) > 1 and found[0][0] is members
    ):
        return []
    taken = [(key, owner.pop(key)) for owner, key in found]
    return [(key, value if isinstance(value, list) else records_of(value)) for key, value in taken]


def records_of(members: Record) -> Iterable[Any]:
    """The rows of an object that is laid out by column or by key, as pandas writes it; else the object."""
    values = list(members.values())
    if (rows := take_rows(members)) is not None:
        return rows
    if _column_length(members) is not None:
        return (dict(zip(members, row, strict=True)) for row in zip(*values, strict=True))
    if (len(values) > MAX_COLUMNS or _is_series(members)) and not any(isinstance(v, dict) for v in values):
        return ({"key": key, "value": value} for key, value in members.items())
    if len(values) < 2 or not all(isinstance(value, dict) for value in values):
        return [members]
    if all(key.isdigit() for value in values for key in value):
        index = list(dict.fromkeys(chain.from_iterable(values)))
        keyed = index != [str(position) for position in range(len(index))]
        columns = {"_key" if "key" in members else "key": {key: key for key in index}} if keyed else {}
        return ({name: column.get(key) for name, column in (columns | members).items()} for key in index)
    return ({"key" if "key" not in value else "_key": key, **value} for key, value in members.items())


def _inner_tables(members: Record, depth: int) -> Iterator[tuple[Record, str]]:
    check_nesting(depth)
    for key, value in members.items():
        if holds_records(value) or (isinstance(value, dict) and _is_table(value)):
            yield members, key
        elif isinstance(value, dict):
            yield from _inner_tables(value, depth + 1)


def _row_key(members: Record) -> str | None:
    lists = [key for key in ROW_KEYS if isinstance(members.get(key), list)]
    return next((key for key in lists if all(isinstance(row, list) for row in members[key])), None)


def _column_name(column: object) -> str:
    if isinstance(column, dict):
        column = column.get("name") or column.get("id") or next(iter(column.values()), "")
    return str(column)


def _column_length(members: Record) -> int | None:
    """None unless the members are all lists of one length."""
    lengths = {len(value) if isinstance(value, list) else None for value in members.values()}
    return lengths.pop() if len(lengths) == 1 else None


def _is_table(members: Record) -> bool:
    if any(map(holds_records, members.values())):
        return False
    by_column = len(members) > 1 and (_column_length(members) or 0) > 1
    shapes = [frozenset(value) if isinstance(value, dict) else None for value in members.values()]
    by_key = len(shapes) > 1 and all(shapes) and len(set(shapes)) <= len(shapes) / 2
    return by_column or by_key or _is_series(members) or bool(_row_key(members))


def _is_series(members: Record) -> bool:
    """Keyed by years, dates or ids."""
    return len(members) > 1 and all(key[:1].isdigit() for key in members)
