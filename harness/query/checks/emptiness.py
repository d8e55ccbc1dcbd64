"""A result with no rows, and the filter or the join that emptied it."""

from collections.abc import Iterator

from sqlglot import exp

from harness.query.checks.work import Work
from harness.query.provenance import rows_of
from harness.query.scope import conjuncts
from runs.equivalence import is_empty


def empty(work: Work) -> Iterator[str]:
    """A count of nothing may well be right, unless one of its filters matches no row at all."""
    has_nothing = is_empty(work.answer)
    if not has_nothing and work.answer.rows != [[0]]:
        return
    if cause := _emptied_by(work):
        yield f"the result is empty, since {cause}"
    elif has_nothing:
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
