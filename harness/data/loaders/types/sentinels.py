"""Numbers that stand for "no value": a code that a file declares, or nines far from all other values."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import only, strings
from harness.data.loaders.tables import Column, Spool
from harness.data.loaders.types.keys import is_key_name
from harness.data.loaders.types.reading import Conventions
from harness.data.loaders.wording import counted
from scouting.notation.codes import are_prices
from scouting.notes import Note

_DECLARED = re.compile(
    r"(?i)\b(?:missing|no ?data)(?:[ _](?:values?|data))?([ _](?:code|flag|marker))?"
    r"\s*([:=|])[\s|]*(-?[\d.]*\d)"
)
_NINES = re.compile(r"-?9{2,9}(\.(9+|0+))?")
LEAST_OTHERS, SAMPLED = 3, 50


def declared_codes(notes: Iterable[Note]) -> set[str]:
    """Missing: -999 declares a code. Rows with missing values: 3 counts them."""
    found = (match for note in notes for match in _DECLARED.findall(str(note)))
    return {
        code
        for named, sign, code in found
        if named or sign == "=" or code[0] == "-" or _NINES.fullmatch(code)
    }


def remove_sentinels(column: Column, written: Column, conventions: Conventions, spool: Spool) -> None:
    if conventions.options.nulls is not None or is_key_name(column.name):
        return
    for code in filter(lambda end: _NINES.fullmatch(str(end)), _ends(column.arrays())):
        wanted = strings([str(code)]).cast(pa.float64() if isinstance(code, float) else pa.int64())[0]
        rest = [only(array, pc.not_equal(array, wanted)) for array in column.arrays()]
        others = sum(len(array) - array.null_count for array in rest)
        rows = sum(len(array) - array.null_count for array in column.arrays()) - others
        if code > 0 and are_prices(
            [v for array in rest[:SAMPLED] for v in array.drop_null().unique()[:SAMPLED].to_pylist()]
        ):
            continue
        if others >= LEAST_OTHERS and _stands_apart(code, rows, _ends(rest)):
            column.written = column.written or written.chunks
            column.chunks = list(map(spool.keep, rest))
            undo = conventions.options.remedy("nulls", value=[])
            detail = f"{counted(rows, 'row')}; if it is a real value, {undo}"
            column.notes.append(Note("converted" if rows > 1 else "guess", f"{code} read as NULL", detail))


def _ends(arrays: Iterable[pa.Array]) -> list[float]:
    ends = [end for array in arrays for end in pc.min_max(array).as_py().values() if end is not None]
    return sorted({min(ends), max(ends)}) if ends else []


def _stands_apart(code: float, rows: int, ends: list[float]) -> bool:
    """999 is also an ordinary price, so a positive code has to stand farther off."""
    farthest = max(map(abs, ends))
    if code < 0:
        return -code > 4 * farthest or (rows > 1 and ends[0] >= 0 and code <= -999)
    return code >= 999 and code > (8 if rows > 1 else 50) * farthest
