"""The SQL functions that models expect from other dialects and SQLite lacks."""

import math
import re
import sqlite3
from collections.abc import Callable
from functools import partial
from typing import Any
from unicodedata import normalize

from harness.session import moments
from scouting.notation.clocks import clock_text

Value = int | float | str | bytes | None
Function = Callable[..., Any]


def register(connection: sqlite3.Connection) -> None:
    """Add each function that this build of SQLite does not already have."""
    present = {name for name, *_ in connection.execute("PRAGMA function_list")}
    for name, (arities, function) in SCALARS.items():
        for arity in arities if name not in present else ():
            connection.create_function(name, arity, function, deterministic=True)
    connection.create_collation("alphabet", alphabetically)
    for name, (arity, reduce) in AGGREGATES.items():
        if name not in present:
            # Not create_window_function: Python 3.11 crashes on a frame that starts empty.
            aggregate: Function = partial(Rows, reduce, 0 if name.startswith(("count", "total")) else None)
            connection.create_aggregate(name, arity, aggregate)


class Rows:
    """An aggregate that keeps the rows that hold no null, and hands their columns to `reduce`."""

    def __init__(self, reduce: Function, of_none: int | None) -> None:
        self.reduce, self.of_none = reduce, of_none
        self.rows: list[tuple[Value, ...]] = []

    def step(self, *row: Value) -> None:
        if None not in row:
            self.rows.append(row)

    def finalize(self) -> Any:
        return self.reduce(*zip(*self.rows, strict=True)) if self.rows else self.of_none


def strict(function: Function) -> Function:
    """Null in, null out."""
    return lambda *arguments: None if None in arguments else function(*arguments)


def number(value: Value) -> int | float | None:
    if isinstance(value, int | float | None):
        return value
    try:
        parsed = float(value)
    except ValueError:
        return None
    return parsed if math.isfinite(parsed) else None


def numeric(function: Function) -> Function:
    """As SQLite's own math functions: null for a null, for text that is no number, and outside the domain."""

    def call(*arguments: Value) -> Any:
        numbers = [number(argument) for argument in arguments]
        try:
            return None if None in numbers else function(*numbers)
        except (ValueError, ArithmeticError):
            return None

    return call


def numbers(values: list[Value]) -> list[float]:
    return [parsed for parsed in map(number, values) if parsed is not None]


def quantile(values: list[Value], fraction: float, discrete: bool = False) -> float | None:
    if not 0 <= fraction <= 1:
        raise ValueError("percentile out of range")
    ordered = sorted(numbers(values))
    if not ordered:
        return None
    low, part = divmod(fraction * (len(ordered) - 1), 1)
    below = ordered[int(low)]
    if discrete:
        return ordered[max(0, math.ceil(fraction * len(ordered)) - 1)]
    return below + (ordered[int(low) + 1] - below) * part if part else below


def covariance(xs: list[Value], ys: list[Value], lost: int, root: bool = False) -> float | None:
    """`lost` is the degrees of freedom lost: 1 for a sample, 0 for a population."""
    pairs = zip(map(number, xs), map(number, ys), strict=True)
    known = [(x, y) for x, y in pairs if x is not None and y is not None]
    if len(known) <= lost:
        return None
    mean_x, mean_y = (math.fsum(column) / len(known) for column in zip(*known, strict=True))
    result = math.fsum((x - mean_x) * (y - mean_y) for x, y in known) / (len(known) - lost)
    return math.sqrt(result) if root else result


def correlation(xs: list[Value], ys: list[Value]) -> float | None:
    known = [(x, y) for x, y in zip(xs, ys, strict=True) if None not in (number(x), number(y))]
    xs, ys = [x for x, _ in known], [y for _, y in known]
    spread = (covariance(xs, xs, 0) or 0) * (covariance(ys, ys, 0) or 0)
    return (covariance(xs, ys, 0) or 0) / math.sqrt(spread) if spread else None


def once(reduce: Function) -> Function:
    """An aggregate of a rowid and a value, that takes each row's value once."""
    return lambda rowids, values: reduce(numbers(list(dict(zip(rowids, values, strict=True)).values())))


def alphabetically(one: str, other: str) -> int:
    ours, theirs = (
        re.sub("[\u0300-\u036f]", "", normalize("NFKD", text.casefold())) for text in (one, other)
    )
    return (ours > theirs) - (ours < theirs)


def regexp_extract(text: Value, pattern: str, group: int | None = None) -> str | None:
    """The first group where the pattern has one, else the whole match."""
    match = re.search(pattern, str(text))
    return match[min(1, match.re.groups) if group is None else group] if match else None


def regexp_replace(text: Value, pattern: str, replacement: str, flags: str = "") -> str:
    return re.sub(pattern, replacement, str(text), flags=re.I if "i" in flags else 0)


def split_part(text: Value, separator: str, position: int) -> str:
    parts = str(text).split(separator)
    return parts[position - (position > 0)] if 0 < abs(position) <= len(parts) else ""


def pad(text: Value, width: int, fill: Value = " ", *, left: bool) -> str:
    kept = str(text)[: max(width, 0)]
    padding = (str(fill) * width)[: width - len(kept)]
    return padding + kept if left else kept + padding


def concat_ws(separator: Value, *values: Value) -> str | None:
    return None if separator is None else str(separator).join(str(v) for v in values if v is not None)


