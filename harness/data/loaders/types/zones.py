"""What is kept of a table's times: a clock that is not midnight, and offsets that differ."""

from collections.abc import Sequence

import pyarrow.compute as pc

from harness.data.loaders.tables import Column, Spool

DAY_CHARS, OFFSET_CHARS = 10, 6
_OFFSET = r":[0-9]{2}(\.[0-9]+)?[-+][0-9]{2}:[0-9]{2}$"
_MIDNIGHT = r"^.{10}( 00:00:00([-+].{5})?)?$"


def settle_zones(columns: Sequence[Column], spool: Spool) -> None:
    """A time stays on the clock that it was written by, so that it keeps its day."""
    zoned: list[tuple[Column, set[str]]] = []
    for column in (column for column in columns if column.kind == "datetime"):
        if all(pc.max(pc.binary_length(array)).as_py() in (None, DAY_CHARS) for array in column.arrays()):
            column.kind = "date"
        elif all(pc.match_substring_regex(array, _MIDNIGHT).false_count == 0 for array in column.arrays()):
            column.kind = "date"
            column.respell(
                [spool.keep(pc.utf8_slice_codeunits(each, 0, DAY_CHARS)) for each in column.arrays()]
            )
        elif column.written and (offsets := _offsets(column)):
            zoned.append((column, offsets))
    are_alike = len(set().union(*(offsets for _, offsets in zoned))) == 1
    for column, offsets in zoned:
        if are_alike:
            bare = (
                pc.replace_substring_regex(each, r"[-+][0-9]{2}:[0-9]{2}$", "") for each in column.arrays()
            )
            column.unit = min(offsets)
            column.respell(list(map(spool.keep, bare)))
        else:
            column.kind = "zoned"


def _offsets(column: Column) -> set[str]:
    return {
        offset
        for array in column.arrays()
        for zoned in [array.filter(pc.match_substring_regex(array, _OFFSET))]
        for offset in pc.utf8_slice_codeunits(zoned, -OFFSET_CHARS).unique().to_pylist()
    }
