"""One table with the rows of a family of files, in which no record and no total counts twice."""

import math
import re
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from harness.data import catalog
from harness.data.loaders.arrays import strings
from harness.data.loaders.families import column_key, columns_of, shared_name
from harness.data.loaders.origins import origins
from harness.data.loaders.overlaps import remove_repeats
from harness.data.loaders.profiling import describe, profile_stored, profile_table
from harness.data.loaders.schema import claim, create_table
from harness.data.loaders.tables import Column, Keys, Table
from harness.data.loaders.types.keys import is_key_name
from harness.data.loaders.writing import entries_of
from scouting.notation.names import quote, quote_all
from scouting.notation.totals import names_a_total
from scouting.notes import Note
from scouting.profiles import TableProfile


def stack_name(family: Sequence[Table]) -> str:
    shared = shared_name(family)
    return f"{shared}_all" if shared else "all_files"


def stack(
    name: str,
    family: Sequence[Table],
    profiles: Mapping[str, TableProfile],
    database: sqlite3.Connection,
    warnings: list[str],
) -> tuple[TableProfile, list[catalog.Entry]]:
    summary = _summary(family, database)
    parts = [part for part in family if part is not summary]
    columns = list(map(_merged, columns_of(parts).values()))
    taken = {column.name.lower() for column in columns}
    origin = claim(["source_file"], taken)
    paths = {claim([key], taken): values for key, values in origins([part.source for part in parts]).items()}
    guesses = [note for part in parts for note in part.notes if note.kind == "guess"][:1]
    table = Table(name, f"{len(parts)} files", columns, 0, guesses)
    table.notes.append(Note("remark", f"the rows of {len(parts)} tables; {origin} names the file"))
    if paths:
        table.notes.append(Note("remark", f"{', '.join(paths)}: from the file's path"))
    if summary:
        table.notes.append(Note("set-aside", f"{summary.name} is left out, since it adds up the others"))
    added: dict[str, Sequence[object]] = {origin: [part.source for part in parts], **paths}
    with database:
        database.execute("BEGIN")
        _fill(table, added, parts, database)
        own = [profiles[part.name] for part in parts]
        if overlap := remove_repeats(table, origin, shared_name(parts), own, database):
            table.notes.append(overlap)
            warnings.append(f"The files stacked in {name} overlap: {overlap}.")
    whole = None if overlap else _in_arrays(table, added, parts)
    profile = profile_table(whole) if whole else profile_stored(database, name, table.source)
    profile.parts, profile.notes = [part.name for part in parts], table.notes
    titles = [[note for note in part.notes if note.kind == "quoted"] for part in parts]
    profile.notes += [note for note in titles[0] if all(note in others for others in titles)]
    describe(profile, columns)
    return profile, list(entries_of(table))


def _merged(group: list[Column]) -> Column:
    """Stands for the columns of one name. It has no values."""
    types, kinds = {column.type for column in group}, {column.kind for column in group}
    column = replace(group[0], written=next((column.written for column in group if column.written), []))
    column.words = list(dict.fromkeys(word for each in group for word in each.words))
    if len(types) > 1:
        column.type = "REAL" if types == {"INTEGER", "REAL"} else "TEXT"
    if len(kinds) > 1:
        column.kind = "datetime" if kinds == {"date", "datetime"} else "text"
    if len({each.unit for each in group} - {""}) > 1 or (len(kinds) > 1 and column.kind == "text"):
        column.notes = [Note("guess", "the files hold different kinds of value here, or different units")]
    return column


def _in_arrays(table: Table, added: Mapping[str, Sequence[object]], parts: Sequence[Table]) -> Table | None:
    """The stack as the parts' own chunks, if they all have the same columns and types."""
    groups = list(columns_of(parts).values())
    for group in groups:
        if len(group) < len(parts) or len({(c.type, c.chunks[0]().type) for c in group if c.chunks}) != 1:
            return None
    columns = [
        replace(merged, chunks=[chunk for column in group for chunk in column.chunks])
        for merged, group in zip(table.columns, groups, strict=True)
    ]
    lengths = [list(map(len, part.columns[0].arrays())) for part in parts]
    for name, values in added.items():
        kind = _declared(values)
        texts = strings([None if value is None else str(value) for value in values])
        cells = texts.cast(pa.int64()) if kind == "INTEGER" else texts
        chunks = [partial(pa.repeat, cell, n) for cell, own in zip(cells, lengths, strict=True) for n in own]
        columns.append(Column(name, list(chunks), kind))
    return replace(table, columns=columns, rows=sum(part.rows for part in parts))


