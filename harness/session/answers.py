"""Turning whatever a cell hands to `write_answer` into a table of exact JSON values."""

import datetime as dt
import json
import math
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.typing import DataFrameGroupBy, SeriesGroupBy

from harness.session import labels
from harness.session.api import HelperError
from harness.session.messages import Table, Value

MAX_VALUES = 2_000_000
MAX_EXACT_FLOAT = 2**53
UNNAMED = "answer"
MIDNIGHT = " 00:00:00"

Column = tuple[str, Collection[Any]]


def to_table(answer: object, real_columns: Collection[str] = ()) -> Table:
    """`real_columns` names the columns known to have held floats from the start."""
    columns = _columns(answer)
    if not columns:
        raise HelperError("The answer has no columns. Pass the result of a SELECT, a list or a value.")
    if len({len(values) for _, values in columns}) > 1:
        raise HelperError("The answer's columns differ in length.")
    if (size := len(columns) * len(columns[0][1])) > MAX_VALUES:
        raise HelperError(f"The table has {size:,} values, and the limit is {MAX_VALUES:,}. Select less.")
    exact = [_exact(values, name in real_columns) for name, values in columns]
    return Table([name for name, _ in columns], [list(row) for row in zip(*exact, strict=True)])


def _columns(answer: Any) -> list[Column]:
    if isinstance(answer, pd.DataFrame):
        columns: list[Column] = [(_name(label), values) for label, values in answer.items()]
        return _keys(answer.index, [name for name, _ in columns]) + columns
    if isinstance(answer, pd.Series):
        return _series(answer)
    if isinstance(answer, pd.Index):
        return [(_name(name), answer.get_level_values(at)) for at, name in enumerate(answer.names)]
    if isinstance(answer, DataFrameGroupBy | SeriesGroupBy):
        raise HelperError("A groupby is not a table yet. Aggregate it first, as with .sum() or .size().")
    if isinstance(answer, Mapping):
        return _mapping(answer)
    if isinstance(answer, np.ndarray) and answer.ndim == 0:
        return _columns(answer[()])
    if isinstance(answer, np.ndarray | ExtensionArray) and answer.ndim == 1 and answer.dtype.kind in "fM":
        return [(UNNAMED, pd.Series(answer))]
    return _items(_listed(answer)) if _is_many(answer) else [(UNNAMED, [answer])]


def _series(series: "pd.Series[Any]") -> list[Column]:
    index, name = series.index, _name(series.name)
    labelled = index.names == [None] and index.inferred_type == "string"
    if labelled and (len(series) == 1 or isinstance(series.name, int | np.integer)):  # As from df.iloc[0].
        return [(label, [value]) for label, value in series.items()]  # type: ignore[misc]
    return [*_keys(index, []), (name, series)]


def _keys(index: "pd.Index[Any]", taken: list[str]) -> list[Column]:
    """The levels of an index that say something. Integers that `labels` left unnamed are row numbers."""
    levels = [index.get_level_values(at) for at in range(index.nlevels)]
    return [
        ("key" if level.name in (None, labels.NAME) else _name(level.name), level)
        for level in levels
        if (
            level.name not in taken if level.name is not None else len(level) and level.dtype.kind not in "iu"
        )
    ]


def _mapping(mapping: Mapping[Any, Any]) -> list[Column]:
    values = list(mapping.values())
    if any(isinstance(value, Mapping) for value in values):
        if all(isinstance(key, str) for key in mapping):
            return _columns(labels.made("DataFrame", pd.DataFrame, dict(mapping), dtype=object))
        if all(isinstance(value, Mapping) for value in values):
            return [("key", list(mapping)), *_items(values)]
    if not all(isinstance(key, str) for key in mapping):
        return [("key", list(mapping)), (UNNAMED, values)]
    height = next((len(value) for value in values if _is_many(value)), 1)
    return [(key, _listed(value) if _is_many(value) else [value] * height) for key, value in mapping.items()]


def _items(items: list[Any]) -> list[Column]:
    if len(items) == 1 and isinstance(items[0], pd.DataFrame):
        return _columns(items[0])
    if items and all(isinstance(item, Mapping) for item in items):
        keys = dict.fromkeys(key for item in items for key in item)
        return [(_name(key), [item.get(key) for item in items]) for key in keys]
    if not items or not all(map(_is_many, items)):
        return [(UNNAMED, items)]
    rows = [_listed(item) for item in items]
    if len(set(map(len, rows))) > 1:
        raise HelperError("The answer's rows differ in length.")
    names = getattr(items[0], "_fields", None) or [f"column_{at + 1}" for at in range(len(rows[0]))]
    return list(zip(names, zip(*rows, strict=True), strict=True))


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _listed(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, pd.DataFrame):
        raise HelperError("The answer has a DataFrame inside it. Pass one DataFrame alone.")
    if isinstance(values, set | frozenset):
        return sorted(
            values, key=lambda value: (0, value) if isinstance(value, int | float) else (1, str(value))
        )
    return list(values)


def _name(label: object) -> str:
    if isinstance(label, tuple):
        return "_".join(str(part) for part in label if part != "")
    return UNNAMED if label is None else str(label)


def _exact(values: Collection[Any], is_real: bool) -> list[Value]:
    dtype = getattr(values, "dtype", np.dtype(object))
    if dtype == np.float32:
        values = np.asarray(values)  # A Series would widen 0.1 to 0.10000000149.
    cells = [_value(value) for value in values]
    if dtype.kind == "f" and not is_real and None in cells and all(map(_could_be_integer, cells)):
        return [None if cell is None else int(cell) for cell in cells]
    if all(map(_could_be_date, values, cells)):
        return [None if cell is None else str(cell).removesuffix(MIDNIGHT) for cell in cells]
    return cells


def _could_be_integer(cell: Value) -> bool:
    """pandas turns a column of integers into floats to make room for a null."""
    return cell is None or (isinstance(cell, float) and cell.is_integer() and abs(cell) < MAX_EXACT_FLOAT)


def _could_be_date(value: object, cell: Value) -> bool:
    """pandas has no dates, only timestamps at midnight."""
    return cell is None or (isinstance(value, pd.Timestamp | np.datetime64) and str(cell).endswith(MIDNIGHT))


def _value(value: Any) -> Value:
    match value:
        case None | bool() | int() | str():
            return value
        case float():
            return None if math.isnan(value) else float(value)
        case _ if value is pd.NA or value is pd.NaT:
            return None
        case np.datetime64():
            return (
                str(value) if value.dtype == "M8[D]" and not np.isnat(value) else _value(pd.Timestamp(value))
            )
        case np.timedelta64():
            return _value(pd.Timedelta(value))
        case np.floating():
            return _value(float(str(value)))
        case np.integer() | np.bool_():
            return _value(value.item())
        case Decimal():
            return _decimal(value)
        case Fraction():
            return int(value) if value.denominator == 1 else float(value)
        case dt.date() | dt.time() | dt.timedelta() | pd.Period() | pd.Interval():
            return str(value)  # ISO, to the last digit held.
        case bytes():
            return value.hex()
        case Mapping():
            return json.dumps({str(key): _value(item) for key, item in value.items()}, ensure_ascii=False)
        case Collection():
            return json.dumps([_value(item) for item in _listed(value)], ensure_ascii=False)
    raise HelperError(
        f"A {type(value).__name__} cannot be part of an answer. Pass a DataFrame, list or value."
    )


def _decimal(value: Decimal) -> Value:
    """A number where one holds it exactly, else its digits."""
    if not value.is_finite():
        return _value(float(value))
    if value == value.to_integral_value():
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else format(value, "f")
