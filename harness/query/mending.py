"""Mend a query that SQLite refuses, where the schema leaves one reading."""

from sqlglot import exp

from harness.query.query import Scope, column_of, conjuncts, reference
from scouting.briefing import Table


def broken_joins(scope: Scope) -> None:
    """A table joined twice, or on columns that are not there, is joined along the known key."""
    joins = scope.select.args.get("joins") or []
    distinct = list({table.name: table for table in scope.tables}.values())
    on = [node for join in joins for node in join.find_all(exp.Column)]
    if len(distinct) == len(scope.tables) and all(len(scope.owners(node)) == 1 for node in on):
        return
    start = Scope(scope.select, scope.context, distinct[:1])
    plain = all(not join.side and isinstance(join.args.get("on"), exp.EQ) for join in joins)
    if plain and all(start.way_to(table) is not None for table in distinct):
        scope.rejoin(distinct)
        scope.say("joined the tables along their known keys")


def misplaced_columns(scope: Scope) -> None:
    """A column is taken from the nearest table that has it, which is joined if need be."""
    aliases = {output.alias.lower() for output in scope.select.expressions}
    for node in scope.columns():
        owners = scope.owners(node)
        if len(owners) == 1 or node.is_star or (not node.table and node.name.lower() in aliases):
            continue
        if not owners and (_is_outer(node, scope) or (node.this.quoted and not node.table)):
            continue
        if found := (_same_through_join(owners, node.name, scope) if owners else _home(node, scope)):
            table, name = found
            scope.join(table)
            if (node.table.lower(), node.name.lower()) != (table.name.lower(), name.lower()):
                scope.say(f"read {node.sql()} as {table.name}.{name}")
            node.replace(reference(table.name, name))


def aggregate_in_where(scope: Scope) -> None:
    tests = conjuncts(scope.select.args.get("where"))
    late = [test for test in tests if any(scope.find(exp.AggFunc, test))]
    if late and scope.select.args.get("group"):
        scope.set_where([test for test in tests if test not in late])
        scope.select.having(*late, copy=False)
        scope.say("moved the test of an aggregate from WHERE to HAVING")


def _is_outer(node: exp.Column, scope: Scope) -> bool:
    outer = scope.select.parent_select
    names = {table.alias_or_name.lower() for table in outer.find_all(exp.Table)} if outer else set()
    return node.table.lower() in names - {table.name.lower() for table in scope.tables}


def _same_through_join(owners: list[Table], name: str, scope: Scope) -> tuple[Table, str] | None:
    """An ambiguous column has one reading if the tables are joined on it."""
    links = scope.context.links(*owners) if len(owners) == 2 else []
    joined_on_it = any(
        link.left_column.lower() == link.right_column.lower() == name.lower() for link in links
    )
    return (owners[0], name) if joined_on_it else None


def _home(node: exp.Column, scope: Scope) -> tuple[Table, str] | None:
    holders = [table for table in scope.context.tables.values() if column_of(table, node.name)]
    ways = [(table, way) for table in holders if (way := scope.way_to(table)) is not None]
    ways = [(table, way) for table, way in ways if table.name.lower() == node.table.lower()] or ways
    nearest = [table for table, way in ways if len(way) == min(len(way) for _, way in ways)]
    if len(nearest) > 1:
        return _same_through_join(nearest, node.name, scope)
    column = column_of(nearest[0], node.name) if nearest else None
    return (nearest[0], column.name) if column else None


RULES = (broken_joins, misplaced_columns, aggregate_in_where)
