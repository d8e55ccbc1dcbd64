"""The SQL functions that models expect from other dialects and SQLite lacks. Standard library only."""

import math
import re
import sqlite3
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

Value = int | float | str | bytes | None
Function = Callable[..., Any]

YEAR_FIRST = re.compile(
    r"(\d{4})[-/.年](\d\d?)(?:[-/.月](\d\d?))?[月日]?(?:[ T]*(\d\d?):(\d\d)(?::(\d\d))?)?"
)
MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
SECONDS_IN = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}


def register(connection: sqlite3.Connection) -> None:
    """Add each function that this build of SQLite does not already have."""
    present = {name for name, *_ in connection.execute("PRAGMA function_list")}
    for name, (arities, function) in SCALARS.items():
        for arity in arities if name not in present else ():
            connection.create_function(name, arity, function, deterministic=True)
    for name, (arity, reduce) in AGGREGATES.items():
        if name not in present:
            # Not create_window_function: Python 3.11 crashes on a frame that starts empty.
            aggregate: Function = partial(Rows, reduce)
            connection.create_aggregate(name, arity, aggregate)


class Rows:
    """An aggregate that keeps the rows that hold no null, and hands their columns to `reduce`."""

    def __init__(self, reduce: Function) -> None:
        self.reduce = reduce
        self.rows: list[tuple[Value, ...]] = []

    def step(self, *row: Value) -> None:
        if None not in row:
            self.rows.append(row)

    def finalize(self) -> Any:
        return self.reduce(*zip(*self.rows, strict=True)) if self.rows else None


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


def moment(value: Value) -> datetime | None:
    """An ISO or other year-first date, in its own zone's time. Day-first and month-first are ambiguous."""
    text = str(value).strip()
    try:
        if match := YEAR_FIRST.fullmatch(text):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            return datetime(year, month, day if match[3] else 1, hour, minute, second)
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return None


def unit_of(name: str) -> str:
    unit = name.lower().removesuffix("s")
    if unit not in MONTHS_IN | SECONDS_IN:
        raise ValueError(f"unknown unit {name}")
    return unit


def date_part(name: str, value: Value) -> int | None:
    unit, when = unit_of(name), moment(value)
    if when is None:
        return int(str(value)) if unit == "year" and re.fullmatch(r"\d{4}", str(value)) else None
    if unit == "quarter":
        return (when.month + 2) // 3
    return when.isocalendar().week if unit == "week" else int(getattr(when, unit))


def ordinal(unit: str, when: datetime) -> int:
    """How many whole units lie between the year 1, which began on a Monday, and `when`."""
    if unit in MONTHS_IN:
        return ((when.year - 1) * 12 + when.month - 1) // MONTHS_IN[unit]
    return (when - datetime.min) // timedelta(seconds=SECONDS_IN[unit])


def date_trunc(name: str, value: Value) -> str | None:
    unit, when = unit_of(name), moment(value)
    if when is None:
        return None
    if unit in MONTHS_IN:
        years, months = divmod(ordinal(unit, when) * MONTHS_IN[unit], 12)
        return f"{years + 1:04}-{months + 1:02}-01"
    start = datetime.min + timedelta(seconds=ordinal(unit, when) * SECONDS_IN[unit])
    return str(start.date() if unit in ("week", "day") else start)


def date_diff(*arguments: Value) -> int | None:
    """(end, start) in days, as in MySQL; or (unit, start, end) in boundaries crossed, as in DuckDB."""
    name, first, last = arguments if len(arguments) == 3 else ("day", arguments[1], arguments[0])
    unit, start, end = unit_of(str(name)), moment(first), moment(last)
    return ordinal(unit, end) - ordinal(unit, start) if start and end else None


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
    **{unit: ((1,), partial(date_part, unit)) for unit in MONTHS_IN | SECONDS_IN},
    "date_part": ((2,), strict(date_part)),
    "date_trunc": ((2,), strict(date_trunc)),
    **dict.fromkeys(["datediff", "date_diff"], ((2, 3), strict(date_diff))),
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
    "corr": (2, correlation),
    "string_agg": (2, lambda values, separators: concat_ws(separators[0], *values)),
}
