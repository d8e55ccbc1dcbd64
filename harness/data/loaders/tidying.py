"""Removing the accidents of typing from a column of text, so that equal values compare equal."""

import re
from collections.abc import Callable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import strings, without
from harness.data.loaders.tables import Column, Spool, Table
from harness.data.loaders.wording import counted

_NEVER_WORDS = strings(["N/A", "n/a", "#N/A", "NULL", "null", "NaN", "\\N"])
_INDENTED = r"^\.+(\p{Lu}\p{Ll})"
_MIN_INDENTED = 3
_DIMENSIONS = re.compile(r"\\(time|geo|TIME_PERIOD)$")


def tidy_text(column: Column, spool: Spool, *, is_first: bool) -> None:
    _apply(column, spool, pc.utf8_trim_whitespace, "outer spaces removed")
    _apply(column, spool, _unwrap, 'the ="..." that keeps Excel from changing a value removed')
    _apply(column, spool, _compose, "no-break spaces and split accents made ordinary")
    _apply(column, spool, lambda text: without(text, _NEVER_WORDS), "N/A, NULL or the like read as NULL")
    if is_first and _is_indented(column):
        note = "labels without leading dots may be totals of those with them; dots removed"
        _apply(column, spool, lambda text: pc.utf8_ltrim(text, "."), note)


def remove_flags(table: Table, spool: Spool) -> None:
    """Eurostat's files, known by a first name that ends in \\TIME_PERIOD, put status letters after values."""
    if table.columns and _DIMENSIONS.search(table.columns[0].name):
        unflag = partial(pc.replace_substring_regex, pattern=r"([0-9:]) [a-z]+$", replacement=r"\1")
        for column in table.columns[1:]:
            _apply(column, spool, unflag, "status flags, such as p for provisional, removed")


def narrow_digits(column: Column, spool: Spool) -> None:
    _apply(column, spool, partial(pc.utf8_normalize, form="NFKC"), "full-width digits made ordinary")


def _apply(column: Column, spool: Spool, change: Callable[[pa.Array], pa.Array], note: str) -> None:
    changed = 0
    for position, before in enumerate(column.arrays()):
        if not (after := change(before)).equals(before):
            changed += len(before) - before.null_count - pc.equal(after, before).true_count
            column.chunks[position] = spool.keep(after)
    if changed:
        column.notes.append(f"{note} in {counted(changed, 'row')}")


def _unwrap(text: pa.Array) -> pa.Array:
    wrapped = pc.starts_with(text, '="').true_count
    return pc.replace_substring_regex(text, '^="([^"]*)"$', r"\1") if wrapped else text


def _compose(text: pa.Array) -> pa.Array:
    if pc.all(pc.string_is_ascii(text)).as_py() is not False:
        return text
    return pc.replace_substring(pc.utf8_normalize(text, "NFC"), "\u00a0", " ")


def _is_indented(column: Column) -> bool:
    """Statistical tables indent a part under its whole with dots."""
    start = column.chunks[0]() if column.chunks else strings([])
    dotted = pc.match_substring_regex(start, _INDENTED).true_count
    return bool(dotted >= max(_MIN_INDENTED, len(start) / 4))
