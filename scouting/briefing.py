"""What scouting found, as data. It is cached as JSON, and `render` turns it into text."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, computed_field

from scouting.names import words
from scouting.notes import Notes
from scouting.profiles import TableProfile, Value

LARGE_FAMILY = 4

Kind = Literal[
    "dates", "duplicates", "json", "look-alike", "nulls", "numbers-as-text", "probable-key",
    "repeated", "sentinel", "snapshot", "unit", "variants",
]  # fmt: skip
Cardinality = Literal["one-to-one", "one-to-many", "many-to-one", "many-to-many"]


class Finding(BaseModel):
    kind: Kind
    claim: str
    """What a query's author needs to know."""
    evidence: str
    sampled: bool = False
    """The evidence comes from some of the rows only."""
    sql: str = ""
    """Of numbers as text, an expression for the numbers. Of sentinels, a test that leaves them out."""


class Column(BaseModel):
    name: str
    type: str
    nulls: int = 0
    distinct: int = 0
    """An estimate in a table of over `profiles.EXACT_ROWS` rows, unless `complete`."""
    minimum: Value | None = None
    maximum: Value | None = None
    values: list[Value] = []
    """The commonest first."""
    complete: bool = False
    """`values` was checked to hold every value of the column."""
    more_values: list[str] = []
    """Further short texts, shown only when a question mentions them."""
    words: list[str] = []
    """Values that were unlike the rest and are null, such as `pending` among numbers."""
    notes: Notes = []
    findings: list[Finding] = []


class Table(BaseModel):
    name: str
    source: str
    rows: int
    key: list[str] = []
    """Columns that were declared or checked to identify a row. Empty if none was found."""
    columns: list[Column]
    parts: list[str] = []
    """For a view over files with the same columns: the tables that it stacks."""
    notes: Notes = []
    findings: list[Finding] = []


class Join(BaseModel):
    """The left column refers to the right one."""

    left_table: str
    left_column: str
    right_table: str
    right_column: str
    cardinality: Cardinality
    matched: float
    """The share of the left rows, nulls apart, whose value is on the right."""
    declared: bool = False
    evidence: str = ""
    sampled: bool = False
    warning: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def left(self) -> str:
        return f"{self.left_table}.{self.left_column}"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def right(self) -> str:
        return f"{self.right_table}.{self.right_column}"


class Briefing(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings")

    tables: list[Table]
    joins: list[Join] = []

    @property
    def entries(self) -> list[Table]:
        """The tables that are listed. The stack of a large family stands for its parts."""
        hidden = hidden_parts(self.tables)
        return [table for table in self.tables if table.name not in hidden]


def hidden_parts(tables: Sequence[Table] | Sequence[TableProfile]) -> set[str]:
    """Customers and suppliers may have the same columns, but they are few and not named alike."""
    series = [
        table.parts
        for table in tables
        if len(table.parts) >= 2 * LARGE_FAMILY
        or (
            len(table.parts) >= LARGE_FAMILY
            and len({_stem(part) for part in table.parts}) <= len(table.parts) / 2
        )
    ]
    if not series:
        return set()
    referred = {
        tuple(words(column.name))[:-1]
        for table in tables
        for column in table.columns
        if column.name.lower().endswith("id")
    }
    return {part for parts in series for part in parts if tuple(words(part)) not in referred}


def _stem(name: str) -> str:
    return re.split(r"[\W\d_]", name.lower())[0]
