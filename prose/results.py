"""What a mode hands back."""

from dataclasses import dataclass, field

Value = str | int | float | None


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[Value]]


@dataclass(frozen=True)
class Result:
    text: str
    """What the agent is shown."""
    tables: dict[str, Table] = field(default_factory=dict)
    """By SQL name, the main table first."""
    coverage: str = ""
    """How much of the main table was found."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Why a column of it may be incomplete or wrong."""
