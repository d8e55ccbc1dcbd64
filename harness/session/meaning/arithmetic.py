"""Casts, and arithmetic on integers, dates, times and text."""

import re

from sqlglot import exp

from harness.session.meaning.kinds import CLOCKS, MOMENTS, NUMBERS, PERIODS, kind_of_type
from harness.session.meaning.query import Query, Rules
from harness.session.meaning.syntax import bare, call_name, holder
from scouting.notation.names import quote, quote_text
from scouting.notation.words import TRUTH

SUMS = ("sum", "avg", "total", "median", "stddev", "variance")
TRUE_WORDS = ", ".join(quote_text(word) for word, value in TRUTH.items() if value)
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?")
MOMENT_TYPES = {"date": "date", "datetime": "datetime", "time": "time"}


def truth(query: Query, node: exp.Expr) -> str:
    return f"(lower({query.text(node)}) IN ({TRUE_WORDS}))"


def clock_time(query: Query, node: exp.Expr) -> str:
    """SQL for a date that SQLite's functions take, on the clock that it was written by."""
    text, kind = query.text(node), query.kind(node)
    if kind == "zoned":
        return f"substr({text}, 1, 19)"
    return f"to_timestamp({text})" if kind in ("month", "quarter") or query.is_epoch(node) else text


def cast_text(query: Query, value: exp.Expr, type: str) -> str:
    kind, text = kind_of_type(type), query.text(value)
    if kind in MOMENT_TYPES:
        is_iso = query.kind(value) in (*PERIODS, *CLOCKS) or query.is_epoch(value)
        return f"{kind}({clock_time(query, value) if is_iso else f'to_timestamp({text})'})"
    if kind == "boolean":
        return (
            truth(query, value) if query.kind(value) in ("truth", "text") else f"({query.atom(value)} != 0)"
        )
    if places := re.fullmatch(r"(?i)(?:DEC|NUM).*, *(\d+) *\)", type):
        return f"ROUND({text}, {places[1]})"
    return f"CAST({text} AS {kind.upper() or 'REAL'})"


def cast(query: Query, node: exp.Expr) -> None:
    """SQLite takes any type that it does not know for a number."""
    type = query.written(node.args["to"])
    if not re.search("(?i)INT|CHAR|CLOB|TEXT|BLOB|REAL|FLOA|DOUB", type):
        query.edit(node, cast_text(query, node.this, type), "cast")


def sum_or_difference(query: Query, node: exp.Expr) -> None:
    left, right, sign = node.this, node.expression, "+" if isinstance(node, exp.Add) else "-"
    kinds, first, second = (query.kind(left), query.kind(right)), query.text(left), query.text(right)
    if sign == "-" and kinds[0] == kinds[1] and kinds[0] in ("month", "quarter"):
        query.edit(node, f"date_diff('{kinds[0]}', {second}, {first})", "date_arithmetic")
    elif sign == "-" and kinds[0] in MOMENTS and kinds[1] in MOMENTS:
        days = f"julianday({first}) - julianday({second})"
        query.edit(
            node, f"CAST({days} AS INTEGER)" if kinds == ("date", "date") else f"({days})", "date_arithmetic"
        )
    elif kinds[0] in MOMENTS and kinds[1] in NUMBERS:
        query.edit(node, f"date_add({first}, {sign}{query.atom(right)}, 'day')", "date_arithmetic")
    elif kinds[0] in MOMENTS and kinds[1] in CLOCKS:
        query.edit(node, f"date_add({first}, {sign}time_to_sec({second}), 'second')", "clock")
    elif kinds[0] in CLOCKS and kinds[1] in CLOCKS:
        query.edit(node, f"sec_to_time(time_to_sec({first}) {sign} time_to_sec({second}))", "clock")
    elif sign == "+" and all(_is_words(query, side) for side in (left, right)):
        query.edit(node, f"({first} || {second})", "types")


def _is_words(query: Query, node: exp.Expr) -> bool:
    node = bare(node)
    if isinstance(node, exp.Add):
        return _is_words(query, node.this) and _is_words(query, node.expression)
    column = query.names.stored(node)
    values = query.evidence.sample(column) if column else [node.name] * node.is_string
    return query.kind(node) == "text" and bool(values) and not any(re.match(r"\s*[-.\d]", v) for v in values)


def product(query: Query, node: exp.Expr) -> None:
    """A length of time is multiplied and divided in hours, which is a guess."""
    for side in (side for side in (node.this, node.expression) if query.kind(side) in CLOCKS):
        if query.kind(node) == "duration":
            query.edit(
                node,
                f"sec_to_time(1.0 * time_to_sec({query.text(side)}) / {query.atom(node.expression)})",
                "clock",
            )
        else:
            query.edit(side, f"(time_to_sec({query.text(side)}) / 3600.0)", "clock", node, doubt=True)


