"""Giving a key the same type in every table, so that joins match.

A file that happens to hold no id with a leading zero or a letter would otherwise get numbers where the
others have text.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.tables import Column, Spool, Table
from scouting.notation.names import quote
from scouting.notation.words import singular
from scouting.notes import Note
from scouting.profiles import TableProfile

SAMPLE_VALUES = 20_000
MIN_CODE_WIDTH = 3  # 05 may be a month or an hour
_KEY_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|code|no|nr|number|zip|zipcode|postcode|fips|sku|isbn|ref))$"
    r"|[a-z](I[dD]|Code|No|Key)$|(代码|编码|号)$"
)


@dataclass(frozen=True)
class Use:
    """A column that may hold the same key as another."""

    place: str
    type: str
    values: Callable[[], set[str]]


def is_key_name(name: str) -> bool:
    return bool(_KEY_NAME.search(name))


def align_keys(
    tables: Sequence[Table],
    stored: Sequence[TableProfile],
    database: sqlite3.Connection,
    spool: Spool,
) -> None:
    """Retype the inferred numbers of `tables`. Those of database files, `stored`, are not changed for it."""
    uses: defaultdict[str, list[Use]] = defaultdict(list)
    for key, use in _uses(tables, stored, database):
        uses[key].append(use)
    for table in tables:
        for column in (column for column in table.columns if column.inferred):
            others = uses[_key(table.name, column.name)]
            if column.type == "REAL" and is_key_name(column.name):
                _match_integers(column, others, spool)
            if column.type == "INTEGER":
                _match_text(column, others, spool)


def _key(table: str, column: str) -> str:
    """The same for customers.id, orders.customer_id and Orders.CustomerID."""
    name = table + column if column.lower() == "id" else column
    letters = re.sub(r"[\W_]", "", name.lower())
    return f"{singular(letters[:-2])}id" if letters.endswith("id") else letters


def _uses(
    tables: Sequence[Table], stored: Sequence[TableProfile], database: sqlite3.Connection
) -> Iterator[tuple[str, Use]]:
    for table in tables:
        for column in table.columns:
            use = Use(f"{table.name}.{column.name}", column.type or "", cache(partial(_values, column)))
            yield _key(table.name, column.name), use
    for profile in stored:
        for each in profile.columns:
            kind = {str: "TEXT", int: "INTEGER"}.get(type(each.minimum), "")
            values = cache(partial(_stored_values, database, profile.name, each.name))
            yield _key(profile.name, each.name), Use(f"{profile.name}.{each.name}", kind, values)


def _values(column: Column) -> set[str]:
    values: set[str] = set()
    for array in column.arrays():
        values.update(array.drop_null().unique().cast(pa.string()).to_pylist())
        if len(values) >= SAMPLE_VALUES:
            break
    return values


def _stored_values(database: sqlite3.Connection, table: str, column: str) -> set[str]:
    rows = database.execute(f"SELECT {quote(column)} FROM {quote(table)} LIMIT {SAMPLE_VALUES}")
    return {value for (value,) in rows if isinstance(value, str)}


def _match_integers(column: Column, others: list[Use], spool: Spool) -> None:
    """Ids that were saved as 7.0, as pandas does once one is missing."""
    other = next((use for use in others if use.type == "INTEGER"), None)
    if other is None:
        return
    try:
        column.chunks = [spool.keep(array.cast(pa.int64())) for array in column.arrays()]
    except pa.ArrowInvalid:  # not all of them are whole
        return
    column.type = "INTEGER"
    column.notes.append(Note("converted", f"whole numbers, to match {other.place}"))


def _match_text(column: Column, others: list[Use], spool: Spool) -> None:
    for other in (use for use in others if use.type == "TEXT"):
        digits = {value for value in other.values() if value.isascii() and value.isdigit()}
        if not digits:
            continue
        ours, widths = _values(column), set(map(len, digits))
        padded = any(len(value) > 1 and value.startswith("0") for value in digits)
        width = min(widths) if padded and len(widths) == 1 else 0
        restore = any(len(value) < width and value.zfill(width) in digits for value in ours)
        is_key = is_key_name(column.name) or width >= MIN_CODE_WIDTH
        if is_key and (padded or not ours.isdisjoint(digits)):
            column.chunks = [spool.keep(array.cast(pa.string())) for array in column.arrays()]
            if restore:
                column.written = []
                column.respell([spool.keep(pc.utf8_lpad(text, width, "0")) for text in column.arrays()])
            column.type, column.kind = "TEXT", "text"
            done = f"text{' with its leading zeros restored' * restore}, to match {other.place}"
            column.notes.append(Note("converted", done))
            return
