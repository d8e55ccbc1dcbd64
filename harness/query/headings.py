"""Headings in words for an answer's columns, which SQLite names after their expressions."""

import re
from itertools import count

from sqlglot import exp

from harness.query.describing import AGGREGATES, in_words
from harness.query.provenance import parse
from harness.session.meaning.syntax import bare, call_name
from harness.session.tokens import tokenize, unquote
from runs.wording import shorten

MOST_CHARS = 80
_BEFORE = AGGREGATES | {"lag": "previous", "lead": "next", "group_concat": "list of", "length": "length of"}
_ALONE = {"rank": "rank", "dense_rank": "rank", "row_number": "number", "date": "day"}
_ALONE |= {name: name for name in ("year", "quarter", "month", "week", "day", "hour")}
_UNSAID = ("round", "coalesce", "ifnull", "nullif", "trim", "lower", "upper", "julianday", "substr")
_PERIODS = {"H": "hour", "w": "weekday", "d": "day", "j": "day", "W": "week", "m": "month", "Y": "year"}
_SIGNS: dict[type[exp.Expr], str] = {
    exp.Add: "plus",
    exp.Sub: "minus",
    exp.Mul: "×",
    exp.Div: "per",
    exp.DPipe: "and",
}


def headings(columns: list[str], query: str) -> list[str]:
    """Two that would read alike are numbered."""
    tree, named = parse(query), {unquote(token[0]) for token in tokenize(query)}
    found = []
    for name in columns:
        is_written = name not in named and (name in query or re.match(r"(?i)(count|sum|avg|min|max)\(", name))
        own = parse(f"SELECT {name}") if is_written else None
        words = _words(own.selects[0], _subject(tree)) if own and len(own.selects) == 1 else _name(name)
        words = shorten(words, MOST_CHARS) if own else words
        found.append(words[:1].upper() + words[1:] if words[1:2].islower() else words)
        first, numbers = found[-1], count(2)
        while found[-1] in found[:-1]:
            found[-1] = f"{first} {next(numbers)}"
    return found


def _subject(tree: exp.Query | None) -> str:
    tables = {table.name for table in tree.find_all(exp.Table)} if tree else set()
    is_plain = len(tables) == 1 and tree and len(list(tree.find_all(exp.Select))) == 1
    return _name(name) if is_plain and (name := tables.pop()).endswith("s") else ""


def _name(name: str) -> str:
    """unitPrice and unit_price are both unit price."""
    if not re.fullmatch(r"\w+", name):
        return name
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).replace("_", " ").split()
    return " ".join(word.lower() if word.istitle() else word for word in words) or name


def _words(node: exp.Expr, subject: str) -> str:
    match node := bare(node):
        case exp.Column():
            return _name(node.name)
        case exp.Select():
            return _words(node.selects[0], subject)
        case exp.Alias() | exp.Cast() | exp.Collate() | exp.Subquery() | exp.Window():
            return _words(node.this, subject)
        case exp.Filter():
            return f"{_words(node.this, subject)} where {_condition(node.expression.this)}"
        case exp.Neg():
            return f"minus {_words(node.this, subject)}"
        case exp.Literal():
            return node.name
        case exp.Case():
            first, *others = node.args["ifs"]
            if others or not first.args["true"].find(exp.Column):
                return f"{_columns(node)} group"
            return f"{_words(first.args['true'], subject)} where {_condition(first.this)}"
        case exp.Binary() if type(node) in _SIGNS:
            return _arithmetic(node, subject)
        case exp.Predicate() | exp.Connector() | exp.Not():
            return _condition(node)
        case exp.Anonymous():
            return _call(call_name(node), node.expressions, subject)
    return _columns(node)


def _columns(node: exp.Expr) -> str:
    return " and ".join(dict.fromkeys(_name(column.name) for column in node.find_all(exp.Column))) or "value"


def _condition(node: exp.Expr) -> str:
    return re.sub(r"\w+", lambda word: _name(word[0]) if "_" in word[0] else word[0], in_words(node)).replace(
        "'", ""
    )


def _is(node: exp.Expr, number: int) -> bool:
    return bool(re.fullmatch(rf"{number}(\.0*)?", bare(node).name)) and bare(node).is_number


def _arithmetic(node: exp.Binary, subject: str) -> str:
    """A constant is left out only where it forces a fraction, makes a ratio a percentage, or joins texts."""
    sides = [node.left, node.right]
    is_ratio = isinstance(node.parent, exp.Div) or bool(node.find(exp.Div, exp.Predicate))
    is_percent = isinstance(node, exp.Mul) and is_ratio and any(_is(side, 100) for side in sides)
    if isinstance(node, exp.Mul):
        sides = [side for side in sides if not (_is(side, 1) or (is_percent and _is(side, 100)))] or sides
    elif isinstance(node, exp.DPipe):
        sides = [side for side in sides if not bare(side).is_string] or sides
    texts = [_words(side, subject) for side in sides]
    is_percent |= any(text.endswith(" (%)") for text in texts)
    texts = [text.removesuffix(" (%)") for text in texts]
    if isinstance(node, exp.Sub) and _is(node.right, 100) and " per previous " in texts[0]:
        return f"change in {texts[0].partition(' per previous ')[0]} (%)"
    is_part = texts[0] == texts[-1] or (
        texts[0].startswith("count where")
        and " where " not in texts[-1]
        and texts[-1].startswith(("count", "number of"))
    )
    if isinstance(node, exp.Div) and is_part:
        return f"share of {texts[0]}".replace("of count where", "where") + " (%)" * is_percent
    grouped = (
        f"({t})" if isinstance(s, exp.Paren) and isinstance(bare(s), exp.Add | exp.Sub) else t
        for s, t in zip(sides, texts, strict=True)
    )
    sign = "/" if isinstance(node, exp.Div) and bare(node.right).is_number else _SIGNS[type(node)]
    return f" {sign} ".join(grouped) + " (%)" * is_percent


def _call(name: str, arguments: list[exp.Expr], subject: str) -> str:
    first = bare(arguments[0]) if arguments else exp.Star()
    if isinstance(first, exp.Case) and len(ifs := first.args["ifs"]) == 1 and name in ("sum", "count", "avg"):
        first = ifs[0].this if _is(ifs[0].args["true"], 1) else first
    if isinstance(first, exp.Predicate | exp.Connector | exp.Not) and name in ("sum", "count", "avg"):
        return f"{'share' if name == 'avg' else 'count'} where {_condition(first)}"
    if name == "count" and isinstance(first, exp.Distinct):
        return f"different {_columns(first)} values"
    if name == "count" and first.find(exp.Column):
        return f"count of {_words(first, subject)}"
    if name == "count":
        return f"number of {subject}" if subject else "count"
    if name == "strftime":
        return next((period for code, period in _PERIODS.items() if f"%{code}" in first.name), "time")
    if name in _ALONE or not arguments:
        return _ALONE.get(name, _name(name))
    inner = _words(first, subject)
    if name in _BEFORE:
        return inner if inner.startswith(f"{_BEFORE[name]}") else f"{_BEFORE[name]} {inner}"
    return (
        inner
        if name in _UNSAID
        else f"{_name(name)} of {_columns(exp.Tuple(expressions=[a.copy() for a in arguments]))}"
    )
