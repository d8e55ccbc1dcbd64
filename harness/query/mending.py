"""Mend a query that SQLite refuses. Code adds the joins, so the model can write as if for one table."""

from difflib import SequenceMatcher

from sqlglot import exp

from harness.query.focus import likeness
from harness.query.scope import Context, Scope, column_of, conjuncts, name_of, reference
from harness.session.hints import nearest
from harness.session.meaning.syntax import call_name
from scouting.briefing import Table
from scouting.relevance import terms

AGGREGATES = ("count", "sum", "avg", "min", "max", "total", "median")
LEAST_ALIKE = 0.5


def unknown_tables(tree: exp.Query, context: Context) -> None:
    common = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    for node in list(tree.find_all(exp.Table)):
        if node.name and node.name.lower() not in {*context.tables, *common}:
            holders = [table.name for table in context.tables.values() if column_of(table, node.name)]
            if near := nearest(node.name, (table.name for table in context.tables.values())) or holders:
                context.changes.append(f"read the table {node.name} as {near[0]}")
                context.guesses += 1
                node.set("alias", node.args.get("alias") or exp.TableAlias(this=node.this))
                node.set("this", name_of(near[0]))


def broken_joins(scope: Scope) -> None:
    """A table joined twice, or on columns that are not there, is joined along the known keys."""
    joins = scope.select.args.get("joins") or []
    on = [node for join in joins for node in join.find_all(exp.Column)]
    if len({table.name for table in scope.tables}) < len(scope.tables) or any(
        len(scope.owners(n)) != 1 for n in on
    ):
        rejoin(scope)


def rejoin(scope: Scope) -> None:
    """Tables that only led to others are left out, since the known keys may lead another way."""
    joins = scope.select.args.get("joins") or []
    tests = [test for join in joins for test in conjuncts(exp.Where(this=join.args.get("on") or exp.true()))]
    filters = [test for test in tests if test.find(exp.Literal)]
    distinct = list({table.name: table for table in scope.tables}.values())
    columns = [*scope.columns(), *(node for test in filters for node in test.find_all(exp.Column))]
    used = {table.name for node in columns for table in scope.owners(node)}
    kept = [table for table in distinct if table.name in used or table in (distinct[0], distinct[-1])]
    start = Scope(scope.select, scope.context, kept[:1])
    if all(start.way_to(table) is not None for table in kept):
        scope.set_where([*conjuncts(scope.select.args.get("where")), *filters])
        scope.rejoin(kept)
        for join in scope.select.args.get("joins") or [] if all(join.side for join in joins) else []:
            join.set("side", "LEFT")
        scope.say("joined the tables along their known keys")


def misplaced_columns(scope: Scope) -> None:
    """A column is taken from the nearest table that has it, which is joined if need be."""
    aliases = {output.alias.lower() for output in scope.select.expressions}
    for node in scope.columns():
        owners = scope.owners(node)
        is_output = not node.table and node.name.lower() in aliases and not _in_outputs(node, scope)
        if len(owners) == 1 or node.is_star or is_output or (not owners and _is_outer(node, scope)):
            continue
        places = [(table, node.name) for table in owners] or _homes(node, scope)
        if not places and not (node.this.quoted and not node.table) and (places := _look_alikes(node, scope)):
            scope.context.guesses += 1
        if places:
            table, name = scope.context.choose(places)
            scope.join(table)
            if (node.table.lower(), node.name.lower()) != (table.name.lower(), name.lower()):
                scope.say(f"read {node.sql()} as {table.name}.{name}")
            node.replace(reference(table.name, name))


def misplaced_aggregates(scope: Scope) -> None:
    select = scope.select

    def has_aggregate(node: exp.Expr | None) -> bool:
        calls = scope.find(exp.Anonymous, node) if node else ()
        return any(call_name(call) in AGGREGATES and len(call.expressions) < 2 for call in calls)

    tests = conjuncts(select.args.get("where"))
    if late := [test for test in tests if has_aggregate(test)]:
        scope.set_where([test for test in tests if test not in late])
        select.set("having", exp.Having(this=exp.and_(*conjuncts(select.args.get("having")), *late)))
        scope.say("moved the test of an aggregate from WHERE to HAVING")
    needs_groups = select.args.get("having") or has_aggregate(select.args.get("order"))
    keys = [output.unalias().copy() for output in select.expressions if not has_aggregate(output)]
    if needs_groups and keys and not select.args.get("group") and not select.is_star:
        select.set("group", exp.Group(expressions=keys))
        scope.say("grouped by the selected columns")


def _in_outputs(node: exp.Expr, scope: Scope) -> bool:
    return any(node is part for output in scope.select.expressions for part in output.walk())


def _is_outer(node: exp.Column, scope: Scope) -> bool:
    outer = scope.select.parent_select
    names = {table.alias_or_name.lower() for table in outer.find_all(exp.Table)} if outer else set()
    return node.table.lower() in names - {table.name.lower() for table in scope.tables}


def _distances(scope: Scope) -> list[tuple[Table, int]]:
    ways = ((table, scope.way_to(table)) for table in scope.context.tables.values())
    return [(table, len(way)) for table, way in ways if way is not None]


def _homes(node: exp.Column, scope: Scope) -> list[tuple[Table, str]]:
    """The tables that have such a column: the one that the query names, or else the nearest."""
    for table in (table for table in scope.tables if table.name in scope.context.titles):
        if own := [c.name for c in table.columns if c.name.lower().endswith(f"_{node.name.lower()}")]:
            return [(table, own[0])]  # the model named a document's fields itself
    homes = [(t, column.name, far) for t, far in _distances(scope) if (column := column_of(t, node.name))]
    homes = [home for home in homes if home[0].name.lower() == node.table.lower()] or homes
    return [(table, name) for table, name, far in homes if far == min(home[2] for home in homes)]


def _look_alikes(node: exp.Column, scope: Scope) -> list[tuple[Table, str]]:
    """By the words of the name, which may be a table's and a column's together, or else by its letters."""
    wanted = terms(node.name) or {node.name.lower()}

    def score(table: Table, name: str, far: int) -> float:
        known = len(likeness(f"{table.name} {name}", wanted)) / len(wanted)
        own = max(likeness(name, wanted).values(), default=0)
        letters = SequenceMatcher(None, name.lower(), node.name.lower()).ratio()
        named = table.name.lower() == node.table.lower()
        return max(known * (1 + own) / 2 * bool(own), letters * (letters > 0.8)) - far / 20 + named / 10

    scored = [(score(t, c.name, far), t, c.name) for t, far in _distances(scope) for c in t.columns]
    best = sorted(scored, key=lambda each: -each[0])[:2]
    return [(table, name) for value, table, name in best if value >= LEAST_ALIKE]


RULES = (broken_joins, misplaced_columns, misplaced_aggregates)
