"""A document's rule as a view, and the queries that should have used it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from harness.query.focus import ends, likeness, route
from harness.query.linking import numbers
from harness.query.provenance import parse
from harness.query.scope import conjuncts, name_of
from harness.query.view import qualified
from runs.events import Condition
from scouting.briefing import Briefing, Join
from scouting.notation.names import identifier
from scouting.relevance import terms

_SIDES: dict[type, str] = {
    exp.GT: ">",
    exp.GTE: ">",
    exp.LT: "<",
    exp.LTE: "<",
    exp.EQ: "=",
    exp.In: "=",
    exp.NEQ: "!",
}
_OPPOSITES = ({"<", ">"}, {"=", "!"})


@dataclass(frozen=True)
class Rule:
    table: str
    view: str
    """It has the rows of the table that meet the conditions."""
    conditions: Sequence[Condition]

    def __str__(self) -> str:
        return " AND ".join(map(test, self.conditions))

    def added_to(self, briefing: Briefing) -> Briefing:
        """The view has its table's columns and keys."""
        table = next(table for table in briefing.tables if table.name == self.table)
        joins = [
            join.model_copy(update={side: self.view})
            for join in briefing.joins
            for side in ("left_table", "right_table")
            if getattr(join, side) == self.table
        ]
        view = table.model_copy(update={"name": self.view})
        return Briefing(tables=[view, *briefing.tables], joins=joins + briefing.joins)

    def is_applied(self, query: str) -> bool:
        """Through the view, or with every value of its conditions."""
        spelt = (constant(value) for condition in self.conditions for value in condition.values)
        return self.view.lower() in query.lower() or all(value in query for value in spelt)

    def applied(self, query: str, question: str) -> tuple[str, list[str]]:
        """The query on the view, less the model's own attempts at the rule; and what was changed."""
        if not (tree := parse(query)):
            return query, []
        changes = []
        for clause in list(tree.find_all(exp.Where)):
            tests = conjuncts(clause)
            if own := [each for each in tests if self._stands_for_it(each, question)]:
                kept = [each for each in tests if each not in own]
                clause.replace(exp.Where(this=exp.and_(*kept)) if kept else None)
                changes.append(f"left {exp.and_(*own).sql()} to the view {self.view}")
        tables = [table for table in tree.find_all(exp.Table) if table.name.lower() == self.table.lower()]
        if not self.is_applied(tree.sql()):
            if not tables:
                return query, []
            for table in tables:
                table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this.copy()))
                table.set("this", name_of(self.view))
            changes.append(f"read {self.view} in place of {self.table}, to apply the rule")
        return tree.sql(dialect="sqlite") if changes else query, changes

    def _stands_for_it(self, test: exp.Expr, question: str) -> bool:
        """A test with values that the question lacks, on a column of the rule or one it does not name."""
        test = test.unnest()
        values, columns = (
            list(test.find_all(exp.Literal)),
            {node.name.lower() for node in test.find_all(exp.Column)},
        )
        is_given = any(
            v.name.lower() in question.lower() if v.is_string else v.name in numbers(question) for v in values
        )
        if not values or is_given or test.find(exp.Select):
            return False
        own = [each for each in self.conditions if each.column.lower() in columns]
        if not own:
            return not any(likeness(name, terms(question)) for name in columns) and not test.find(exp.Func)
        if len(columns) > 1:
            return False
        side = "!" if isinstance(test, exp.Not) else _SIDES.get(type(test))
        return not all({side, each.comparison[0]} in _OPPOSITES for each in own) or bool(self.conditions[1:])


def constant(value: str | float | None) -> str:
    return exp.convert(value).sql(dialect="sqlite")


def test(condition: Condition) -> str:
    column, values = qualified(condition.table, condition.column), list(map(constant, condition.values))
    if values[1:]:
        return f"{column} {'NOT ' * (condition.comparison == '!=')}IN ({', '.join(values)})"
    return f"{column} {condition.comparison} {values[0]}"


def where(table: str, conditions: Sequence[Condition], briefing: Briefing) -> str:
    """Those on other tables go through their keys, so that no row is repeated."""
    return " AND ".join(_tests(table, conditions, briefing))


def _tests(table: str, conditions: Sequence[Condition], briefing: Briefing) -> Iterator[str]:
    for name in dict.fromkeys(condition.table for condition in conditions):
        tests = " AND ".join(test(condition) for condition in conditions if condition.table == name)
        for join in reversed(route(briefing.joins, [table], name) or []):
            other = next(end for end in ends(join) if end != name)
            tests = (
                f"{_key(join, other)} IN (SELECT {_key(join, name)} FROM {identifier(name)} WHERE {tests})"
            )
            name = other
        yield tests


def _key(join: Join, table: str) -> str:
    return qualified(table, join.left_column if table == join.left_table else join.right_column)
