"""Other queries that a valid one may have meant, going by the data. Each is a further candidate."""

from collections.abc import Iterator
from difflib import get_close_matches

from sqlglot import exp

from harness.query.linking import numbers, texts
from harness.query.mending import AGGREGATES, rejoin
from harness.query.scope import Scope, conjuncts, name_of, reference
from harness.query.view import kind_of
from harness.session.meaning.syntax import call_name
from scouting.briefing import Column, Join, Table

NEARLY = 0.8


def compared_texts(scope: Scope) -> Iterator[tuple[exp.Expr, exp.Expr, Table, Column]]:
    """Each text that a column is tested for equality with, after that column's node."""
    for kind in (exp.EQ, exp.NEQ, exp.In):
        for test in scope.find(kind):
            if found := scope.resolve(test.this):
                others = filter(None, [test.args.get("expression"), *test.expressions])
                yield from ((test.this, other, *found) for other in others if other.is_string and other.name)


def is_absent(text: str, column: Column) -> bool:
    """Whether all the column's values are known, and none is this."""
    known = [*texts(column), *column.words]
    is_number = not isinstance(column.minimum, str | None)
    is_known = column.complete or len(known) >= column.distinct or is_number
    is_figure = text[0].isdigit() or text.lower() in ("true", "false")
    return is_known and not is_figure and text.strip().lower() not in map(str.lower, known)


def stored_values(scope: Scope) -> None:
    """A value that its column does not hold is sought in other columns, then under other spellings."""
    for node, value, table, column in list(compared_texts(scope)):
        if not is_absent(value.name, column):
            continue
        homes = [
            (len(way), other is not table, other, each, text)
            for other in scope.context.tables.values()
            for each in other.columns
            for text in texts(each)
            if text.lower() == value.name.lower() and (way := scope.way_to(other)) is not None
        ]
        keys = [join for join in scope.context.briefing.joins if _starts_at(join, table, column)]
        homes.sort(key=lambda home: (not any(key.right_table == home[2].name for key in keys), *home[:2]))
        if homes and not (isinstance(node.parent, exp.In) and len(node.parent.expressions) > 1):
            *_, home, each, text = scope.context.choose(homes)
            for key in (key for key in keys if key.right_table == home.name):
                scope.follow(key)
            scope.join(home)
            scope.say(f"looked for {value.sql()} in {home.name}.{each.name}, since {column.name} lacks it")
            node.replace(reference(home.name, each.name))
            value.replace(exp.Literal.string(text))
        elif spellings := _spellings(value.name, texts(column)):
            text = scope.context.choose(spellings)
            scope.say(f"read {value.sql()} as {text!r}, since {column.name} lacks it")
            value.replace(exp.Literal.string(text))


def _starts_at(join: Join, table: Table, column: Column) -> bool:
    return (join.left_table, join.left_column) == (table.name, column.name)


def _spellings(text: str, stored: list[str]) -> list[str]:
    """A slip of the keys, the only value that holds the text, or a code that it starts with: F for female."""
    lowered = {value.lower(): value for value in stored}
    text = text.lower()
    holding = [value for value in lowered if f" {text} " in f" {value} "]
    codes = [value for value in lowered if value and text.startswith(value) and len(value) < 4]
    near = get_close_matches(text, lowered, 2, NEARLY) if not any(map(str.isdigit, text)) else []
    return [lowered[value] for value in near or (holding if len(holding) == 1 else codes)]


def unknown_keys(scope: Scope) -> Iterator[exp.Expr]:
    for join in scope.select.args.get("joins") or []:
        on = join.args.get("on")
        sides = [scope.resolve(side) for side in (on.this, on.expression)] if isinstance(on, exp.EQ) else []
        if sides and sides[0] and sides[1] and not are_tied(scope, sides[0], sides[1]):
            yield on


def are_tied(scope: Scope, one: tuple[Table, Column], other: tuple[Table, Column]) -> bool:
    """By a chain of keys, or by one name and type."""
    ours, theirs = ((table.name, column.name) for table, column in (one, other))
    tied = {ours}
    for _ in range(3):
        for key in scope.context.briefing.joins:
            pair = {(key.left_table, key.left_column), (key.right_table, key.right_column)}
            tied |= pair if tied & pair else set()
    is_namesake = ours[1].lower() == theirs[1].lower() != "id"
    return theirs in tied or (is_namesake and kind_of(one[1]) == kind_of(other[1]))


def known_keys(scope: Scope) -> None:
    if any(unknown_keys(scope)):
        rejoin(scope)


def totals(scope: Scope) -> list[exp.Expr]:
    """The aggregates among its outputs."""
    calls = [call for output in scope.select.expressions for call in scope.find(exp.Anonymous, output)]
    return [c for c in calls if call_name(c) in AGGREGATES and not c.find_ancestor(exp.Window)]


def ungrouped(scope: Scope) -> list[exp.Expr]:
    """Columns beside a total with no groups. SQLite takes them from any row, unless it is a MIN or a MAX."""
    if scope.select.args.get("group") or {call_name(call) for call in totals(scope)} <= {"min", "max"}:
        return []
    outputs = (output.unalias() for output in scope.select.expressions)
    return [output for output in outputs if isinstance(output, exp.Column) and not output.is_star]


def grouped_by_outputs(scope: Scope) -> None:
    if keys := ungrouped(scope):
        scope.select.set("group", exp.Group(expressions=[key.copy() for key in keys]))
        scope.say("grouped by the selected columns")


def has_idle_limit(scope: Scope) -> bool:
    """Whether it sorts and limits the one row of a total."""
    select, limit = scope.select, scope.select.args.get("limit")
    is_cut = limit and limit.expression.name != "1" and select.args.get("order")
    return bool(is_cut and totals(scope) and not select.args.get("group"))


def limit_first(scope: Scope) -> None:
    """The total of the first few rows."""
    if has_idle_limit(scope) and len(scope.tables) == 1:
        rows = scope.select.copy().select("*", append=False)
        for clause in ("where", "order", "limit"):
            scope.select.set(clause, None)
        scope.select.from_(rows.subquery(name_of(scope.tables[0].name)), copy=False)
        scope.say("took the rows of its LIMIT before the total")


def implied_tests(scope: Scope) -> None:
    """On a document's table: its title's year in what is no date, or an absent value beside an id."""
    tests = conjuncts(scope.select.args.get("where"))
    compared = [
        (node.parent, text, t, c)
        for node, text, t, c in compared_texts(scope)
        if t.name in scope.context.titles
    ]
    is_one = any(isinstance(test, exp.EQ) and table.key == [c.name] for test, _, table, c in compared)
    implied = [
        test for test, text, t, c in compared if is_one and t.key != [c.name] and is_absent(text.name, c)
    ]
    for test in tests:
        if (
            isinstance(test, exp.EQ)
            and isinstance(test.this, exp.Func)
            and len(used := scope.columns(test)) == 1
        ):
            found = scope.resolve(used[0])
            title = (
                scope.context.titles.get(found[0].name, "") if found and kind_of(found[1]) != "DATE" else ""
            )
            implied += [test] * (test.expression.name in numbers(title))
    if idle := [test for test in tests if test in implied]:
        scope.set_where([test for test in tests if test not in idle])
        scope.say(f"left out {exp.and_(*idle).sql()}, which no column of the document can meet")


RULES = (known_keys, implied_tests, stored_values, grouped_by_outputs, limit_first)
