"""Rules for joins, groups and counts: what one row stands for."""

import re

from sqlglot import exp

from harness.query.focus import is_named, likeness
from harness.query.query import Scope, reference
from scouting.briefing import Column, Table
from scouting.names import column_name, words
from scouting.relevance import terms


def needless_joins(scope: Scope) -> None:
    """A joined table that is neither used nor asked about only drops or multiplies rows."""
    used = {owners[0].name for node in scope.columns() if (owners := scope.owners(node))}
    counting = any(isinstance(count.this, exp.Star) for count in scope.find(exp.Count))
    excluded = {table.name.lower() for test in scope.find(exp.In) for table in test.find_all(exp.Table)}
    asked = terms(scope.context.question)

    def needed(table: Table) -> bool:
        return table.name in used or (table.name.lower() not in excluded and is_named(table.name, asked))

    kept = [table for table in scope.tables if needed(table) or (counting and scope.select.args.get("group"))]
    unnamed_count = counting and not any(likeness(table.name, _counted(scope)) for table in kept)
    existence = scope.select.args.get("distinct") and not scope.select.args.get("where")
    if unnamed_count or existence:  # the question may have its own word for the rows that refer to these
        referring = {j.left_table for one in kept for t in scope.tables for j in scope.context.links(one, t)}
        kept = [table for table in scope.tables if table in kept or table.name in referring]
    if not kept or len(kept) == len(scope.tables) or not scope.on_known_keys():
        return
    before = scope.tables
    scope.rejoin(kept)
    if dropped := [table.name for table in before if table not in scope.tables]:
        scope.say(f"dropped the needless join with {', '.join(dropped)}")


def grouping(scope: Scope) -> None:
    """Plain columns beside an aggregate are groups; a lone total has none."""
    select, asks = scope.select, scope.context.asks
    plain = [output for output in select.expressions if isinstance(output, exp.Column)]
    sums = [node for node in scope.find(exp.AggFunc) if not isinstance(node, exp.Max | exp.Min)]
    by_group = asks & {"each", "extreme", "threshold", "order"}
    if plain and sums and not select.args.get("group") and by_group:
        select.group_by(*(column.copy() for column in plain), copy=False)
        scope.say(f"grouped by {', '.join(column.sql() for column in plain)}")
    elif (
        all(output.find(exp.AggFunc) for output in select.expressions)
        and select.args.get("group")
        and not any(map(select.args.get, ("having", "order")))
        and select.parent is None
    ):
        if "each" in asks or ("distinct" in asks and "count" not in asks):
            select.set(
                "expressions",
                [*(key.copy() for key in select.args["group"].expressions), *select.expressions],
            )
            scope.say("showed the groups beside their totals")
        else:
            select.set("group", None)
            scope.say("dropped a GROUP BY that was not asked for")


def counted_table(scope: Scope) -> None:
    """Grouped by its own key, a table has one row a group: the rows to count are those that refer to it."""
    keys = _group_keys(scope)
    if (
        len(scope.tables) > 1
        or not any(scope.find(exp.Count))
        or not any(c.distinct == t.rows for t, c in keys)
    ):
        return
    shown = [match.table for match in scope.context.view.matches]
    children = [
        t for t in shown for link in scope.context.links(t, scope.tables[0]) if link.left_table == t.name
    ]
    if children:
        scope.join(children[0])


def counted_thing(scope: Scope) -> None:
    """The table of the things to count for each group is joined, if the query stops short of it."""
    counted = _counted(scope)
    stars = [count for count in scope.find(exp.Count) if isinstance(count.this, exp.Star)]
    named = [t for t in scope.context.tables.values() if counted and _is_table_of(counted, t)]
    if not stars or not scope.select.args.get("group") or len(named) != 1 or named[0] in scope.tables:
        return
    way = scope.way_to(named[0])
    if way and way[-1].left_table == named[0].name:
        scope.join(named[0])


def _is_table_of(things: tuple[str, ...], table: Table) -> bool:
    return things[: len(words(table.name))] == words(table.name)


def multiplied_count(scope: Scope) -> None:
    """What is counted once for each of its partners in a join is counted by its key."""
    counted = _counted(scope)
    outputs = scope.select.expressions
    if not counted or scope.select.args.get("group") or [output.sql() for output in outputs] != ["COUNT(*)"]:
        return
    named = [t for t in scope.tables if max(likeness(t.name, counted).values(), default=0) == 1]
    if len(named) != 1:
        return
    links = [link for other in scope.tables for link in scope.context.links(named[0], other)]
    if link := next(
        (j for j in links if j.right_table == named[0].name and j.cardinality == "many-to-one"), None
    ):
        outputs[0].set("this", exp.Distinct(expressions=[reference(link.right_table, link.right_column)]))
        scope.say(f"counted each row of {link.right_table} once")


def counted_measure(scope: Scope) -> None:
    """To ask "how many seats" of a table with a column of seats is to ask for their sum."""
    counted, where = _counted(scope), scope.select.args.get("where")
    tested = [scope.resolve(node) for node in scope.columns(where)] if where else []
    measures = [
        (table, column)
        for table in scope.tables
        for column in table.columns
        if isinstance(column.minimum, int | float)
        and column_name(column.name).stem[-1:] == counted[:1]
        and not (column_name(column.name).is_id or column_name(column.name).is_time)
        and (table, column) not in tested
    ]
    if len(measures) == 1 and not any(
        words(table.name)[-1:] == counted[:1] for table in scope.context.tables.values()
    ):
        for count in [count for count in scope.find(exp.Count) if count.parent is scope.select]:
            total = count.replace(exp.Sum(this=reference(measures[0][0].name, measures[0][1].name)))
            scope.say(f"took {total.sql()} in place of {count.sql()}")


def counted_groups(scope: Scope) -> None:
    """To ask how many things pass a test on their totals is to ask for the number of groups."""
    select, counted = scope.select, _counted(scope)[:1]
    if select.parent or not select.args.get("having") or "each" in scope.context.asks:
        return
    keys = _group_keys(scope)
    names = [column.name for _, column in keys] + [t.name for t, column in keys if column.distinct == t.rows]
    if [type(o) for o in select.expressions] == [exp.Count] and any(likeness(n, counted) for n in names):
        groups = exp.select("COUNT(*)").from_(select.copy().subquery())
        for part in list(select.args):
            select.set(part, None)
        for part, value in groups.args.items():
            select.set(part, value)
        scope.say("counted the groups, and not the rows of each")


def _group_keys(scope: Scope) -> list[tuple[Table, Column]]:
    group = scope.select.args.get("group")
    return [found for node in (group.expressions if group else []) if (found := scope.resolve(node))]


def _counted(scope: Scope) -> tuple[str, ...]:
    """The words that say what the question counts."""
    found = re.search(r"(?i)(?:how many|number of) ((?:\w+ ?){1,2})", scope.context.question)
    return words(found[1]) if found else ()
