"""What the loaders know of each table they wrote. This is scouting's input."""

from pydantic import BaseModel

from scouting.notes import Notes

Value = int | float | str


class ColumnProfile(BaseModel, validate_assignment=True):
    name: str
    type: str
    """The declared SQLite type: INTEGER, REAL or TEXT, or whatever a database file declared."""
    nulls: int
    distinct: int
    """Distinct values, nulls apart. An estimate in a table of over `EXACT_ROWS` rows."""
    minimum: Value | None = None
    maximum: Value | None = None
    notes: Notes = []
    """What was converted, or why it was not."""
    words: list[str] = []
    """Some values that were unlike the rest, and are null: `pending` among numbers."""


class TableProfile(BaseModel):
    name: str
    source: str
    """The file's name within the task, with the sheet or page where there is one."""
    rows: int
    columns: list[ColumnProfile]
    notes: Notes = []
    """The title above the table, notes under it, and rows that were set aside."""
    parts: list[str] = []
    """For a view over files with the same columns: the tables that it stacks."""


EXACT_ROWS = 100_000
