"""Reading Parquet and DuckDB files, which declare their types. Only their text is typed afresh."""

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import only, strings
from harness.data.loaders.computing import compute, table_room, view_room
from harness.data.loaders.dumping import OFFLINE
from harness.data.loaders.limits import Unreadable, check_columns
from harness.data.loaders.records import LIST_NOTE, TRUTH_NOTE
from harness.data.loaders.snapshots import copy_at_rest
from harness.data.loaders.tables import Column, ForeignKey, Keys, Opened, Spool, Table
from harness.data.loaders.wording import counted
from scouting.notation.clocks import clock_text
from scouting.notation.names import quote
from scouting.notes import Note

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def read_parquet(opened: Opened) -> list[Table]:
    from harness.data.loaders.unpacking import unpack

    source = opened.source
    with source.path.open("rb") as file:
        schema, batches = unpack(file, table_room(source.path.stat().st_size))
        return [arrow_table(opened.stem, source.name, schema, batches, opened.spool)]


def read_duckdb(opened: Opened) -> list[Table]:
    """From a copy, which no other program has locked. A table or view that cannot be read is reported."""
    import duckdb

    source, scratch = opened.source, opened.scratch
    copy = copy_at_rest(source.path, scratch)
    size = sum(file.stat().st_size for file in scratch.iterdir())
    try:
        with duckdb.connect(copy, True, OFFLINE) as database:
            listed = database.execute(
                "SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables"
            ).fetchall()
            declared = [_keys(database, schema, name) for schema, name, _ in listed]
    except duckdb.Error as error:
        reason = str(error).splitlines()[0].replace(str(copy.absolute()), source.name)
        raise Unreadable(f"DuckDB says {reason!r}; export it again") from error
    rooms = {
        f"{quote(schema)}.{quote(name)}": view_room(size) if is_view else table_room(size)
        for schema, name, is_view in listed
    }
    tables = []
    for (_, name, _), keys, dump in zip(listed, declared, compute("duckdb", copy, rooms), strict=True):
        if isinstance(dump, str):
            opened.warnings.append(f"{name} in {source.name} was not loaded: {dump}.")
            continue
        with pa.OSFile(str(dump)) as file, pa.ipc.open_stream(file) as rows:
            tables.append(arrow_table(name, source.name, rows.schema, rows, opened.spool))
        tables[-1].keys = keys
        for column in tables[-1].columns:
            if column.name in keys.primary or any(column.name in unique for unique in keys.unique):
                column.type = column.type or "TEXT"
        dump.unlink()
    return tables


def _keys(database: "DuckDBPyConnection", schema: str, name: str) -> Keys:
    keys = Keys()
    constraints = database.execute(
        "SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names"
        " FROM duckdb_constraints() WHERE schema_name = ? AND table_name = ?",
        [schema, name],
    )
    for kind, columns, table, others in constraints.fetchall():
        if kind == "PRIMARY KEY":
            keys.primary = columns
        elif kind == "UNIQUE":
            keys.unique.append(columns)
        elif kind == "FOREIGN KEY":
            keys.foreign.append(ForeignKey(columns, table, others))
    return keys


def arrow_table(
    name: str, source: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch], spool: Spool
) -> Table:
    empty = list(_flatten(schema.names, [pa.nulls(0, field.type) for field in schema]))
    periods = {field.name: period for field in schema if (period := _period(field))}
    check_columns(len(empty))
    kept = [
        spool.batch(
            [
                _periods(array, periods[name]) if name in periods else _storable(array)
                for name, array in _flatten(schema.names, batch.columns)
            ]
        )
        for batch in batches
    ]
    table = Table.of(name, source, [name for name, _ in empty], kept)
    for column, (_, array) in zip(table.columns, empty, strict=True):
        _declare(column, pa.string() if column.name in periods else array.type)
    return table


def _period(field: pa.Field) -> str | None:
    """The frequency of a column of pandas' periods, which is stored as bare counts."""
    about = field.metadata or {}
    if about.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(about[b"ARROW:extension:metadata"])["freq"])
    return getattr(field.type, "freq", None)


def _periods(counts: pa.Array, frequency: str) -> pa.Array:
    import pandas as pd

    listed = getattr(counts, "storage", counts).to_pylist()
    return strings(
        [None if count is None else str(pd.Period(ordinal=count, freq=frequency)) for count in listed]
    )


def _interval(length: pa.MonthDayNano) -> str:
    parts = [
        counted(count, unit) for count, unit in ((length.months, "month"), (length.days, "day")) if count
    ]
    return " ".join(parts + [clock_text(length.nanoseconds / 1e9)] * bool(length.nanoseconds or not parts))


def _flatten(names: list[str], arrays: list[pa.Array]) -> Iterator[tuple[str, pa.Array]]:
    for name, array in zip(names, arrays, strict=True):
        if pa.types.is_struct(array.type):
            yield from _flatten([f"{name}_{field.name}" for field in array.type], array.flatten())
        else:
            yield name, array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def _storable(array: pa.Array) -> pa.Array:
    """The same values in a type that SQLite has. Numbers that may not fit one go as text, to be typed."""
    kind = array.type
    if pa.types.is_boolean(kind) or (pa.types.is_integer(kind) and kind != pa.uint64()):
        return array.cast(pa.int64())
    if pa.types.is_floating(kind):
        values = (
            array.cast(pa.float64()) if kind == pa.float64() else array.cast(pa.string()).cast(pa.float64())
        )
        return only(values, pc.invert(pc.is_nan(values)))
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind):
        return array.cast(pa.binary())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        text = pc.replace_substring_regex(array.cast(pa.string()), r"\.0+($|[-+Z])", r"\1")
        return pc.replace_substring_regex(text, r"^<value out of range: (-?).*", r"\1infinity")  # DuckDB's
    if pa.types.is_duration(kind):
        seconds = array.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(seconds, strings(["1e6"]).cast(pa.float64())[0])
    if pa.types.is_interval(kind):
        return strings([length and _interval(length) for length in array.to_pylist()])
    if pa.types.is_nested(kind):
        return strings(
            [v if v is None else json.dumps(v, ensure_ascii=False, default=str) for v in array.to_pylist()]
        )
    try:
        return array.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return strings([value if value is None else str(value) for value in array.to_pylist()])


def _declare(column: Column, kind: pa.DataType) -> None:
    column.quoted = (
        pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)
    )
    is_moment = pa.types.is_timestamp(kind) or pa.types.is_date(kind) or pa.types.is_time(kind)
    if not (column.quoted or is_moment or pa.types.is_decimal(kind) or kind == pa.uint64()):
        stored = _storable(pa.nulls(0, kind)).type
        column.type = {pa.int64(): "INTEGER", pa.float64(): "REAL", pa.binary(): "BLOB"}.get(stored, "TEXT")
        column.kind = "text" if column.type in ("TEXT", "BLOB") else "number"
    if pa.types.is_nested(kind):
        column.notes.append(LIST_NOTE)
    elif pa.types.is_boolean(kind):
        column.kind, column.notes = "boolean", [TRUTH_NOTE]
    elif pa.types.is_duration(kind):
        column.unit, column.notes = (
            "second",
            [Note("converted", f"{column.name} is a length of time, in seconds")],
        )
