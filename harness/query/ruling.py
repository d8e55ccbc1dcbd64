"""A document's rule as a view, and the queries that should have used it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from harness.query.focus import ends, route
from harness.query.linking import numbers
from harness.query.provenance import parse
from harness.query.rewriting import is_absent
from harness.query.scope import column_of, conjuncts, name_of
from harness.query.view import qualified
from runs.events import Condition
from scouting.briefing import Briefing, Join, Table
from scouting.notation.names import identifier
from scouting.relevance import terms

_OPPOSITE = {">=": "<", "<": ">=", "<=": ">", ">": "<=", "!=": "=", "=": "!="}
_COMPARISONS: dict[type[exp.Expr], str] = {
    **{exp.LT: "<", exp.GTE: ">=", exp.GT: ">", exp.LTE: "<="},
    **{exp.EQ: "=", exp.NEQ: "!=", exp.In: "="},
}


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

    def doubts(self, query: str) -> list[str]:
        if tree := parse(query):
            is_read = any(table.name.lower() == self.view.lower() for table in tree.find_all(exp.Table))
            takes_meeting, takes_failing = self._own_tests(tree)
        else:
            is_read, takes_meeting, takes_failing = self.view in query, False, False
        if is_read or takes_meeting:
            return []
        if takes_failing:
            return [f"the query takes the rows that fail the rule, not those of {self.view}"]
        return [f"the query does not apply the rule, as {self.view} does"]

    def _own_tests(self, tree: exp.Expr) -> tuple[bool, bool]:
        """Whether the query itself tests every condition, and whether the opposite of every one."""
        tested = set(_tested(tree))
        stated = {(c.column.lower(), c.comparison, value) for c in self.conditions for value in c.values}
        opposite = {(column, _OPPOSITE[comparison], value) for column, comparison, value in stated}
        return stated <= tested, opposite <= tested

    def applied(self, query: str, question: str, briefing: Briefing) -> tuple[str, list[str]]:
        """The query on the view, less the model's own attempts at the rule; and what was changed."""
        # A query for the opposite stands too, since the question may ask for those rows.
        if not (tree := parse(query)) or (self.view not in query and any(self._own_tests(tree))):
            return query, []
        table = next(table for table in briefing.tables if table.name == self.table)
        changes, eased = [], []
        for clause in list(tree.find_all(exp.Where)):
            tests = conjuncts(clause)
            if own := [each for each in tests if self._stands_for_it(each.unnest(), question, table)]:
                kept = [each for each in tests if each not in own]
                eased.append(clause.parent)
                clause.replace(exp.Where(this=exp.and_(*kept, copy=False)) if kept else None)
                changes.append(f"left {exp.and_(*own).sql()} to the view {self.view}")
        if self.view not in query:
            reads = [node for node in tree.find_all(exp.Table) if node.name.lower() == self.table.lower()]
            if not reads:
                return query, []
            for node in [n for n in reads if any(n.parent_select is select for select in eased)] or reads:
                node.set("alias", node.args.get("alias") or exp.TableAlias(this=node.this.copy()))
                node.set("this", name_of(self.view))
            changes.append(f"read {self.view} in place of {self.table}, to apply the rule")
        return tree.sql(dialect="sqlite") if changes else query, changes

    def _stands_for_it(self, test: exp.Expr, question: str, table: Table) -> bool:
        """A test for a text that no row has, or of the rule's columns against what the question lacks."""
        values = list(test.find_all(exp.Literal))
        columns = {node.name.lower() for node in test.find_all(exp.Column)}
        if not values or test.find(exp.Select) or isinstance(test, exp.Not):
            return False
        column = (
            column_of(table, test.this.name) if isinstance(test, exp.EQ) and values[0].is_string else None
        )
        if column and values[0].name and is_absent(values[0].name, column):
            return True
        is_given = any(
            terms(value.name) & terms(question) or value.name in numbers(question) for value in values
        )
        return not is_given and columns <= {each.column.lower() for each in self.conditions}


def _tested(tree: exp.Expr) -> Iterator[tuple[str, str, str | float]]:
    """Each column with a comparison and a constant, as it holds after any NOT around it."""
    for node in tree.find_all(*_COMPARISONS, exp.Between):
        bounds = [(">=", node.args.get("low")), ("<=", node.args.get("high"))]
        others = [(_COMPARISONS.get(type(node), ""), each) for each in (node.expression, *node.expressions)]
        for comparison, value in [*bounds, *others] if isinstance(node.this, exp.Column) else ():
            if value and (value.is_string or value.is_number):
                yield (
                    node.this.name.lower(),
                    _OPPOSITE[comparison] if _is_negated(node) else comparison,
                    value.name if value.is_string else float(value.sql()),
                )


def _is_negated(node: exp.Expr) -> bool:
    return bool(node.parent and isinstance(node.parent, exp.Not) != _is_negated(node.parent))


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