def aggregate(query: Query, node: exp.Expr) -> None:
    name = call_name(node)
    if name not in (*SUMS, "min", "max", "count") or len(node.expressions) != 1:
        return
    value = node.expressions[0]
    if value.is_string and name != "count" and (column := _named_column(query, value)):
        query.edit(value, quote(column), "quotes", node)
    elif query.kind(value) in CLOCKS[name in ("min", "max") :] and name != "count":
        whole = node.parent if isinstance(node.parent, exp.Window) else node
        query.edit(value, f"time_to_sec({query.text(value)})", None)
        query.edit(whole, f"sec_to_time({query.text(whole)})", "clock")
    elif name in SUMS and query.kind(value) == "truth":
        query.edit(value, truth(query, value), "types", node)
    elif name in SUMS and query.kind(value) in ("text", *PERIODS) and query.names.stored(value):
        query.doubt(node, "mismatch")


def _named_column(query: Query, text: exp.Expr) -> str | None:
    select = text.find_ancestor(exp.Select)
    return (
        text.name if select and any(source.get(text.name) for source in query.names.sources(select)) else None
    )


def condition(query: Query, node: exp.Expr) -> None:
    """A column of yes and no, used as a test by itself."""
    parent = holder(node)
    is_test = isinstance(parent, exp.Where | exp.Connector | exp.Not)
    is_test |= (
        isinstance(parent, exp.If) and parent.this is node and not (parent.parent and parent.parent.this)
    )
    is_test |= isinstance(parent, exp.Is) and isinstance(parent.expression, exp.Boolean)
    if is_test and query.kind(node) == "truth":
        query.edit(node, truth(query, node), "types")


def division(query: Query, node: exp.Expr) -> None:
    """Division by a constant may be meant to drop the remainder, and plainly is where it makes groups."""
    divisor, parent = bare(node.expression), holder(node)
    if "real" in (query.kind(node.this), query.kind(divisor)) and not isinstance(bare(node.this), exp.Div):
        return
    is_cut = isinstance(parent, exp.Mod) or call_name(parent) in ("floor", "trunc")
    is_cut |= isinstance(parent, exp.Cast) and query.kind(parent) == "integer"
    if is_cut or (divisor.is_int and (_makes_groups(query, node) or _cuts_a_date(query, node))):
        return
    query.edit(node.this, f"CAST({query.text(node.this)} AS REAL)", "division", node, doubt=divisor.is_int)


def count_of_a_test(query: Query, node: exp.Expr) -> None:
    """COUNT takes false for a value like any other."""
    test = bare(node.expressions[0]) if call_name(node) == "count" and node.expressions else None
    is_test = isinstance(test, exp.Predicate | exp.And | exp.Not)
    if test and (is_test or (isinstance(test, exp.Case) and test.text("default") == "0")):
        query.edit(node.expressions[0], f"nullif({query.text(test)}, 0)", "counted_test", node, doubt=True)


def _cuts_a_date(query: Query, node: exp.Expr) -> bool:
    """202301 / 100 is a year, and 20230115 / 100 a month."""
    column = query.names.stored(bare(node.this)) if bare(node.expression).name in ("100", "10000") else None
    sample = query.evidence.sample(column) if column else []
    return bool(sample) and all(COMPACT_DATE.fullmatch(str(value)) for value in sample)


def _makes_groups(query: Query, node: exp.Expr) -> bool:
    """As in year / 10 * 10, (month + 2) / 3 in GROUP BY, or 202301 / 100 = 2023."""
    parent, select = holder(node), node.find_ancestor(exp.Select)
    if isinstance(parent, exp.Mul) and any(
        bare(side) == bare(node.expression) for side in parent.iter_expressions()
    ):
        return True
    if isinstance(parent, exp.EQ | exp.In) or node.find_ancestor(exp.Limit, exp.Offset):
        return True
    group = select.args.get("group") if select else None
    keys = [query.names.key(key, select) for key in group.expressions] if select and group else []
    return any(part == node for key in keys for part in key.walk())


SENSELESS: Rules = {
    exp.Cast: [cast],
    exp.Add: [sum_or_difference],
    exp.Sub: [sum_or_difference],
    exp.Mul: [product],
    exp.Div: [product],
    exp.Anonymous: [aggregate],
    exp.Column: [condition],
}
SECOND_READINGS: Rules = {exp.Div: [division], exp.Anonymous: [count_of_a_test]}
