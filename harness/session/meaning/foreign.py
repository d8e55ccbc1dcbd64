"""The syntax of other dialects, which SQLite would refuse; and today's date."""

import re
from functools import partial

from sqlglot import exp

from harness.session.meaning.arithmetic import cast_text
from harness.session.meaning.foreign_dates import (
    calendar_call,
    formatting_call,
    interval,
    length_of_time,
    part,
    shifted,
)
from harness.session.meaning.query import Query, Rules
from harness.session.meaning.syntax import call_name, literal, span

CLOCK_READINGS = {
    **dict.fromkeys(["now", "getdate", "getutcdate", "sysdate", "sysdatetime", "utc_timestamp"], "datetime"),
    **dict.fromkeys(["current_timestamp", "current_datetime", "localtimestamp"], "datetime"),
    **dict.fromkeys(["current_date", "curdate", "today", "utc_date"], "date"),
    **dict.fromkeys(["current_time", "curtime"], "time"),
}
DATE_ARGUMENT = {"date": 0, "datetime": 0, "time": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}
RENAMED = {
    **{"left": '"left"', "right": '"right"', "isnull": "ifnull", "ucase": "upper", "lcase": "lower"},
    **{"countif": "sum", "count_if": "sum", "any_value": "min", "mid": "substr", "eomonth": "last_day"},
    **{"from_unixtime": "to_timestamp", "unix_timestamp": "unixepoch", "timestamp": "to_timestamp"},
    **{"listagg": "group_concat", "bool_or": "max", "bool_and": "min"},
}


def rules(today: str | None) -> Rules:
    now = partial(clock_reading, today)
    return {
        **{kind: [now] for kind in (exp.CurrentDate, exp.CurrentTimestamp, exp.CurrentTime)},
        **{kind: [shifted] for kind in (exp.Add, exp.Sub)},
        **{kind: [operator] for kind in (exp.Cast, exp.TryCast, exp.ILike, exp.IntDiv, exp.BitwiseXor)},
        **{kind: [keyword_call] for kind in (exp.Extract, exp.Substring, exp.StrPosition, exp.Trim)},
        exp.WithinGroup: [keyword_call],
        exp.Interval: [length_of_time],
        exp.Anonymous: [now, call],
    }


def clock_reading(today: str | None, query: Query, node: exp.Expr) -> None:
    """A given `today` answers for the clock. That needs no note: the model is told the date."""
    name = call_name(node) or re.sub(r"\W", "", query.written(node)).lower()
    now = literal(today or "now")
    if name in CLOCK_READINGS and not node.expressions and (today or query.written(node).endswith(")")):
        query.edit(node, f"{CLOCK_READINGS[name]}({now})", None)
    elif today and len(node.expressions) == DATE_ARGUMENT.get(name):
        query.edit(node, f"{name}({', '.join([*map(query.text, node.expressions), now])})", None)
    elif today and name in DATE_ARGUMENT:
        for argument in node.expressions:  # It is the user's own date, so no zone may move it.
            if (query.string(argument) or "").lower() in ("now", "localtime", "utc"):
                if argument.name.lower() == "now":
                    query.edit(argument, now, None)
                elif any(other.name.lower() == "now" for other in node.expressions):
                    query.edit(argument, "'+0 days'", None)


def operator(query: Query, node: exp.Expr) -> None:
    if isinstance(node, exp.Cast):
        is_native = re.match(r"(?i)cast\s*\(", query.written(node)) and span(node)[1] > span(node.to)[1]
        if not is_native and not interval(query, node):
            query.edit(node, cast_text(query, node.this, query.written(node.to)), "dialect")
        return
    left, right = query.text(node.this), query.text(node.expression)
    if isinstance(node, exp.ILike):
        query.edit(node, f"{left} {'NOT ' * bool(node.args.get('negate'))}LIKE {right}", "dialect")
    elif isinstance(node, exp.IntDiv):
        query.edit(node, f"CAST({left} / {right} AS INTEGER)", "dialect")
    elif not any(
        isinstance(side, exp.Binary) for side in (node.this, node.expression)
    ):  # Precedence differs.
        query.edit(node, f"power({left}, {right})", "dialect")


def keyword_call(query: Query, node: exp.Expr) -> None:
    text, parts = None, node.args
    if isinstance(node, exp.Extract):
        text = part(query, node.this.name.lower(), node.expression)
    elif isinstance(node, exp.StrPosition):
        text = f"instr({query.text(node.this)}, {query.text(parts['substr'])})"
    elif isinstance(node, exp.WithinGroup):
        (key,), name = node.expression.expressions, call_name(node.this)
        if name.startswith("percentile") and not key.args.get("desc"):
            text = f"{name}({query.text(key.this)}, {query.text(node.this.expressions[0])})"
    elif not re.search(r"(?i)\sFROM\s", re.sub(r"'[^']*'", "", query.written(node))) or node.find(exp.Select):
        return
    elif isinstance(node, exp.Substring):
        text = (
            f"substr({', '.join(query.text(parts[k]) for k in ('this', 'start', 'length') if parts.get(k))})"
        )
    else:
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(parts.get("position") or "", "trim")
        text = f"{name}({', '.join(query.text(parts[k]) for k in ('this', 'expression') if parts.get(k))})"
    if text:
        query.edit(node, text, "dialect")


def call(query: Query, node: exp.Expr) -> None:
    name, arguments = call_name(node), node.expressions
    if name in RENAMED and not query.written(node).startswith('"'):
        query.edit(node, f"{RENAMED[name]}({', '.join(map(query.text, arguments))})", "dialect")
    elif name == "count" and arguments and isinstance(distinct := arguments[0], exp.Distinct):
        if len(distinct.expressions) > 1:
            columns = list(map(query.atom, distinct.expressions))
            known = " AND ".join(f"{column} NOTNULL" for column in columns)
            query.edit(distinct, f"DISTINCT iif({known}, json_array({', '.join(columns)}), NULL)", "dialect")
    elif text := next(calendar_call(query, name, arguments), None) or formatting_call(query, name, arguments):
        query.edit(node, text, "dialect")
