"""Orders that SQLite would get wrong, and a LIMIT that cuts through a tie."""

import calendar
import re

from sqlglot import exp

from harness.session.meaning.query import Query, Rules
from harness.session.meaning.syntax import literal, span

_CALENDARS = [
    [name.lower() for name in names if name]
    for names in (calendar.month_name, calendar.month_abbr, calendar.day_name, calendar.day_abbr)
]


def _key(query: Query, node: exp.Expr) -> exp.Expr | None:
    """What a term sorts by. None in a UNION, which takes only its columns."""
    owner = node.parent.parent if node.parent else None
    if isinstance(owner, exp.SetOperation):
        return None
    return query.names.key(node.this, owner) if isinstance(owner, exp.Select) else node.this


def by_value(query: Query, node: exp.Expr) -> None:
    if not (key := _key(query, node)):
        return
    text, kind, column = query.text(key), query.kind(key), query.names.stored(key)
    if kind in ("duration", "zoned"):
        order = f"{'time_to_sec' if kind == 'duration' else 'julianday'}({text})"
        query.edit(node.this, order, "clock" if kind == "duration" else "date_comparison")
    elif kind == "text" and column:
        sample = {value.lower() for value in query.evidence.sample(column)}
        if names := next((names for names in _CALENDARS if len(sample) > 1 and sample <= set(names)), None):
            query.edit(node.this, f"instr({literal(' '.join(names))}, lower({text}))", "calendar")


def as_people_sort(query: Query, node: exp.Expr) -> None:
    owner = node.parent.parent if node.parent else None
    if not (key := _key(query, node)) or isinstance(node.this, exp.Collate):
        return
    column = query.names.stored(key)
    if column and query.kind(key) == "text":
        starts = [value[:1] for value in query.evidence.values(column, head=True) if isinstance(value, str)]
        if any(start.isalpha() and not "A" <= start <= "Z" for start in starts) and any(
            map(str.isupper, starts)
        ):
            query.edit(node.this, f"{query.atom(key)} COLLATE alphabet", "text_order", doubt=True)
    is_cut = isinstance(owner, exp.Window) or bool(owner and owner.args.get("limit"))
    is_open = not node.args.get("desc") and not re.search(r"(?i)NULLS\s+\w+$", query.written(node))
    if is_cut and is_open and (not column or query.evidence.holds(column, "{0} ISNULL")):
        query.edit(node, f"{query.text(node)} NULLS LAST", "null_order", doubt=True)


def tie_probe(query: Query) -> str | None:
    """A query for the rows on either side of the LIMIT's cut, with what they are sorted by after them."""
    select = query.tree
    limit, order = select.args.get("limit"), select.args.get("order")
    if not (isinstance(select, exp.Select) and limit and order and limit.expression.is_int):
        return None
    if select.args.get("offset") or not int(limit.expression.name):
        return None
    keys = ", ".join(query.text(query.names.key(term.this, select)) for term in order.expressions)
    end, (start, stop) = span(select.expressions[-1])[1], span(limit.expression)
    sql = query.sql
    return f"{sql[:end]}, {keys}{sql[end:start]}2 OFFSET {int(limit.expression.name) - 1}{sql[stop:]}"


SENSELESS: Rules = {exp.Ordered: [by_value]}
SECOND_READINGS: Rules = {exp.Ordered: [as_people_sort]}
