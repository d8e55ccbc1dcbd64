"""The kind of value that a column or an expression holds, as far as it can be told."""

import re
from typing import Literal

from sqlglot import exp

from harness.data import catalog
from harness.session.meaning.evidence import Evidence, Stored
from harness.session.meaning.names import Names, Origin
from harness.session.meaning.syntax import bare, call_name
from scouting.notation.words import TRUTH

Kind = catalog.Kind | Literal["", "integer", "real", "digits", "truth"]
"""The catalog's kinds, and: digits, a number kept as text; truth, text such as yes and no; "", unknown."""

NUMBERS = ("integer", "real", "boolean")
MOMENTS = ("date", "datetime", "zoned")
PERIODS = (*MOMENTS, "month", "quarter")
CLOCKS = ("time", "duration")
DIGITS = re.compile(r" *[-+]?\d+(\.\d+)? *", re.ASCII)
DAY = r"\d{4}-\d\d-\d\d"
SHAPES: dict[Kind, re.Pattern[str]] = {
    "date": re.compile(DAY),
    "datetime": re.compile(rf"{DAY}( \d\d:\d\d:\d\d(\.\d+)?)?"),
    "zoned": re.compile(rf"{DAY}[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?"),
    "month": re.compile(r"[12]\d{3}-(0\d|1[012])"),
    "digits": DIGITS,
    "truth": re.compile("|".join(TRUTH), re.IGNORECASE),
}
FORMATS: dict[str, Kind] = {
    "%Y-%m": "month",
    "%Y-%m-%d": "date",
    "%F": "date",
    "%Y-%m-%d %H:%M:%S": "datetime",
}
RESULTS: dict[Kind, str] = {
    "integer": "count length instr unixepoch row_number rank dense_rank ntile year quarter month week day"
    " hour minute second date_part date_diff datediff timestamp_diff",
    "real": "avg total round julianday sqrt pow power exp ln log stddev variance median",
    "text": "lower upper replace concat group_concat",
    "date": "date last_day make_date to_date",
    "datetime": "datetime to_timestamp",
    "time": "time",
    "duration": "sec_to_time",
}
CALLS = {name: kind for kind, names in RESULTS.items() for name in names.split()}
KEEPING = {"min", "max", "abs", "coalesce", "ifnull", "nullif", "greatest", "least", "lag", "lead"}
KEEPING |= {"first_value", "last_value"}
TYPES: dict[str, Kind] = {
    "DATE": "date",
    "(SMALL)?DATETIME.*|TIMESTAMP.*": "datetime",
    "TIME": "time",
    "BOOL.*|BIT": "boolean",
    ".*INT.*|(UN)?SIGNED": "integer",
    "(DEC|NUM|BIGNUM).*, *[1-9].*|REAL|FLOAT.*|DOUBLE.*": "real",
    "STRING|.*CHAR.*|TEXT": "text",
}


def kind_of_type(name: str) -> Kind:
    return next((kind for pattern, kind in TYPES.items() if re.fullmatch(pattern, name, re.I | re.S)), "")


def kind_of_values(values: list[object]) -> Kind:
    types = set(map(type, values))
    if types != {str}:
        return "integer" if types == {int} else "real" if types and types <= {int, float} else ""
    return next(
        (kind for kind, shape in SHAPES.items() if all(map(shape.fullmatch, map(str, values)))), "text"
    )


