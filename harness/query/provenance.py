"""The query that an answer came from, and the records behind it."""

from sqlglot import exp
from sqlglot.errors import SqlglotError

from harness.session.meaning import syntax
from harness.session.tokens import statements
from runs.events import Ran

SAMPLE_ROWS = 8


def parse(query: str) -> exp.Query | None:
    """None unless the text is one query."""
    try:
        return syntax.parse(query) if len(statements(query)) == 1 else None
    except (SqlglotError, ValueError, RecursionError):
        return None


def last_query(cells: list[Ran]) -> exp.Query | None:
    """Not one inside a function that another cell defined, such as a toolkit's."""
    last = next((ran for ran in reversed(cells) if ran.queries), None)
    return parse(last.queries[-1]) if last and "sql(" in last.code else None


def rows_of(select: exp.Select) -> exp.Select:
    """The rows that a SELECT reads, before they are grouped, sorted or cut."""
    parts = select.copy().args
    kept = {part: parts.get(part) for part in ("with_", "from_", "joins", "where")}
    return exp.Select(expressions=[exp.Star()], **kept)


def behind(query: exp.Query | None) -> str:
    """A query for a sample of the records that this one reads. Empty if it is not a plain SELECT."""
    if not isinstance(query, exp.Select) or not query.args.get("from_"):
        return ""
    return rows_of(query).limit(SAMPLE_ROWS).sql(dialect="sqlite")
