"""Rules for WHERE: which rows a query keeps."""

import re
from itertools import combinations

from sqlglot import exp

from harness.query.focus import ends, is_named, likeness
from harness.query.query import Scope, conjuncts, name_of, reference
from harness.query.question import numbers
from scouting.briefing import Column, Table
from scouting.relevance import terms


def stored_values(scope: Scope) -> None:
    """A text is compared with the column that holds it, in its stored spelling."""
    for test in [*scope.find(exp.EQ), *scope.find(exp.NEQ)]:
        found, value = scope.resolve(test.this), test.expression
        if (
            not found
            or not value.is_string
            or value.name in _held(found[1])
            or _holds_lists(scope, test.this)
        ):
            continue
        table, column = found
        places = [(table, column)]
        if _all_known(column) or isinstance(column.minimum, int | float):
            reachable = [
                (way, t) for t in scope.context.tables.values() if (way := scope.way_to(t)) is not None
            ]
            nearest = [(t, c) for _, t in sorted(reachable, key=lambda pair: len(pair[0])) for c in t.columns]
            places += [place for place in nearest if not _is_peer(found, place, scope.context.question)]
        spellings = (
            (t, c, held) for t, c in places for held in _held(c) if held.casefold() == value.name.casefold()
        )
        if better := next(spellings, None):
            before = test.sql()
            scope.join(better[0])
            test.set("this", reference(better[0].name, better[1].name))
            test.set("expression", exp.Literal.string(better[2]))
            scope.say(f"changed {before} to {test.sql()}, as the value is stored")


def _is_peer(written: tuple[Table, Column], other: tuple[Table, Column], question: str) -> bool:
    """Whether the written column holds such values as the other does, so that finding none is an answer."""
    (table, column), (other_table, other_column) = written, other
    if table is other_table:
        return not set(_held(column)).isdisjoint(_held(other_column))
    named = [is_named(each.name, terms(question)) for each in (table, other_table)]
    return column.name.lower() == other_column.name.lower() and named == [True, False]


def membership_keys(scope: Scope) -> None:
    """`IN` between two tables compares the columns that they join on."""
    for test in scope.find(exp.In):
        inner_select = test.args.get("query")
        inner = (
            Scope.of(inner_select.this, scope.context)
            if inner_select and isinstance(inner_select.this, exp.Select)
            else None
        )
        if (
            not inner
            or not isinstance(test.this, exp.Column)
            or not isinstance(output := next(iter(inner.select.expressions), None), exp.Column)
        ):
            continue
        tested = scope.resolve(test.this)
        if (
            tested
            and inner.resolve(output)
            and re.search(r"(?i)\b(same|also|shar\w+)\b", scope.context.question)
        ):
            continue
        outer = tested[0] if tested and tested[0] is not inner.tables[0] else scope.tables[0]
        links = scope.context.links(outer, inner.tables[0])
        sides = [dict(zip(ends(link), (link.left_column, link.right_column), strict=True)) for link in links]
        written = {outer.name: test.this.name.lower(), inner.tables[0].name: output.name.lower()}
        if len(sides) == 1 and len(sides[0]) == 2 and written != {t: c.lower() for t, c in sides[0].items()}:
            test.set("this", reference(outer.name, sides[0][outer.name]))
            output.replace(reference(inner.tables[0].name, sides[0][inner.tables[0].name]))
            scope.say(f"compared {outer.name} with {inner.tables[0].name} on their join key")


