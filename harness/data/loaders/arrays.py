"""Arrow arrays from Python values.

`pyarrow.array`, `pyarrow.scalar` and any kernel that is given a Python literal import pandas, which takes
longer than loading most files. These build the same arrays from buffers.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import cast

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc


def strings(values: Sequence[str | None]) -> pa.Array:
    valid, texts = None, cast(Sequence[str], values)
    try:
        joined = "".join(texts)
    except TypeError:  # there is a None, which it would take as long to look for
        valid = _bits(np.array([value is not None for value in values]))
        joined = "".join(texts := [value or "" for value in values])
    lengths = map(len, texts if joined.isascii() else (text.encode(errors="replace") for text in texts))
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.fromiter(lengths, np.int32, len(texts)), out=offsets[1:])
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(joined.encode(errors="replace"))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def booleans(values: npt.NDArray[np.bool_]) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, _bits(values)])


@cache
def literal(value: str | None) -> pa.Scalar:
    return strings([value])[0]


def only(values: pa.Array, wanted: pa.Array) -> pa.Array:
    """The same array with null wherever `wanted` is not true."""
    return values if pc.all(wanted).as_py() else pc.if_else(wanted, values, pa.nulls(1, values.type)[0])


def matching(text: pa.Array, pattern: str) -> pa.Array:
    return only(text, pc.match_substring_regex(text, f"^(?:{pattern})$"))


def without(text: pa.Array, unwanted: pa.Array) -> pa.Array:
    return only(text, pc.invert(pc.is_in(text, unwanted)))


def joined(*parts: pa.Array, separator: str = "") -> pa.Array:
    return pc.binary_join_element_wise(*parts, literal(separator))


def integers(values: npt.NDArray[np.int64]) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])


def each_distinct(text: pa.Array, change: Callable[[str], str | None]) -> pa.Array:
    """Apply a Python function to a column, calling it once for each distinct value."""
    coded = text.dictionary_encode()
    return strings([change(value) for value in coded.dictionary.to_pylist()]).take(coded.indices)


def _bits(values: npt.NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(values, bitorder="little"))
