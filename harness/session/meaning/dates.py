"""SQLite's own date functions, where they would give NULL or another day."""

import re

from sqlglot import exp

from harness.session import moments
from harness.session.meaning.arithmetic import clock_time
from harness.session.meaning.foreign import DATE_ARGUMENT
from harness.session.meaning.query import Query, Rules
from harness.session.meaning.syntax import call_name, literal

_UNKNOWN_CODE = re.compile("%[^dfHjJmMsSwWY%]")
"""To the oldest SQLite that Python supports."""
_LONG_STEP = re.compile(r"(?i)\s*([-+]?\d+)\s*(week|month|quarter|year)s?\s*")
_START = re.compile(r"(?i)start of (week|quarter)")


def date_call(query: Query, node: exp.Expr) -> None:
    name = call_name(node)
    if name not in DATE_ARGUMENT or len(node.expressions) <= DATE_ARGUMENT[name]:
        return
    value, *modifiers = node.expressions[DATE_ARGUMENT[name] :]
    pattern = list(map(query.text, node.expressions[: DATE_ARGUMENT[name]]))
    has_modifiers = bool(modifiers)
    start = moment = query.text(value)
    if not any(query.string(modifier) in ("unixepoch", "auto", "utc", "localtime") for modifier in modifiers):
        moment = _moment(query, value, is_instant=name in ("julianday", "unixepoch") or pattern == ["'%s'"])
        while modifiers and (step := _step(query.string(modifiers[0]) or "", moment)):
            moment, modifiers = step, modifiers[1:]
    if any(_LONG_STEP.fullmatch(text := query.string(each) or "") and "week" in text for each in modifiers):
        query.doubt(node, "date_function")
    arguments = ", ".join([moment, *map(query.text, modifiers)])
    if pattern and _UNKNOWN_CODE.search(pattern[0].replace("%%", "")):
        moment = f"datetime({arguments})" if has_modifiers or moment == "'now'" else moment
        query.edit(node, f"format_date({pattern[0]}, {moment})", "date_function")
    elif moment != start:
        query.edit(node, f"{name}({', '.join([*pattern, arguments])})", "date_function")


def _moment(query: Query, value: exp.Expr, is_instant: bool) -> str:
    if (text := query.string(value)) is not None and not re.match(r"\d{4}-\d\d-\d\d|\d\d:\d\d", text):
        return literal(str(when)) if (when := moments.moment(text)) else query.text(value)
    if (column := query.names.stored(value)) and query.kind(value) in ("integer", "digits"):
        sample = list(map(str, query.evidence.sample(column)))
        if all(re.fullmatch(r"[12]\d{3}(\d{4})?", each) and moments.moment(each) for each in sample):
            return f"to_timestamp({query.text(value)})"  # 2024 or 20240301
    return query.text(value) if is_instant and query.kind(value) == "zoned" else clock_time(query, value)


def _step(modifier: str, moment: str) -> str | None:
    """SQLite knows no weeks or quarters, and a month before 31 March is 3 March to it."""
    moment = "datetime('now')" if moment.lower() == "'now'" else moment
    if start := _START.fullmatch(modifier):
        return f"date_trunc('{start[1].lower()}', {moment})"
    if not (step := _LONG_STEP.fullmatch(modifier)):
        return None
    is_early = re.search(r"'\d{4}-\d\d-([01]\d|2[0-8])", moment)
    if is_early and step[2].lower() in ("month", "year"):
        return None
    return f"date_add({moment}, {int(step[1])}, '{step[2].lower()}')"


SENSELESS: Rules = {exp.Anonymous: [date_call]}
