"""Rules for sums and comparisons that SQLite gets quietly wrong."""

import re

import sqlglot
from sqlglot import exp

from harness.query.query import Scope, name_of
from harness.query.question import bounds
from scouting.briefing import Column
from scouting.notation.names import quote

COMPUTING = (exp.Sum, exp.Avg, exp.Max, exp.Min, exp.Ordered, exp.Add, exp.Sub, exp.Mul, exp.Div)
PLACES = ["second", "third", "fourth", "fifth"]
COMPARING = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


def text_as_number(scope: Scope) -> None:
    """As text, '9' is above '10', and '1,200' adds 1."""
    if "typeof" in scope.select.sql().lower():
        return
    for node in scope.columns():
        found, parent = scope.resolve(node), node.parent
        compared = isinstance(parent, COMPARING) and not any(x.is_string for x in parent.iter_expressions())
        if found and (compared or isinstance(parent, COMPUTING)) and (recipe := _as_number(found[1])):
            number = sqlglot.parse_one(recipe, read="sqlite")
            for column in number.find_all(exp.Column):
                column.set("table", name_of(found[0].name))
            node.replace(number)
            scope.say(f"read {node.name} as {number.sql(dialect='sqlite')}")


def _as_number(column: Column) -> str | None:
    """SQL for the number in a column that holds text, from what the loaders and scouting say of it."""
    name = quote(column.name)
    if any(note.kind == "stray-text" for note in column.notes):
        return f"CASE WHEN typeof({name}) != 'text' THEN {name} END"
    recipes = [*(note.sql for note in column.notes), *(finding.sql for finding in column.findings)]
    return next(filter(None, recipes), None)


def strictness(scope: Scope) -> None:
    """The wording says whether a bound is included: "at least 3" against "more than 3"."""
    included = bounds(scope.context.question)
    if "negation" in scope.context.asks:  # it may have turned the comparison round
        return
    for strict, loose in ((exp.GT, exp.GTE), (exp.LT, exp.LTE)):
        for test in [*scope.find(strict), *scope.find(loose)]:
            if test.expression.is_number and included.get(test.expression.name) == isinstance(test, strict):
                before, kind = test.sql(), loose if isinstance(test, strict) else strict
                after = test.replace(kind(this=test.this, expression=test.expression))
                scope.say(f"changed {before} to {after.sql()}, as the question words it")


def nulls_last(scope: Scope) -> None:
    """A missing value is not the lowest."""
    order = scope.select.args.get("order")
    for key in order.expressions if order and scope.select.args.get("limit") else []:
        found = scope.resolve(key.this)
        if key.args.get("nulls_first") and (isinstance(key.this, exp.Case) or (found and found[1].nulls)):
            key.set("nulls_first", False)
            scope.say("put the rows without a value last")


def runner_up(scope: Scope) -> None:
    """The "second highest" is not the first row."""
    select, limit = scope.select, scope.select.args.get("limit")
    found = re.search(rf"(?i)\b({'|'.join(PLACES)})[ -](\w+est|most|least|worst)\b", scope.context.question)
    if found and limit and limit.expression.name == "1" and not (select.args.get("offset") or select.parent):
        select.offset(PLACES.index(found[1].lower()) + 1, copy=False)
        scope.say(f"took the {found[1]} row")


def whole_division(scope: Scope) -> None:
    for division in scope.find(exp.Div):
        if not any(
            not number.is_int for number in division.find_all(exp.Literal) if number.is_number
        ) and not division.find(exp.Cast, exp.Avg):
            division.set("this", exp.Mul(this=division.this, expression=exp.Literal.number("1.0")))
            scope.say("divided without rounding down")