class Kinds:
    """Call it with an expression. The kind is the one that it has once it is translated."""

    def __init__(self, names: Names, evidence: Evidence) -> None:
        self._names = names
        self._evidence = evidence
        self._known: dict[object, Kind] = {}

    def __call__(self, node: Origin) -> Kind:
        node = self._names.origin(node)
        key = node if isinstance(node, Stored) else id(node)
        if key not in self._known:
            self._known[key] = self._of_column(node) if isinstance(node, Stored) else self._of(node)
        return self._known[key]

    def _of_column(self, column: Stored) -> Kind:
        entry = self._evidence.entry(column)
        if entry and entry.kind != "text" and entry.kind != "number":
            return entry.kind
        sample = self._evidence.sample(column)
        kind = kind_of_values(sample)
        is_one_letter = (
            kind == "truth" and len({TRUTH[text.lower()] for text in sample}) < 2
        )  # F may be a sex
        return "text" if is_one_letter and len(sample[0]) == 1 else kind

    def _of(self, node: exp.Expr) -> Kind:
        match node:
            case exp.Literal():
                return kind_of_values([node.name]) if node.is_string else "integer" if node.is_int else "real"
            case exp.Boolean() | exp.Predicate() | exp.Not() | exp.Connector():
                return "boolean"
            case exp.CurrentDate() | exp.CurrentTimestamp():
                return "date" if isinstance(node, exp.CurrentDate) else "datetime"
            case exp.Window() | exp.Filter() | exp.Neg() | exp.Collate():
                return self(node.this)
            case exp.Distinct():
                return self(node.expressions[0])
            case exp.Subquery():
                return next((self(origin) for _, origin, _ in self._names.outputs(node)), "")
            case exp.Case():
                return self._common(
                    [*(when.args["true"] for when in node.args["ifs"]), node.args.get("default")]
                )
            case exp.Cast():
                return kind_of_type(node.to.sql())
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.Mod():
                return self._of_arithmetic(node)
            case exp.Substring():
                return self._of_part(node.this, node.args.get("start"), node.args.get("length"))
        return self._of_call(call_name(node), node.expressions)

    def _of_call(self, name: str, arguments: list[exp.Expr]) -> Kind:
        if not arguments:
            return CALLS.get(name, "")
        first = arguments[0]
        if name in ("sum", "avg", "total") and self(first) in CLOCKS:
            return "duration"
        if name in ("strftime", "format_date") and first.is_string:
            return FORMATS.get(
                first.name, "digits" if re.fullmatch("(%[YymdHMSjwWsuV])+", first.name) else "text"
            )
        match name, arguments:
            case "sum", _:
                return (
                    "integer" if self(first) == "boolean" else self(first) if self(first) in NUMBERS else ""
                )
            case (("iif" | "if"), [_, *values]):
                return self._common([*values])
            case "date_trunc", [unit, _]:
                return "datetime" if unit.name.lower() in ("hour", "minute", "second") else "date"
            case "date_add", [_, _, unit]:
                whole = self(first) != "datetime" and unit.name not in ("hour", "minute", "second")
                return "date" if whole and self(first) != "zoned" else "datetime"
            case "substr", [_, start, *length]:
                return self._of_part(first, start, next(iter(length), None))
        if name in KEEPING:
            return self._common([*arguments[: 1 if name in ("lag", "lead", "nullif") else None]])
        return CALLS.get(name, "")

    def _of_part(self, text: exp.Expr, start: exp.Expr | None, length: exp.Expr | None) -> Kind:
        place = start and start.name, length and length.name
        if self(text) in PERIODS and place in (("1", "7"), ("1", "10")):
            return "month" if place[1] == "7" else "date"
        short = place[1] in ("1", "2", "4")
        return "digits" if self(text) == "digits" or (short and self(text) in (*PERIODS, *CLOCKS)) else "text"

    def _of_arithmetic(self, node: exp.Binary) -> Kind:
        left, right = self(node.left), self(node.right)
        if left in CLOCKS or right in CLOCKS:
            if isinstance(node, exp.Add | exp.Sub) and right in CLOCKS:
                return "datetime" if left in MOMENTS else "duration"
            is_mean = isinstance(node, exp.Div) and call_name(bare(node.right)) == "count"
            return "duration" if is_mean else "real"
        if isinstance(node, exp.Sub) and left in PERIODS and right in PERIODS:
            return "integer" if left == right and left not in ("datetime", "zoned") else "real"
        if isinstance(node, exp.Add | exp.Sub) and left in MOMENTS:
            return left
        if "real" in (left, right):
            return "real"
        whole = {left, right} <= {"integer", "boolean", "digits"} and not isinstance(node, exp.Div)
        return "integer" if whole else "real" if isinstance(node, exp.Div) else ""

    def _common(self, nodes: list[exp.Expr | None]) -> Kind:
        kinds = {self(node) for node in nodes if node and not isinstance(node, exp.Null)}
        if kinds == {"date", "datetime"}:
            return "datetime"
        if len(kinds) == 1:
            return kinds.pop()
        return "integer" if kinds <= {"integer", "boolean"} else ""