def absence(scope: Scope) -> None:
    """Rows that lack a partner cannot be found by joining the partners."""
    tests = conjuncts(scope.select.args.get("where"))
    lacking = tests[0].this if len(tests) == 1 and isinstance(tests[0], exp.Not) else None
    inner = lacking.find(exp.Select) if isinstance(lacking, exp.In) else None
    if not inner or inner.args.get("where") or inner.args.get("group") or not scope.on_known_keys():
        return
    used = [node for node in scope.columns() if not node.find_ancestor(exp.Where)]
    shown = {owners[0].name: owners[0] for node in used if (owners := scope.owners(node))}
    if len(shown) != 1:
        return
    (table,) = shown.values()
    links = [
        j for other in scope.tables for j in scope.context.links(table, other) if j.left_table != table.name
    ]
    read = inner.find(exp.Table)
    if read and [link.left_table.lower() for link in links] == [read.name.lower()]:
        key, partners = (
            reference(table.name, links[0].right_column),
            exp.Table(this=name_of(links[0].left_table)),
        )
        referring = reference(links[0].left_table, links[0].left_column)
        scope.rejoin([table])
        scope.set_where([exp.not_(key.isin(query=exp.select(referring).from_(partners)))])
        scope.say(f"looked for the rows of {table.name} that {links[0].left_table} does not refer to")


def invented_filters(scope: Scope) -> None:
    """A test of which the question names neither the column nor the value."""
    where, text = scope.select.args.get("where"), scope.context.relied_on
    tests = conjuncts(where)

    def invented(test: exp.Expr) -> bool:
        found = scope.resolve(test.this) if isinstance(test, exp.Binary) else None
        if not found or not isinstance(test.expression, exp.Literal) or likeness(found[1].name, terms(text)):
            return False
        value = test.expression.name.strip("%")
        if value in _held(found[1]) or re.match(r"\d{4}-", value):  # perhaps said in other words
            return False
        return (
            value not in numbers(text)
            if test.expression.is_number
            else not likeness(value, terms(text)) and value.lower() not in text.lower()
        )

    if (dropped := [test for test in tests if invented(test)]) and len(dropped) < len(tests):
        scope.say(f"dropped {' AND '.join(test.sql() for test in dropped)}, which the question does not say")
        scope.set_where([test for test in tests if test not in dropped])


def contradiction(scope: Scope) -> None:
    """No row has two values in one column: either will do, or under "both", a row is needed for each."""
    select = scope.select
    tests = conjuncts(select.args.get("where"))
    equal = [
        t
        for t in tests
        if isinstance(t, exp.EQ) and isinstance(t.expression, exp.Literal) and scope.resolve(t.this)
        if not _holds_lists(scope, t.this)
    ]
    for one, other in combinations(equal, 2):
        if scope.resolve(one.this) == scope.resolve(other.this) and one.expression != other.expression:
            rest = [test for test in tests if test not in (one, other)]
            if "both" in scope.context.asks and all(isinstance(o, exp.Column) for o in select.expressions):
                twin = select.copy().where(*rest, other, append=False)
                twin.set("distinct", None)
                scope.set_where(
                    [
                        *rest,
                        one,
                        exp.In(
                            this=exp.Tuple(expressions=[o.copy() for o in select.expressions]),
                            query=twin.subquery(),
                        ),
                    ]
                )
                select.distinct(copy=False)
            else:
                scope.set_where([*rest, exp.or_(one, other)])
            scope.say(f"looked for {one.sql()} and {other.sql()} in separate rows")
            return


def list_members(scope: Scope) -> None:
    """A list never equals one of its items."""
    for test in scope.find(exp.EQ):
        for side, other in ((test.this, test.expression), (test.expression, test.this)):
            if (
                _holds_lists(scope, side)
                and not _holds_lists(scope, other)
                and not other.name.startswith("[")
            ):
                items = exp.select("value").from_(exp.Table(this=exp.func("json_each", side.copy())))
                test.replace(other.copy().isin(query=items))
                scope.say(f"looked for {other.sql()} among the items of {side.sql()}")


def _holds_lists(scope: Scope, node: exp.Expr) -> bool:
    found = scope.resolve(node)
    return bool(found and any(finding.claim.startswith("JSON lists") for finding in found[1].findings))


def _held(column: Column) -> list[str]:
    return [value for value in (*column.values, *column.more_values) if isinstance(value, str)]


def _all_known(column: Column) -> bool:
    return column.complete or len(column.values) + len(column.more_values) >= column.distinct
