"""Queries that run, and quietly compute something else than was meant."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from harness.query.checks.work import Work
from harness.query.editing import apply
from harness.query.focus import ends
from harness.query.query import Scope
from harness.query.rewriting import filters, grain, numbers, outputs

# A rewriting rule, and the doubt if it would change the result.
SLIPS = (
    (filters.stored_values, "a value is not compared as it is stored"),
    (numbers.text_as_number, "text is compared or summed as if it were a number"),
    (numbers.strictness, "a bound is not as the question words it"),
    (numbers.whole_division, "a division of integers is rounded down"),
    (grain.needless_joins, "a table that is neither used nor asked about changes the rows"),
    (grain.multiplied_count, "a join makes the count include the same thing several times"),
    (outputs.unasked_columns, "a column was not asked for"),
)


def slips(work: Work) -> Iterator[str]:
    if work.query is None:
        return
    for rule, doubt in SLIPS:
        other, context = work.query.copy(), replace(work.context, changes=[])
        apply([rule], other, context)
        if context.changes and _differs(work, work.query, other):
            yield f"{doubt} (a mended query {context.changes[0].split(', which')[0]})"


def _differs(work: Work, query: exp.Query, other: exp.Query) -> bool:
    if len(other.selects) < len(query.selects):
        return len(work.answer.columns) == len(query.selects)  # else later code has chosen the columns
    old, new = (f"({each.sql(dialect='sqlite')})" for each in (query, other))
    sizes = f"SELECT 1 WHERE (SELECT COUNT(*) FROM {old}) != (SELECT COUNT(*) FROM {new})"
    return bool(work.finds(sizes) or work.finds(f"SELECT * FROM {old} EXCEPT SELECT * FROM {new}"))


def multiplied_sum(work: Work) -> Iterator[str]:
    """A sum of one table's column, where a join repeats that table's rows."""
    scopes: list[Scope] = []
    if work.query:
        apply([scopes.append], work.query.copy(), work.context)
    for scope in scopes:
        joined = {table.name for table in scope.tables}
        repeated = {
            link.right_table: link.left_table
            for link in work.context.briefing.joins
            if len(joined.intersection(ends(link))) == 2 and link.cardinality.startswith("many")
        }
        for total in scope.find(exp.Sum):
            if (found := scope.resolve(total.this)) and (table := found[0].name) in repeated:
                yield f"{total.sql()} adds each row of {table} once for each of its rows in {repeated[table]}"
