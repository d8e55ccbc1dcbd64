"""What the session says when it does not take a query as SQLite would."""

from dataclasses import dataclass
from textwrap import shorten
from typing import Literal

MOST_SQL_CHARS = 200

Cause = Literal[
    "dialect",
    "cast",
    "division",
    "decimals",
    "counted_test",
    "date_arithmetic",
    "date_function",
    "date_comparison",
    "whole_day",
    "clock",
    "types",
    "spelling",
    "alphabet",
    "quotes",
    "null_test",
    "null_member",
    "null_order",
    "variants",
    "text_order",
    "calendar",
    "repeated_rows",
    "tie",
    "statements",
    "value_or_column",
    "mismatch",
    "guess",
]
REASONS: dict[Cause, str] = {
    "dialect": "SQLite spells it so",
    "cast": "SQLite has no such type",
    "division": "SQLite drops the remainder of integers; to drop it, write CAST(a / b AS INTEGER)",
    "decimals": "SQLite does not add decimals exactly",
    "counted_test": "COUNT also counts the rows that fail a test",
    "date_arithmetic": "SQLite would compute with the year alone",
    "date_function": "SQLite's date functions would misread it",
    "date_comparison": "SQLite compares dates as text",
    "whole_day": "a day or a month ends after its first moment; to end there, write the time too",
    "clock": "SQLite keeps times as text",
    "types": "SQLite does not convert between text, numbers and truth values",
    "spelling": "the table spells that value otherwise",
    "alphabet": "SQLite knows only English capitals",
    "quotes": "single quotes make text, not a column",
    "null_test": "nothing equals NULL",
    "null_member": "one NULL in its list makes NOT IN keep no row",
    "null_order": "a missing value sorts as the lowest; to keep that, write NULLS FIRST",
    "variants": "the data has that text in several cases; to tell them apart, write COLLATE BINARY",
    "text_order": "SQLite sorts small and accented letters after Z; to keep that, write COLLATE BINARY",
    "calendar": "SQLite sorts the names of months and days by their letters",
    "repeated_rows": "the join repeats that table's rows; to count each repeat, write 1 * before the column",
    "tie": "it drops a row that ties with the last one kept",
    "statements": "only the last statement's result is returned",
    "value_or_column": "in double quotes it names a column, but it is also a value; text takes single quotes",
    "mismatch": "the values there are not of that type",
    "guess": "the loader had to guess",
}


@dataclass(frozen=True)
class QueryNote:
    cause: Cause
    written: str
    """The part of the query that the note is about."""
    read: str = ""
    """What was run in its place. Empty if it was run as written."""
    doubtful: bool = False
    """Another reading makes sense, and may give another result."""
    detail: str = ""
    query: str = ""
    """As it was passed to `sql`."""

    def __str__(self) -> str:
        written, read = (
            shorten(sql, MOST_SQL_CHARS, placeholder=" ...") for sql in (self.written, self.read)
        )
        reason = ": ".join(filter(None, [REASONS[self.cause], self.detail]))
        return f"{written} was read as {read} ({reason})" if read else f"{written} may be wrong ({reason})"