def _declared(values: Sequence[object]) -> str:
    return "INTEGER" if isinstance(values[0], int) else "TEXT"


def _fill(
    table: Table, added: Mapping[str, Sequence[object]], parts: Sequence[Table], database: sqlite3.Connection
) -> None:
    """A row's rowid is its part's, after those of the parts before, which also places its spellings."""
    names = {column_key(column.name): column.name for column in table.columns}
    declared = [(column.name, column.type or "") for column in table.columns]
    declared += [(name, _declared(values)) for name, values in added.items()]
    database.execute(create_table(table.name, declared, Keys()))
    if respelt := [column.name for column in table.columns if column.written]:
        database.execute(catalog.create_companion(table.name, respelt))
    offset = 0
    for at, part in enumerate(parts):
        low, high = database.execute(f"SELECT min(_rowid_), max(_rowid_) FROM {quote(part.name)}").fetchone()
        shift, offset = offset + 1 - (low or 0), offset + 1 + (high or 0) - (low or 0)
        own = [column.name for column in part.columns]
        database.execute(
            f"INSERT INTO {quote(table.name)} "
            f" (_rowid_, {quote_all(names[column_key(name)] for name in own)}, {quote_all(added)})"
            f" SELECT _rowid_ + ?, {quote_all(own)}{', ?' * len(added)} FROM {quote(part.name)}",
            [shift, *(values[at] for values in added.values())],
        )
        if own := [column.name for column in part.columns if column.written]:
            database.execute(
                f"INSERT INTO {quote(catalog.companion(table.name))}"
                f" ({catalog.ROW}, {quote_all(names[column_key(name)] for name in own)})"
                f" SELECT {catalog.ROW} + ?, {quote_all(own)} FROM {quote(catalog.companion(part.name))}",
                [shift],
            )


def _summary(parts: Sequence[Table], database: sqlite3.Connection) -> Table | None:
    """The part whose figures add up the others', if its name or several of its labels rule out chance."""
    everywhere = [group for group in columns_of(parts).values() if len(group) == len(parts) > 2]
    amounts = [g for g in everywhere if all(c.kind == "number" for c in g) and not is_key_name(g[0].name)]
    labels = next((group for group in everywhere if group[0].kind != "number"), None)

    def sums(group: list[Column], by: list[Column]) -> list[dict[object, float]]:
        keys = [quote(column.name) for column in by]
        return [
            dict(
                database.execute(
                    f"SELECT {key}, total({quote(column.name)}) FROM {quote(part.name)} GROUP BY 1"
                )
            )
            for part, column, key in zip(parts, group, keys, strict=True)
        ]

    def adds_up(totals: list[dict[object, float]], at: int) -> bool:
        return all(
            math.isclose(2 * own, sum(t.get(key, 0) for t in totals)) for key, own in totals[at].items()
        )

    shapes = [re.sub(r"\d+", "0", part.name) for part in parts]
    for group in amounts:
        totals: list[dict[object, float]] = [{None: _total(column)} for column in group]
        at = max(range(len(parts)), key=lambda at: abs(totals[at].get(None, 0)))
        if not (totals[at].get(None) and adds_up(totals, at)):
            continue
        if (len(set(shapes)) == 2 and shapes.count(shapes[at]) == 1) or names_a_total(parts[at].name):
            return parts[at]
        if labels and len((by_label := sums(group, labels))[at]) > 1 and adds_up(by_label, at):
            return parts[at]
    return None


def _total(column: Column) -> float:
    return sum(pc.sum(array.cast(pa.float64(), safe=False)).as_py() or 0 for array in column.arrays())
