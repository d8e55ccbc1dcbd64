"""Tests whose two sides SQLite would not bring to one type or one spelling."""

import re
from collections.abc import Callable, Sequence

from sqlglot import exp

from harness.session import moments
from harness.session.meaning.arithmetic import truth
from harness.session.meaning.kinds import CLOCKS, DIGITS, NUMBERS, PERIODS
from harness.session.meaning.query import Query, Rule, Rules
from harness.session.meaning.syntax import bare, call_name, literal
from scouting.notation.words import TRUTH

EQUALITIES = (exp.EQ, exp.NEQ, exp.In)
TESTS = (*EQUALITIES, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
LENGTHS = {"month": 7, "date": 10, "datetime": 19, "zoned": 25}
PLACES = 9

Comparison = Callable[[Query, exp.Expr, exp.Expr, Sequence[exp.Expr]], None]
"""Is given the test, its subject, and what that is compared with."""


def comparing(*comparisons: Comparison) -> Rules:
    def rule(query: Query, test: exp.Expr) -> None:
        parts = test.args
        others = [parts[key] for key in ("expression", "low", "high", "query") if parts.get(key)]
        subject, *others = [test.this, *others, *test.expressions]
        if len(others) == 1 and _is_constant(query, subject) and not _is_constant(query, others[0]):
            subject, others = others[0], [subject]
        for comparison in comparisons if others else ():
            comparison(query, test, subject, others)

    rules: list[Rule] = [rule]
    return dict.fromkeys(TESTS, rules)


def _is_constant(query: Query, node: exp.Expr) -> bool:
    return isinstance(bare(node), exp.Literal | exp.Boolean | exp.Null) or query.string(node) is not None


def with_null(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    """An empty cell is loaded as NULL, so it does not equal the empty text either."""
    column = query.names.stored(subject)
    is_blank = query.string(others[0]) == "" and isinstance(test, exp.EQ)
    if isinstance(test, exp.EQ | exp.NEQ) and (
        isinstance(others[0], exp.Null)
        or (is_blank and column and not query.evidence.holds(column, "{0} = ''"))
    ):
        query.edit(test, f"{query.atom(subject)} IS {'NOT ' * isinstance(test, exp.NEQ)}NULL", "null_test")


def as_spelt(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    """A value as the source spelt it: 1,200, true, or a word that the column holds as NULL."""
    if not (entry := query.entry(subject)) or not (column := query.names.stored(subject)):
        return
    texts = [(other, text) for other in others if (text := query.string(other))]
    spelt = [(other, query.evidence.values_spelt(entry, text)) for other, text in texts]
    spelling = query.spelling(subject)
    for other, values in spelt:
        if (
            len(values) == 1
            and values[0] is not None
            and not query.evidence.holds(column, "{0} = ?", other.name)
        ):
            query.edit(other, literal(values[0]), "spelling", test)
    if spelling and isinstance(test, EQUALITIES) and any(values == [None] for _, values in spelt):
        text = f"coalesce({query.text(subject)}, trim({spelling})) COLLATE NOCASE"
        query.edit(subject, text, None)


def numbers(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    kind, column = query.kind(subject), query.names.stored(subject)
    untouched = [other for other in others if query.text(other) == query.written(other)]
    texts = [(other, text) for other in untouched if (text := query.string(other)) is not None]
    kinds = {query.kind(other) for other in others}
    if kind == "digits" and (kinds & {*NUMBERS} or (texts and not column and kinds == {"digits"})):
        widths = {len(text) for _, text in texts}
        if kinds & {*NUMBERS} or min(widths) == 1:
            query.edit(subject, f"CAST({query.text(subject)} AS NUMERIC)", "types", test)
    elif kind == "truth" and isinstance(test, EQUALITIES):
        known = {value.lower() for value in query.evidence.values(column)} if column else set()
        words = [(other, other.name.lower()) for other, _ in texts]
        if kinds & {*NUMBERS} or any(word in TRUTH and word not in known for _, word in words):
            for other, word in words:
                query.edit(other, str(TRUTH.get(word, word if word in ("0", "1") else "NULL")), None)
            query.edit(subject, truth(query, subject), "types", test)
    elif kind in NUMBERS and texts and query.is_epoch(subject) and all("-" in text[1:] for _, text in texts):
        whole = "date" if all(len(text) == LENGTHS["date"] for _, text in texts) else "datetime"
        query.edit(subject, f"{whole}(to_timestamp({query.text(subject)}))", "date_comparison", test)
    elif kind in NUMBERS and query.text(subject) == query.written(subject):
        for other, text in texts:
            if DIGITS.fullmatch(text):
                query.edit(other, text.strip(), None)
            elif text.lower() in TRUTH and (not column or set(query.evidence.values(column)) <= {0, 1}):
                query.edit(other, str(TRUTH[text.lower()]), "types", test)
            elif text and not isinstance(test, exp.NEQ):
                query.doubt(test, "mismatch")
    if kind in NUMBERS and not column:
        for other in (other for other in others if query.kind(other) == "digits" and not other.is_string):
            query.edit(other, f"CAST({query.text(other)} AS NUMERIC)", "types", test)


def times(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    sides, kind = [subject, *others], query.kind(subject)
    if kind in CLOCKS and not isinstance(others[0], exp.Subquery if isinstance(test, exp.In) else ()):
        if all(query.kind(side) in CLOCKS or ":" in (query.string(side) or "") for side in sides):
            for side in sides:
                query.edit(side, f"time_to_sec({query.text(side)})", "clock", test)
        elif any(query.kind(other) in NUMBERS for other in others):
            query.edit(subject, f"(time_to_sec({query.text(subject)}) / 3600.0)", "clock", test, doubt=True)
    elif (
        kind == "zoned"
        and len(others) == 1
        and query.kind(others[0]) == "zoned"
        and query.names.stored(others[0])
    ):
        for side in sides:
            query.edit(side, f"julianday({query.text(side)})", "date_comparison", test)


def dates(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    """A constant is spelt as the column is, and an equality holds for the whole day, month or year."""
    if (kind := query.kind(subject)) not in LENGTHS or query.text(subject).startswith("coalesce("):
        return
    lengths = []
    for other in others:
        text = str(other.name) if other.is_int else query.string(other)
        if text is None or query.text(other) != query.written(other):
            lengths.append(LENGTHS.get(query.kind(other), LENGTHS[kind]))
        elif (iso := moments.iso(text, LENGTHS[kind])) is None:
            query.doubt(test, "mismatch")
        else:
            lengths.append(len(iso))
            query.edit(other, literal(iso), "date_comparison" if iso != text or other.is_int else None, test)
    if lengths and isinstance(test, EQUALITIES) and max(lengths) < LENGTHS[kind]:
        query.edit(subject, f"substr({query.text(subject)}, 1, {max(lengths)})", "date_comparison", test)
    elif kind == "zoned" and set(lengths) == {LENGTHS["datetime"]}:
        query.edit(subject, f"substr({query.text(subject)}, 1, 19)", None)


def whole_day(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    """Up to 31 May takes in all of that day, and after it takes in none."""
    kind, end = query.kind(subject), others[-1]
    is_upper = isinstance(test, exp.Between | exp.LTE | exp.GT if subject is test.this else exp.GTE | exp.LT)
    text = query.string(end)
    length = len(text) if text and text[:4].isdigit() else LENGTHS.get(query.kind(end), 99)
    if kind in PERIODS and is_upper and length < min(LENGTHS.get(kind, 0), LENGTHS["date"] + 1):
        start = query.string(others[0]) if len(others) > 1 else None
        if len(start or "") <= length:
            query.edit(subject, f"substr({query.text(subject)}, 1, {length})", "whole_day", test, doubt=True)


def decimals(query: Query, test: exp.Expr, subject: exp.Expr, others: Sequence[exp.Expr]) -> None:
    sides = [subject, *others]
    is_computed = any(
        query.kind(side) == "real"
        and isinstance(origin := query.names.origin(side), exp.Expr)
        and (isinstance(origin, exp.Add | exp.Sub | exp.Mul) or call_name(origin) in ("sum", "total"))
        for side in sides
    )
    if is_computed and not isinstance(test, exp.In) and all(query.kind(side) in NUMBERS for side in sides):
        for side in (side for side in sides if not isinstance(side, exp.Literal)):
            query.edit(side, f"ROUND({query.text(side)}, {PLACES})", "decimals", test)


def not_in(query: Query, node: exp.Expr) -> None:
    inner = node.args.get("query")
    if not inner or not (
        isinstance(node.parent, exp.Not) or re.search(r"(?i)\bNOT\s+IN\b", query.written(node))
    ):
        return
    outputs = list(query.names.outputs(inner))
    column = query.names.stored(outputs[0][1]) if len(outputs) == 1 else None
    if len(outputs) == 1 and (
        not column or inner.find(exp.Join) or query.evidence.holds(column, "{0} ISNULL")
    ):
        known = f"WITH listed(item) AS ({query.text(inner.this)}) SELECT item FROM listed WHERE item NOTNULL"
        query.edit(inner.this, known, "null_member")


SENSELESS = comparing(with_null, as_spelt, numbers, times, dates)
SECOND_READINGS: tuple[Rules, ...] = (comparing(whole_day, decimals), {exp.In: [not_in]})
