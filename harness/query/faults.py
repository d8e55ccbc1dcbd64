"""What speaks against a candidate query, each with the share of its weight that it leaves."""

import re
from collections.abc import Iterator
from itertools import permutations

from sqlglot import exp

from harness.query import rewriting, suggesting
from harness.query.editing import scopes
from harness.query.linking import numbers
from harness.query.provenance import parse
from harness.query.scope import Context, Scope, conjuncts
from harness.session.meaning.syntax import call_name
from scouting.names import ID, words
from scouting.relevance import terms

Faults = Iterator[tuple[str, float]]

ABSENT_VALUE, UNKNOWN_KEY, SENSELESS = 0.3, 0.4, 0.3
UNUSED, UNUSED_NAME, UNASKED, OTHER_KEY, EXTRA = 0.4, 0.4, 0.6, 0.3, 0.4
_PLAIN_NUMBERS = {"0", "1", "100", "2"}


def faults(sql: str, context: Context) -> Faults:
    if tree := parse(sql):
        yield from _values(sql, tree, context)
        yield from _names(tree, context)
        found = list(scopes(tree, context))
        yield from _subqueries(found)
        for scope in found:
            yield from _by_the_data(scope)
            yield from _by_the_words(scope)


def _by_the_data(scope: Scope) -> Faults:
    for _, text, _, column in rewriting.compared_texts(scope):
        if rewriting.is_absent(text.name, column):
            yield f"{column.name} never holds {text.sql()}", ABSENT_VALUE
    yield from ((f"{on.sql()} is no known key", UNKNOWN_KEY) for on in rewriting.unknown_keys(scope))
    for key in rewriting.ungrouped(scope)[:1]:
        yield f"{key.name} stands beside a total, from any one row", SENSELESS
    if rewriting.has_idle_limit(scope):
        yield "its LIMIT comes after the total, and so does nothing", SENSELESS
    for kind in (exp.Sub, exp.Div):
        for node in scope.find(kind):
            if node.this == node.expression:
                yield f"{node.sql()} is the same whatever the data", SENSELESS
    tests = conjuncts(scope.select.args.get("where"))
    fixed = [scope.resolve(t.this) for t in tests if isinstance(t, exp.EQ) and t.expression.is_string]
    shown = [scope.resolve(output.unalias()) for output in scope.select.expressions]
    if not scope.select.parent and all(each and each in fixed for each in shown):
        yield "it only gives back the value that it looks for", SENSELESS


def _subqueries(found: list[Scope]) -> Faults:
    """A column that is compared with a subquery on an unrelated one."""
    for outer, inner in permutations(found, 2):
        test = inner.select.parent and inner.select.parent.parent
        if isinstance(test, exp.Predicate) and test.parent_select is outer.select:
            output = inner.select.expressions[0].unalias()
            if isinstance(output, exp.Anonymous) and output.expressions:
                output = output.expressions[0]
            ours, theirs = outer.resolve(test.this), inner.resolve(output)
            if ours and theirs and not rewriting.are_tied(outer, ours, theirs):
                yield f"no key ties {ours[1].name} to {theirs[1].name}", UNKNOWN_KEY


def _names(tree: exp.Query, context: Context) -> Faults:
    """A table or a column that the question names in full, while no name of the query has those words.

    Ids are left out, or a needless join would count as using them.
    """
    asked = terms(context.asked)
    used = {term for node in tree.find_all(exp.Column, exp.Table) for term in terms(node.name)}
    for table in context.view.tables:
        for name in (
            table.name,
            *(column.name for column in table.columns if ID.isdisjoint(words(column.name))),
        ):
            if terms(name) and terms(name) <= asked and terms(name).isdisjoint(used):
                yield f"the question names {name.lower()}, and it is not used", UNUSED_NAME


def _by_the_words(scope: Scope) -> Faults:
    for _, key in suggesting.better_keys(scope):
        yield f"the question points at {key.left_column}, and it joins on another key", OTHER_KEY
    if "median" in map(call_name, rewriting.totals(scope)) and not re.search(
        "(?i)median|中位", scope.context.view.question
    ):
        yield "the question does not ask for a median", EXTRA
    for output in suggesting.unasked_outputs(scope):
        yield f"the question may not ask for {output.unalias().sql()}", EXTRA
    for test in suggesting.unasked_tests(scope):
        yield f"the question may not ask for {test.sql()}", EXTRA
    for _, column in suggesting.listed_values(scope):
        yield f"it lists values of {column.name} that the question does not give", UNUSED


def _values(sql: str, tree: exp.Query, context: Context) -> Faults:
    """Those that the question gives and the query lacks, and the reverse."""
    lowered = sql.lower().replace("''", "'")
    names = " ".join(node.name.lower() for node in tree.find_all(exp.Identifier))
    for value in dict.fromkeys(place.value for place in context.view.places):
        if value.lower() not in lowered and value.lower() not in names.replace("_", " "):
            yield f"the question's {value} is not used", UNUSED
    tested = {
        literal.name
        for clause in tree.find_all(exp.Where, exp.Having)
        for literal in clause.find_all(exp.Literal)
        if literal.is_number and isinstance(literal.parent, exp.Predicate)
    }
    for number in sorted(tested - numbers(context.view.question) - _PLAIN_NUMBERS):
        yield f"the question does not give the number {number}", UNASKED
    for number in re.findall(r"(?<![\w.,-])\d+(?![\w,%]|\.\d)", context.asked):
        if number not in sql and number not in _PLAIN_NUMBERS | numbers(" ".join(context.titles.values())):
            yield f"the question's {number} is not used", UNASKED