def extreme(pick: Function, *values: Value) -> Any:
    """Nulls are skipped, and numbers come before text, as SQLite sorts them."""
    known = [value for value in values if value is not None]
    return pick(known, key=lambda value: (isinstance(value, str), value), default=None)


def logarithm(first: float, second: float | None = None) -> float:
    return math.log10(first) if second is None else math.log(second, first)


MATH = "acos asin atan ceil cos degrees exp floor log10 log2 radians sin sqrt tan trunc".split()  # noqa: SIM905
DATE_FUNCTIONS: list[tuple[Function, tuple[int, ...]]] = [
    *((function, (2,)) for function in (moments.date_part, moments.date_trunc)),
    *((function, (1, 2)) for function in (moments.last_day, moments.to_timestamp)),
    (moments.format_date, (2,)),
    (moments.date_diff, (2, 3)),
    (moments.timestamp_diff, (3,)),
    (moments.date_add, (3,)),
    (moments.time_to_sec, (1,)),
]
SCALARS: dict[str, tuple[tuple[int, ...], Function]] = {
    **{name: ((1,), numeric(getattr(math, name))) for name in MATH},
    "atan2": ((2,), numeric(math.atan2)),
    "ceiling": ((1,), numeric(math.ceil)),
    "ln": ((1,), numeric(math.log)),
    "log": ((1, 2), numeric(logarithm)),
    "mod": ((2,), numeric(math.fmod)),
    "pi": ((0,), lambda: math.pi),
    **dict.fromkeys(["pow", "power"], ((2,), numeric(math.pow))),
    "greatest": ((-1,), partial(extreme, max)),
    "least": ((-1,), partial(extreme, min)),
    "if": ((3,), lambda condition, yes, no: yes if number(condition) else no),
    "nvl": ((2,), lambda value, default: default if value is None else value),
    **{unit: ((1,), partial(moments.date_part, unit)) for unit in [*moments.MONTHS_IN, *moments.SECONDS_IN]},
    "dayofweek": ((1,), partial(moments.date_part, "dayofweek")),
    "dayname": ((1,), partial(moments.format_date, "%A")),
    "monthname": ((1,), partial(moments.format_date, "%B")),
    **{function.__name__: (arities, strict(function)) for function, arities in DATE_FUNCTIONS},
    "datediff": ((2, 3), strict(moments.date_diff)),
    "sec_to_time": ((1,), numeric(partial(clock_text, width=1))),
    "unicode_lower": ((1,), strict(lambda text: str(text).lower())),
    "unicode_upper": ((1,), strict(lambda text: str(text).upper())),
    "regexp": ((2,), strict(lambda pattern, text: bool(re.search(pattern, str(text))))),
    "regexp_like": ((2,), strict(lambda text, pattern: bool(re.search(pattern, str(text))))),
    **dict.fromkeys(["regexp_extract", "regexp_substr"], ((2, 3), strict(regexp_extract))),
    "regexp_replace": ((3, 4), strict(regexp_replace)),
    "concat": ((-1,), partial(concat_ws, "")),
    "concat_ws": ((-1,), concat_ws),
    "left": ((2,), strict(lambda text, n: str(text)[:n])),
    "right": ((2,), strict(lambda text, n: str(text)[-n:] if n else "")),
    "lpad": ((2, 3), strict(partial(pad, left=True))),
    "rpad": ((2, 3), strict(partial(pad, left=False))),
    "split_part": ((3,), strict(split_part)),
    "reverse": ((1,), strict(lambda text: str(text)[::-1])),
    **dict.fromkeys(["len", "char_length"], ((1,), strict(lambda text: len(str(text))))),
    "strpos": ((2,), strict(lambda text, part: str(text).find(str(part)) + 1)),
    "contains": ((2,), strict(lambda text, part: str(part) in str(text))),
    "starts_with": ((2,), strict(lambda text, part: str(text).startswith(str(part)))),
    "ends_with": ((2,), strict(lambda text, part: str(text).endswith(str(part)))),
}
AGGREGATES: dict[str, tuple[int, Function]] = {
    "median": (1, lambda xs: quantile(xs, 0.5)),
    "percentile": (2, lambda xs, percents: quantile(xs, percents[0] / 100)),
    **dict.fromkeys(["percentile_cont", "quantile_cont"], (2, lambda xs, ps: quantile(xs, ps[0]))),
    "percentile_disc": (2, lambda xs, ps: quantile(xs, ps[0], discrete=True)),
    **dict.fromkeys(["variance", "var_samp"], (1, lambda xs: covariance(xs, xs, 1))),
    "var_pop": (1, lambda xs: covariance(xs, xs, 0)),
    **dict.fromkeys(["stddev", "stdev", "stddev_samp"], (1, lambda xs: covariance(xs, xs, 1, root=True))),
    "stddev_pop": (1, lambda xs: covariance(xs, xs, 0, root=True)),
    "covar_samp": (2, partial(covariance, lost=1)),
    "covar_pop": (2, partial(covariance, lost=0)),
    **dict.fromkeys(["sum_once", "total_once"], (2, once(sum))),
    "avg_once": (2, once(lambda xs: math.fsum(xs) / len(xs) if xs else None)),
    "count_once": (2, lambda rowids, _: len(set(rowids))),
    "corr": (2, correlation),
    "string_agg": (2, lambda values, separators: concat_ws(separators[0], *values)),
}
