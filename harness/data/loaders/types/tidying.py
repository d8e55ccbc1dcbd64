"""Removing the accidents of typing from a column of text, so that equal values compare equal."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import strings, without
from harness.data.loaders.tables import Column, Spool, Table
from harness.data.loaders.wording import counted
from scouting.notes import Note

NEVER_WORDS = ["N/A", "n/a", "#N/A", "NULL", "null", "NaN", "\\N"]
_INDENTED = r"^\.+(\p{Lu}\p{Ll})"
_MIN_INDENTED = 3
_DIMENSIONS = re.compile(r"\\(time|geo|TIME_PERIOD)$")
_FULL_WIDTH = re.compile(r"[－￥]?[０-９][０-９．，／－]*％?")


def tidy_text(column: Column, spool: Spool, nulls: Sequence[str], *, is_first: bool = False) -> None:
    column.type = "TEXT"
    _apply(column, spool, pc.utf8_trim_whitespace, "outer spaces removed")
    _apply(column, spool, _compose, "no-break spaces and split accents made ordinary")
    no_values = partial(without, unwanted=strings([*NEVER_WORDS, *nulls]))
    _apply(column, spool, no_values, "N/A, NULL or the like read as NULL")
    if is_first and _is_indented(column):
        note = "labels without leading dots may be totals of those with them; dots removed"
        _apply(column, spool, lambda text: pc.utf8_ltrim(text, "."), note)


def tidy_figures(column: Column, sample: Sequence[str], table: Table, spool: Spool) -> bool:
    """Remove what hides a value's type. Returns whether there was any."""
    before = column.chunks
    if any(value.startswith('="') for value in sample):
        unwrap = partial(pc.replace_substring_regex, pattern='^="([^"]*)"$', replacement=r"\1")
        _apply(column, spool, unwrap, 'the ="..." that keeps Excel from changing a value removed')
        column.written = []
    if any(map(_FULL_WIDTH.fullmatch, sample)):
        _apply(column, spool, partial(pc.utf8_normalize, form="NFKC"), "full-width digits made ordinary")
    if column is not table.columns[0] and _DIMENSIONS.search(table.columns[0].name):  # Eurostat's files
        unflag = partial(pc.replace_substring_regex, pattern=r"([0-9:]) [a-z]+$", replacement=r"\1")
        _apply(column, spool, unflag, "status flags, such as p for provisional, removed")
    return column.chunks is not before


def _apply(column: Column, spool: Spool, change: Callable[[pa.Array], pa.Array], note: str) -> None:
    changed, chunks = 0, list(column.chunks)
    for position, before in enumerate(column.arrays()):
        if not (after := change(before)).equals(before):
            changed += len(before) - before.null_count - pc.equal(after, before).true_count
            chunks[position] = spool.keep(after)
    if changed:
        column.respell(chunks)
        column.notes.append(Note("converted", note, counted(changed, "row")))


def _compose(text: pa.Array) -> pa.Array:
    if pc.all(pc.string_is_ascii(text)).as_py() is not False:
        return text
    return pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\u00a0", " ")


def _is_indented(column: Column) -> bool:
    """Statistical tables indent a part under its whole with dots."""
    start = column.chunks[0]() if column.chunks else strings([])
    dotted = pc.match_substring_regex(start, _INDENTED).true_count
    return bool(dotted >= max(_MIN_INDENTED, len(start) / 4))
