"""Which files are parts of one table, such as monthly exports, and typing their columns together."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from harness.data.dataset import FileOptions
from harness.data.loaders.tables import Column, Spool, Table
from harness.data.loaders.types.inference import infer_types

_LOOKUP_LABELS = {"name", "label", "description", "title"}


def column_key(name: str) -> str:
    """The same for Order ID and order_id."""
    return re.sub(r"[\s_-]", "", name.lower()) or name


def shared_name(parts: Sequence[Table]) -> str:
    """The words that all the names start with: sales, of sales_2024_01 and sales_2024_02."""
    words = zip(*(re.findall(r"[^\W\d_]+|.", part.name) for part in parts), strict=False)
    shared = "".join(alike[0] for alike in takewhile(lambda alike: len(set(alike)) == 1, words))
    return re.sub(r"[\W\d_]+$", "", shared)


def find_families(tables: Sequence[Table]) -> Iterator[list[Table]]:
    """Tables with the same columns, and those named like them whose columns are nearly the same."""
    alike: defaultdict[frozenset[str], list[Table]] = defaultdict(list)
    for table in tables:
        columns = frozenset(column_key(column.name) for column in table.columns)
        if not table.aside and len(columns) == len(table.columns):
            alike[columns].append(table)
    named: defaultdict[str, list[tuple[frozenset[str], list[Table]]]] = defaultdict(list)
    for columns, parts in sorted(alike.items(), key=lambda item: -len(item[1])):
        others = named[re.split(r"[\W\d_]", parts[0].name.lower())[0]]
        if near := next((group for known, group in others if _are_near(columns, parts, known, group)), None):
            near += parts
        else:
            others.append((columns, parts))
    places = {id(table): place for place, table in enumerate(tables)}
    for columns, parts in (group for groups in named.values() for group in groups):
        # Tables from one sheet often break each other down, and lists of names are alike by chance.
        separate = len({part.source for part in parts}) == len(parts)
        telling = {
            name
            for name in columns - _LOOKUP_LABELS
            if not re.fullmatch(r"id|code|column\d+|line|text", name)
        }
        if len(parts) > 1 and separate and (telling or shared_name(parts)):
            yield sorted(parts, key=lambda part: places[id(part)])


def _are_near(ours: frozenset[str], parts: list[Table], theirs: frozenset[str], others: list[Table]) -> bool:
    """sales_03 may have gained a column, but order_items is no part of order."""
    is_series = len({re.sub(r"\d+", "0", part.name) for part in (parts[0], others[0])}) == 1
    is_series |= len(others) > 1 and shared_name(others + parts) == shared_name(others) != ""
    is_series |= bool(shared_name(others + parts)) and len(ours ^ theirs) == 1 and len(ours & theirs) > 1
    return is_series and 2 * len(ours & theirs) >= len(ours | theirs) and len(ours & theirs) > 1


def columns_of(parts: Sequence[Table]) -> dict[str, list[Column]]:
    """The columns of each name, in the order in which they first appear."""
    found: defaultdict[str, list[Column]] = defaultdict(list)
    for column in (column for part in parts for column in part.columns):
        found[column_key(column.name)].append(column)
    return found


def type_together(parts: Sequence[Table], spool: Spool) -> None:
    """What one file proves settles what another leaves open. Files that prove otherwise are typed apart."""
    first = parts[0]
    groups = [group for group in columns_of(parts).values() if all(column.type is None for column in group)]
    if all(replace(part.options, file="") == replace(first.options, file="") for part in parts):
        merged = [
            replace(group[0], chunks=[chunk for column in group for chunk in column.chunks], notes=[])
            for group in groups
        ]
        notes = [note for part in parts for note in part.notes]
        infer_types(replace(first, columns=merged, rows=sum(part.rows for part in parts), notes=notes), spool)
        for whole, group in zip(merged, groups, strict=True):
            if not whole.misfits:
                _share_out(whole, group)
    for part in parts:
        infer_types(replace(part, options=_less_types(part)), spool)


def _less_types(part: Table) -> FileOptions:
    done = {column.name.lower() for column in part.columns if column.type}
    return replace(
        part.options, types={name: kind for name, kind in part.options.types.items() if name not in done}
    )


def _share_out(whole: Column, group: Sequence[Column]) -> None:
    start = 0
    for column in group:
        own = slice(start, start := start + len(column.chunks))
        shares = {
            "chunks": whole.chunks[own],
            "written": whole.written[own],
            "notes": column.notes + whole.notes,
        }
        vars(column).update(vars(whole) | shares | {"name": column.name})
