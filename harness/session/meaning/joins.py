"""Sums that a join multiplies, since it repeats the rows of the table that is summed."""

from collections.abc import Iterator

from sqlglot import exp

from harness.session.meaning.names import Source
from harness.session.meaning.query import Query, Rules
from harness.session.meaning.syntax import call_name
from scouting.notation.names import quote

TOTALS = ("sum", "total", "avg", "count")


def _totals(query: Query, select: exp.Expr) -> Iterator[tuple[exp.Expr, Source]]:
    """Each aggregate that draws on one stored table alone, with that table."""
    for call in select.find_all(exp.Anonymous):
        if (
            call_name(call) in TOTALS
            and len(call.expressions) == 1
            and call.find_ancestor(exp.Select) is select
        ):
            value = call.expressions[0]
            is_meant = isinstance(value, exp.Distinct) or (
                isinstance(value, exp.Mul) and value.this.name == "1"
            )
            sources = {query.names.source_of(column) for column in value.find_all(exp.Column)}
            source = sources.pop() if len(sources) == 1 else None
            if source and source.table and not is_meant and not isinstance(call.parent, exp.Window):
                yield call, source


def _links(query: Query, select: exp.Expr) -> Iterator[tuple[Source, Source, bool]]:
    """Each way from one table to another that it is joined to, and whether it leads to one row at most."""
    for test in select.find_all(exp.EQ):
        ends = [(query.names.source_of(side), side.name) for side in (test.this, test.expression)]
        for (near, _), (far, column) in (ends, ends[::-1]):
            if near and far and near is not far:
                yield near, far, bool(far.table) and query.evidence.is_unique(far.table, [column])


def repeated_rows(query: Query, select: exp.Expr) -> None:
    """A parent's value may well be meant once for each child, as a price for each sale. So it is counted once
    only beside a total of another table, and alone it is only doubted."""
    sources = query.names.sources(select)
    if len(sources) < 2 or not (totals := list(_totals(query, select))):
        return
    links = list(_links(query, select))
    has_several = len({source for call, source in totals if call_name(call) != "count"}) > 1
    for call, source in totals:
        single = {source}
        for _ in sources:
            single |= {far for near, far, is_one in links if is_one and near in single}
        if single >= set(sources) or not query.evidence.has_rowid(source.table):
            continue
        parents = {far for near, far, is_one in links if near is source and is_one}
        has_sibling = any(near in parents and far not in single for near, far, _ in links)
        name, value = call_name(call), query.text(call.expressions[0])
        once = f"{name}_once({quote(source.alias)}._rowid_, {value})"
        if (has_sibling and len({source for _, source in totals}) > 1) or (has_several and name != "count"):
            query.edit(call, once, "repeated_rows", doubt=True)
        elif name in ("sum", "total"):
            query.suspect(call, once, "repeated_rows")


SECOND_READINGS: Rules = {exp.Select: [repeated_rows]}
