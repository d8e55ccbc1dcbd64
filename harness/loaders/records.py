"""Reading JSON: objects become columns, and lists stay JSON that `json_each` reads."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from types import NoneType
from typing import Any

from harness.loaders.arrays import strings
from harness.loaders.json_stream import JsonStream
from harness.loaders.limits import MAX_COLUMNS, check_columns, check_nesting
from harness.loaders.sources import split_name
from harness.loaders.tables import Spool, Table
from harness.loaders.text import TextFile
from harness.loaders.wording import shorten

Record = dict[str, Any]
Field = tuple[str, ...]
"""The keys that lead to a value."""

BATCH_RECORDS = 5_000
LIST_NOTE = "holds JSON; read its items with json_each"
_WRAPPER_KEYS = ("records", "data", "rows", "items", "results", "features")
_FIRST_LINE_CHARACTERS = 2**22


def read_json(file: TextFile, spool: Spool) -> list[Table]:
    stem, suffix = split_name(file.name)
    in_lines = suffix in (".jsonl", ".ndjson") or _is_in_lines(file)
    with file.open() as text:
        stream = JsonStream(text)
        if stream.peek() == "[" and not in_lines:
            tables = [_table(stem, file.name, stream.items(), spool)]
        elif stream.peek() == "{" and not in_lines:
            tables = _wrapped(stream, stem, file.name, spool)
        else:
            tables = [_table(stem, file.name, stream.values(), spool)]
        stream.expect_end()
    for table in tables:
        table.notes += file.notes
    return tables


def _is_in_lines(file: TextFile) -> bool:
    with file.open() as text:
        start = text.read(_FIRST_LINE_CHARACTERS)
    if not re.match(r"\s*\{.*\}\s*\n\s*\{", start):
        return False
    try:
        return isinstance(json.loads(start.lstrip().partition("\n")[0]), dict)
    except (json.JSONDecodeError, RecursionError):
        return False


def _wrapped(stream: JsonStream, stem: str, source: str, spool: Spool) -> list[Table]:
    """The tables of one object: each of its lists of records, or else the object itself."""
    tables: list[Table] = []
    rest: Record = {}
    for key in stream.keys():  # noqa: SIM118
        if stream.peek() != "[":
            rest[key] = stream.value()
            continue
        items = stream.items()
        first = list(islice(items, 1))
        if first and isinstance(first[0], dict):
            tables.append(_table(key, source, chain(first, items), spool))
        else:
            rest[key] = [*first, *items]
    name = rest.pop("table") if isinstance(rest.get("table"), str) and _wraps(tables, rest) else None
    tables = tables or [_table(key, source, records, spool) for key, records in _take_inner_lists(rest)]
    if not tables:
        return [_table(name or stem, source, _records_of(rest), spool)]
    if len(tables) == 1:
        tables[0].name = name or stem
    if rest:
        tables[0].notes.append(f"beside the records, not loaded: {shorten(_to_json(rest))}")
    return tables


def _wraps(tables: list[Table], rest: Record) -> bool:
    return bool(tables) or any(isinstance(rest.get(key), list) for key in _WRAPPER_KEYS)


def _take_inner_lists(members: Record) -> list[tuple[str, list[Any]]]:
    """Remove and return the lists of records one object further down, as in {"data": {"items": [...]}}."""
    found = [
        (inner, key)
        for inner in members.values()
        if isinstance(inner, dict)
        for key, value in inner.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len({id(inner) for inner, _ in found}) > 1:
        return []
    return [(key, inner.pop(key)) for inner, key in found]


def _records_of(members: Record) -> Iterable[Any]:
    """The rows of an object that is laid out by column or by key, as pandas writes it; else the object."""
    values = list(members.values())
    rows = next((members[key] for key in _WRAPPER_KEYS if isinstance(members.get(key), list)), None)
    if rows is not None and all(isinstance(row, list) for row in rows):
        return [members["columns"], *rows] if isinstance(members.get("columns"), list) else rows
    if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
        return (dict(zip(members, row, strict=True)) for row in zip(*values, strict=True))
    if len(values) > MAX_COLUMNS and not any(isinstance(value, dict) for value in values):
        return ({"key": key, "value": value} for key, value in members.items())
    if len(values) < 2 or not all(isinstance(value, dict) for value in values):
        return [members]
    if all(key.isdigit() for value in values for key in value):
        index = dict.fromkeys(chain.from_iterable(values))
        return ({name: column.get(key) for name, column in members.items()} for key in index)
    return ({"key" if "key" not in value else "_key": key, **value} for key, value in members.items())


def _table(name: str, source: str, items: Iterable[Any], spool: Spool) -> Table:
    kinds: dict[Field, set[type]] = {}
    batches = []
    records = _as_records(iter(items))
    while batch := list(islice(records, BATCH_RECORDS)):
        arrays = {}
        for field, values, types in _fields(batch, ()):
            kinds.setdefault(field, set()).update(types)
            check_columns(len(kinds))
            arrays[field] = strings(_texts(values, types))
        absent = strings([None] * len(batch))
        batches.append(spool.batch([arrays.get(field, absent) for field in kinds]))
    table = Table.of(name, source, ["_".join(field) for field in kinds], batches)
    for column, types in zip(table.columns, kinds.values(), strict=True):
        column.quoted = types == {str}
        if bool in types:
            column.notes.append("true and false stored as 1 and 0")
        if list in types:
            column.type, column.notes = "TEXT", [LIST_NOTE]
    parents = {field[:depth] for field in kinds for depth in range(1, len(field))}
    pairs = zip(table.columns, kinds.items(), strict=True)
    table.columns = [column for column, (field, types) in pairs if types or field not in parents]
    return table


def _as_records(items: Iterator[Any]) -> Iterator[Record]:
    """Objects as they are, a bare value as one column, and lists by the names in the first if it has any."""
    header: list[str] = []
    for number, item in enumerate(items):
        if isinstance(item, dict):
            yield item
        elif not isinstance(item, list):
            yield {"value": item}
        elif number == 0 and all(isinstance(name, str) for name in item) and len(set(item)) == len(item):
            header = item
        else:
            yield {header[i] if i < len(header) else f"column_{i + 1}": cell for i, cell in enumerate(item)}


def _fields(records: list[Record], path: Field) -> Iterator[tuple[Field, list[Any], set[type]]]:
    """Each column of some records, with the types in it."""
    check_nesting(len(path) + 1)
    keys = dict.fromkeys(chain.from_iterable(records))
    check_columns(len(keys))
    for key in keys:
        values = [record.get(key) for record in records]
        types: set[type] = set(map(type, values)) - {NoneType}
        if dict in types:
            yield from _fields([value if isinstance(value, dict) else {} for value in values], (*path, key))
            values = [None if isinstance(value, dict) else value for value in values]
        if types != {dict}:
            yield (*path, key), values, types - {dict}


def _texts(values: list[Any], types: set[type]) -> list[str | None]:
    if types <= {str}:
        return values
    if types <= {int, float}:
        return [None if value is None else f"{value}" for value in values]
    return [None if value is None else _text(value) for value in values]


def _text(value: object) -> str:
    if isinstance(value, list):
        return _to_json(value)
    return str(int(value) if isinstance(value, bool) else value)


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
