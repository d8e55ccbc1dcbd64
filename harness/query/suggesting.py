"""Other queries that a valid one may have meant, going by which names and values the question has."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sqlglot import exp

from harness.query.focus import likeness
from harness.query.linking import numbers
from harness.query.rewriting import compared_texts, totals
from harness.query.scope import Scope, conjuncts, equality
from scouting.briefing import Column, Join
from scouting.names import ID, words
from scouting.relevance import terms


def better_keys(scope: Scope) -> Iterator[tuple[exp.Expr, Join]]:
    """Of several keys into one table, a join's condition and the key that the question names better."""
    asked = terms(scope.context.asked)
    for join in scope.select.args.get("joins") or []:
        on = join.args.get("on")
        sides = [scope.resolve(side) for side in (on.this, on.expression)] if isinstance(on, exp.EQ) else []
        if sides and sides[0] and sides[1]:
            keys = scope.context.links(sides[0][0].name, sides[1][0].name)
            fit = {key.left_column: sum(likeness(key.left_column, asked).values()) for key in keys}
            own = max((fit[c.name] for _, c in (sides[0], sides[1]) if c.name in fit), default=None)
            if own is not None and fit[keys[0].left_column] > own:
                yield on, keys[0]


def named_keys(scope: Scope) -> None:
    for on, key in list(better_keys(scope)):
        on.replace(equality(key))
        scope.say(f"joined on {key.left_column}, which the question points at")


def unasked_outputs(scope: Scope) -> list[exp.Expr]:
    """Beside other outputs: an id, or what picks the one top row, if the question does not name it."""
    select, asked = scope.select, scope.context.asked
    order, limit = select.args.get("order"), select.args.get("limit")
    picks = [key.this for key in order.expressions if limit and limit.expression.name == "1"] if order else []

    def is_unasked(output: exp.Expr) -> bool:
        found = scope.resolve(output.unalias())
        if found and found[0].key == [found[1].name] and re.search(r"(?i)id$", found[1].name):
            return ID.isdisjoint(words(asked))
        is_pick = any(key == output.unalias() or key.sql() == output.alias for key in picks)
        is_named = found and likeness(found[1].name, terms(asked))
        return is_pick and not is_named and not _wants_more(scope, output)

    if select.parent or len(select.expressions) < 2:
        return []
    found = [output for output in select.expressions if is_unasked(output)]
    return found if len(found) < len(select.expressions) else []


def _wants_more(scope: Scope, pick: exp.Expr) -> bool:
    """Whether more things are asked for than the other outputs account for. "Who" names none, but is one."""
    wanted = [terms(thing) for thing in scope.context.wanted()]
    names = [each.unalias().name for each in scope.select.expressions if each is not pick]
    named = sum(any(likeness(name, thing) for name in names) for thing in wanted)
    return len(wanted) > max(min(named, len(names)), 1)


def fewer_outputs(scope: Scope) -> None:
    select = scope.select
    others = [part for name in ("group", "having", "order") if (part := select.args.get(name))]
    literals = (node for part in others for node in part.find_all(exp.Literal))
    if any(isinstance(node.parent, exp.Group | exp.Ordered) for node in literals):  # positions would shift
        return
    for output in unasked_outputs(scope):
        for node in [node for part in others for node in part.find_all(exp.Column)]:
            if output.alias and not node.table and node.name == output.alias:
                node.replace(output.unalias().copy())
        output.pop()
        scope.say(f"left out {output.unalias().sql()}, which the question does not name")


def listed_values(scope: Scope) -> Iterator[tuple[exp.Expr, Column]]:
    """A condition that only lists values of a column, where the question names the column and no value."""
    question = scope.context.view.question
    compared = defaultdict(list)
    for node, text, _, column in compared_texts(scope):
        compared[column.name].append((node, text.name, column))
    for test in conjuncts(scope.select.args.get("where")):
        names = {node.name.lower() for node in test.find_all(exp.Column)}
        for name, found in compared.items():
            is_named = names == {name.lower()} and likeness(name, terms(scope.context.asked))
            if is_named and found[1:] and not any(terms(text) & terms(question) for _, text, _ in found):
                yield test, found[0][2]


def grouped_by_listed(scope: Scope) -> None:
    select = scope.select
    for test, column in list(listed_values(scope))[:1]:
        if totals(scope) and not select.args.get("group") and not select.parent:
            key = next(test.find_all(exp.Column))
            scope.set_where([other for other in conjuncts(select.args.get("where")) if other is not test])
            select.set("expressions", [key.copy(), *select.expressions])
            select.set("group", exp.Group(expressions=[key.copy()]))
            scope.say(f"grouped by {column.name}, in place of listing its values")


def unasked_tests(scope: Scope) -> list[exp.Expr]:
    """Conditions on a table that is joined for them alone, if neither names nor values are asked for."""
    question = scope.context.view.question
    asked, given = terms(question), numbers(question)
    placed = {place.column for place in scope.context.view.places}
    elsewhere = (node for node in scope.columns() if not node.find_ancestor(exp.Where))
    needed = {table.name for node in elsewhere for table in scope.owners(node)} | {scope.tables[0].name}

    def is_unasked(test: exp.Expr) -> bool:
        found, values = list(map(scope.resolve, scope.columns(test))), list(test.find_all(exp.Literal))
        names = [part.name for each in found if each and each[0].name not in needed for part in each]
        is_given = any(
            likeness(value.name, asked) if value.is_string else value.name in given for value in values
        )
        is_named = any(likeness(name, asked) or name in placed for name in names)
        return bool(values) and len(names) == 2 * len(found) > 0 and not (is_given or is_named)

    return list(filter(is_unasked, conjuncts(scope.select.args.get("where"))))


def fewer_tests(scope: Scope) -> None:
    joins = scope.select.args.get("joins") or []
    if (unasked := unasked_tests(scope)) and not any(join.side or join.find(exp.Literal) for join in joins):
        scope.set_where([test for test in conjuncts(scope.select.args.get("where")) if test not in unasked])
        used = {table.name for node in scope.columns() for table in scope.owners(node)}
        if used <= {scope.tables[0].name}:
            scope.rejoin(scope.tables[:1])
        scope.say(f"left out {exp.and_(*unasked).sql()}, which the question does not ask for")


RULES = (fewer_tests, named_keys, grouped_by_listed, fewer_outputs)
