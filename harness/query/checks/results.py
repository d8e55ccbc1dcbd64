"""Rows that the result lacks: all of them, or those that tie with its first."""

from collections.abc import Iterator

from sqlglot import exp

from harness.query.checks.work import Work
from harness.query.provenance import rows_of
from harness.query.query import conjuncts
from runs.equivalence import is_empty


def emptiness(work: Work) -> Iterator[str]:
    """A count of nothing may well be right, unless one of its filters matches no row at all."""
    empty = is_empty(work.answer)
    if not empty and work.answer.rows != [[0]]:
        return
    if cause := _emptied_by(work):
        yield f"the result is empty, since {cause}"
    elif empty:
        yield "the result is empty"


def _emptied_by(work: Work) -> str | None:
    if not isinstance(work.query, exp.Select):
        return None
    rows = rows_of(work.query)
    tests = conjuncts(rows.args.get("where"))
    rows.set("where", None)
    if rows.args.get("joins") and work.finds(rows) is False:
        return "the join matches no rows"
    barren = (test for test in tests if work.finds(rows.where(test.copy())) is False)
    return next((f"no row has {test.sql(dialect='sqlite')}" for test in barren), None)


def lost_tie(work: Work) -> Iterator[str]:
    select = work.query
    limit = select and select.args.get("limit")
    if not (isinstance(select, exp.Select) and limit and limit.expression.name == "1"):
        return
    if not select.args.get("order") or select.args.get("offset") or len(work.answer.rows) != 1:
        return
    keys = [_sorted_by(ordered.this, select) for ordered in select.args["order"].expressions]
    names = [f"sort_key_{number}" for number in range(len(keys))]
    keyed = select.select(*(key.as_(name) for key, name in zip(keys, names, strict=True)))
    if work.finds(f"SELECT 1 FROM ({keyed.sql(dialect='sqlite')}) WHERE {names[0]} IS NULL"):
        yield f"the first row is first only because its {keys[0].sql(dialect='sqlite')} is null"
        return
    best_two = keyed.distinct().limit(2).sql(dialect="sqlite")
    if work.finds(f"SELECT 1 FROM ({best_two}) GROUP BY {', '.join(names)} HAVING COUNT(*) > 1"):
        yield "LIMIT 1 drops a row that ties with the first"


def _sorted_by(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """ORDER BY may name an output, or give its number."""
    named = {str(number): output for number, output in enumerate(select.expressions, 1)}
    named |= {output.alias.lower(): output for output in select.expressions if output.alias}
    output: exp.Expr = named.get(key.sql().strip('"').lower(), key)
    return output.unalias().copy()
