"""The intervals and the date functions of other dialects."""

import re
from collections.abc import Iterator

from sqlglot import exp

from harness.session import moments
from harness.session.meaning.kinds import MOMENTS, NUMBERS, PERIODS
from harness.session.meaning.query import Query
from harness.session.meaning.syntax import bare, call_name, holder, literal
from harness.session.moments import UNITS


def interval(query: Query, node: exp.Expr) -> list[tuple[str, str]]:
    """The amounts and units of INTERVAL '1 year 2 days', INTERVAL n DAY or n * INTERVAL '1 day'."""
    node = bare(node)
    if isinstance(node, exp.Mul):
        for factor, other in (node.left, node.right), (node.right, node.left):
            if parts := interval(query, other):
                return [(f"{query.atom(factor)} * {amount}", unit) for amount, unit in parts]
    is_cast = isinstance(node, exp.Cast) and query.written(node.to).lower() == "interval"
    if not (is_cast or isinstance(node, exp.Interval)):
        return []
    text = query.written(node.this) if is_cast else query.written(node)[len("INTERVAL") :]
    if (computed := re.fullmatch(r"(?s)\s*([^'].*?)\s+(\w+)", text)) and not is_cast:
        parts = [(f"({computed[1]})" if not computed[1].isalnum() else computed[1], computed[2])]
    else:
        parts = re.findall(r"([-+]?[\d.]+)\s*([a-z]+)", text.replace("'", " ").lower())
    known = all(unit.lower() in UNITS for _, unit in parts)
    return [(amount, UNITS[unit.lower()]) for amount, unit in parts] if known else []


def added(start: str, parts: list[tuple[str, str]], back: bool) -> str:
    for amount, unit in parts:
        signed = f"-({amount})" if back and not amount.isalnum() else "-" * back + amount
        start = f"date_add({start}, {signed}, '{unit}')"
    return start


def shifted(query: Query, node: exp.Expr) -> None:
    back = isinstance(node, exp.Sub)
    for start, length in [(node.this, node.expression), (node.expression, node.this)][: 2 - back]:
        if parts := interval(query, length):
            query.edit(node, added(query.text(start), parts, back), "dialect")
            return


def length_of_time(query: Query, node: exp.Expr) -> None:
    """An interval that is compared: with a time as a time, and with a difference of dates as days."""
    test, parts = holder(node), interval(query, node)
    if isinstance(test, exp.Predicate) and parts and all(unit in moments.SECONDS_IN for _, unit in parts):
        seconds = " + ".join(f"{amount} * {moments.SECONDS_IN[unit]}" for amount, unit in parts)
        is_clock = query.kind(test.this) in ("time", "duration")
        query.edit(node, f"sec_to_time({seconds})" if is_clock else f"(({seconds}) / 86400.0)", "dialect")


def part(query: Query, unit: str, value: exp.Expr) -> str | None:
    """A part of a date, or of the time between two."""
    value, text = bare(value), query.text(value)
    ends = value.expressions if call_name(value) == "age" else []
    if isinstance(value, exp.Sub) and (
        query.kind(value.left) in MOMENTS or query.kind(value.right) in MOMENTS
    ):
        ends = [value.left, value.right]
    if not ends:
        return f"date_part('{UNITS[unit]}', {text})" if unit in UNITS else None
    *last, first = map(query.text, ends)
    whole = "second" if unit == "epoch" else UNITS[unit]
    passed = f"timestamp_diff('{whole}', {first}, {last[0] if last else 'CURRENT_DATE'})"
    within = {"month": 12, "hour": 24, "minute": 60, "second": 60}.get(UNITS[unit])
    return f"({passed} % {within})" if within else passed


def calendar_call(query: Query, name: str, arguments: list[exp.Expr]) -> Iterator[str | None]:
    """Dialects differ in a function's name, and in whether its unit is first or last, bare or quoted."""
    family = re.fullmatch(r"(?:date|datetime|timestamp)_?(add|sub|diff|trunc|part|name)|(add|sub)date", name)
    if name == "add_months" and len(arguments) == 2:
        yield added(query.text(arguments[0]), [(query.text(arguments[1]), "month")], back=False)
    if not family or len(arguments) < 2:
        return
    job, texts = family[1] or family[2], list(map(query.text, arguments))
    if job in ("add", "sub") and len(arguments) == 2:
        yield added(texts[0], interval(query, arguments[1]) or [(texts[1], "day")], back=job == "sub")
    ends = [at for at in (0, len(texts) - 1) if texts[at].strip("'\"").lower() in UNITS]
    if not ends or (job == "diff" and len(texts) == 2):
        return
    at = min(
        ends, key=lambda at: query.names.origin(arguments[at]) is not arguments[at]
    )  # A column may be `day`.
    unit, is_quoted = UNITS[texts[at].strip("'\"").lower()], arguments[at].is_string
    del texts[at]
    if job == "part":
        read = part(query, unit, arguments[1 - at]) or ""
        yield None if is_quoted and name == "date_part" and read.startswith(name) else read
    elif job == "name" and unit in ("month", "dayofweek"):
        yield f"format_date('{'%B' if unit == 'month' else '%A'}', {texts[0]})"
    elif is_quoted and (name, at) in (("date_trunc", 0), ("date_diff", 0), ("datediff", 0), ("date_add", 2)):
        return
    elif job == "trunc":
        yield f"date_trunc('{unit}', {texts[0]})"
    elif job == "diff":
        start, end = texts[::-1] if at else texts
        yield f"{'timestamp' if name.startswith('timestamp') else 'date'}_diff('{unit}', {start}, {end})"
    elif job == "add" and not at:
        yield added(texts[1], [(texts[0], unit)], back=False)


def formatting_call(query: Query, name: str, arguments: list[exp.Expr]) -> str | None:
    if len(arguments) < 2:
        return None
    first, second = arguments[:2]
    is_last = name in (
        "parse_date",
        "parse_timestamp",
        "parse_datetime",
        "format_timestamp",
        "format_datetime",
    )
    value, pattern = (second, query.string(first)) if is_last else (first, query.string(second))
    if pattern is None:
        return None
    if name in ("to_char", "to_date", "to_timestamp") and "%" not in pattern:
        pattern = (
            moments.c_format("to_char", pattern)
            if query.kind(value) not in NUMBERS or "9" not in pattern
            else ""
        )
    elif name in ("date_format", "str_to_date"):
        pattern = moments.c_format("mysql" if "%" in pattern else "format", pattern)
    elif name == "format" and query.kind(value) in PERIODS:
        pattern = moments.c_format("format", pattern)
    elif not (is_last or name == "strptime" or (name == "strftime" and pattern.startswith("%"))):
        return None
    if "%" not in pattern:
        return None
    if re.match("to_char|format|date_format|strftime", name):
        return f"format_date({literal(pattern)}, {query.text(value)})"
    read = f"to_timestamp({query.text(value)}, {literal(pattern)})"
    return read if re.search("%[HIT]", pattern) else f"date({read})"
