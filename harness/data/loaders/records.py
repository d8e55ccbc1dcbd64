"""Reading JSON: objects become columns, and lists stay JSON that `json_each` reads."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

from harness.data.loaders.arrays import strings, without
from harness.data.loaders.json_shapes import (
    HEADER_KEYS,
    ROW_KEYS,
    Record,
    holds_records,
    records_of,
    take_inner_tables,
    take_rows,
)
from harness.data.loaders.json_stream import JsonStream
from harness.data.loaders.limits import check_columns, check_nesting
from harness.data.loaders.sources import split_name
from harness.data.loaders.tables import Opened, Spool, Table
from harness.data.loaders.text import TextFile
from harness.data.loaders.wording import shorten
from scouting.notes import Note

Field = tuple[str, ...]
"""The keys that lead to a value."""

BATCH_RECORDS = 5_000
LIST_NOTE = Note("json", "holds JSON; read its items with json_each")
TRUTH_NOTE = Note("converted", "true and false stored as 1 and 0")
_WRAPPERS = {"$oid", "$date", "$uuid", "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal"}
_FIRST_LINE_CHARACTERS = 2**22


def read_json(opened: Opened) -> list[Table]:
    file, spool = opened.text, opened.spool
    stem, suffix = split_name(file.name)
    in_lines = suffix in (".jsonl", ".ndjson") or _is_in_lines(file)
    with file.open() as text:
        stream = JsonStream(text)
        if stream.peek() == "[" and not in_lines:
            tables = [_listed(stream.items(), stem, file.name, spool)]
        elif stream.peek() == "{" and not in_lines:
            tables = _wrapped(stream, stem, file.name, spool)
        else:
            tables = [table_of(stem, file.name, stream.values(), spool)]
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


def _listed(items: Iterator[Any], stem: str, source: str, spool: Spool) -> Table:
    """The table of an array. Some APIs answer with two items: the paging details, then the records."""
    start = list(islice(items, 3))
    if len(start) == 2 and isinstance(start[0], dict) and holds_records(start[1]):
        table = table_of(stem, source, start[1], spool)
        table.notes.append(_left_out(start[0]))
        return table
    return table_of(stem, source, chain(start, items), spool)


def _wrapped(stream: JsonStream, stem: str, source: str, spool: Spool) -> list[Table]:
    """The tables of one object: each of its lists of records, or else what it holds further down."""
    tables: list[Table] = []
    rest: Record = {}
    for key in stream.keys():  # noqa: SIM118
        if stream.peek() != "[" or key in HEADER_KEYS:
            rest[key] = stream.value()
            continue
        items = stream.items()
        first = list(islice(items, 1))
        if holds_records(first):
            tables.append(table_of(key, source, chain(first, items), spool))
        else:
            rest[key] = [*first, *items]
    wraps = tables or any(isinstance(rest.get(key), list) for key in ROW_KEYS)
    name = rest.pop("table") if wraps and isinstance(rest.get("table"), str) else stem
    if not tables and (rows := take_rows(rest)) is not None:
        tables = [table_of(name, source, rows, spool)]
    listed = [key for key in HEADER_KEYS if holds_records(rest.get(key))]
    tables += [table_of(key, source, rest.pop(key), spool) for key in listed]
    tables = tables or [table_of(key, source, records, spool) for key, records in take_inner_tables(rest)]
    if not tables:
        return [table_of(name, source, records_of(rest), spool)]
    if len(tables) == 1:
        tables[0].name = name
    if any(value != {} for value in rest.values()):
        tables[0].notes.append(_left_out(rest))
    return tables


def _left_out(members: Record) -> Note:
    return Note("quoted", "beside the records, not loaded", shorten(_to_json(members)))


def table_of(name: str, source: str, items: Iterable[Any], spool: Spool) -> Table:
    kinds: dict[Field, set[type]] = {}
    batches = []
    records = _as_records(iter(items))
    while batch := list(islice(records, BATCH_RECORDS)):
        arrays = {}
        for field, values, types in _fields(batch, ()):
            kinds.setdefault(field, set()).update(types)
            check_columns(len(kinds))
            arrays[field] = _texts(values, types)
        absent = strings([None] * len(batch))
        batches.append(spool.batch([arrays.get(field, absent) for field in kinds]))
    table = Table.of(name, source, ["_".join(field) for field in kinds], batches)
    for column, types in zip(table.columns, kinds.values(), strict=True):
        column.quoted = types == {str}
        if bool in types:
            column.notes.append(TRUTH_NOTE)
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
        elif item and all(isinstance(record, dict) for record in item):  # a page of records
            yield from item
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
        values = list(map(dict.get, records, repeat(key)))
        types: set[type] = set(map(type, values)) - {NoneType}
        if dict in types:
            values = list(map(_unwrapped, values))
            types = set(map(type, values)) - {NoneType}
        if dict in types:
            yield from _fields([value if isinstance(value, dict) else {} for value in values], (*path, key))
            values = [None if isinstance(value, dict) else value for value in values]
        if types != {dict}:
            yield (*path, key), values, types - {dict}


def _unwrapped(value: Any) -> Any:
    """MongoDB wraps a value in its type, as in {"$numberInt": "12"}."""
    while isinstance(value, dict) and len(value) == 1 and (kind := next(iter(value))) in _WRAPPERS:
        value = value[kind]
    return value


def _texts(values: list[Any], types: set[type]) -> pa.Array:
    if types <= {str}:
        return strings(values)
    if types <= {int, float} and "N" not in (listed := to_json(values).decode()) and "I" not in listed:
        return without(pc.split_pattern(strings([listed[1:-1]]), ",").flatten(), strings(["null"]))
    return strings([None if value is None else _text(value) for value in values])


def _text(value: object) -> str:
    if isinstance(value, list):
        return _to_json(value)
    return str(int(value) if isinstance(value, bool) else value)


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
