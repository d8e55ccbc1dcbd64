"""A grammar of SQLite's queries on the names that the model was shown. It knows nothing of the question."""

import json
from collections.abc import Iterable

from harness.config.profile import Profile
from harness.query.view import View
from harness.session.functions import AGGREGATES, SCALARS

ANY_QUERY = r"start: /```sql\n(SELECT|WITH)\s[^`;]+;?\n```/"
FUNCTIONS = [
    *("count", "sum", "avg", "min", "max", "total", "group_concat", "abs", "round", "coalesce", "ifnull"),
    *("nullif", "iif", "length", "lower", "upper", "trim", "substr", "instr", "replace", "printf"),
    *("date", "time", "datetime", "julianday", "strftime", "json_extract"),
    *("row_number", "rank", "dense_rank", "ntile", "lag", "lead", "first_value", "percent_rank"),
    *SCALARS,
    *AGGREGATES,
]


def grammar(view: View, profile: Profile, terms: Iterable[str] = ()) -> str:
    """In Lark's syntax. `terms` are further names that stand for expressions."""
    columns = [column.name for table in view.tables for column in view.columns(table)]
    tables = _any_of(view.alias(table.name) for table in view.tables)
    return profile.render(
        "syntax", functions=FUNCTIONS, tables=tables, columns=_any_of([*map(view.alias, columns), *terms])
    )


def _any_of(names: Iterable[str]) -> str:
    return " | ".join(json.dumps(name, ensure_ascii=False) for name in sorted(set(names)))
