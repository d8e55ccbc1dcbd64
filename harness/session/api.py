"""What passes between a session and the code that opens it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:  # The worker imports this module, and has no use for pydantic.
    from harness.session.meaning.notes import QueryNote
    from harness.session.messages import Figure
    from runs.answer import Answer


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    """For each cell. Time spent in the host does not count."""
    memory_mb: int = 4096
    """On top of what Python and pandas need to start."""
    output_chars: int = 4000
    start: Literal["auto", "spawn"] = "auto"
    """`auto` forks on Linux. `spawn` is what every other system does."""
    kernel: bool = True
    """False acts as on a kernel without Landlock and seccomp."""
    analysis: bool = False
    """Cells can also plot, `predict` and `forecast`."""
    today: str | None = None
    """The date, in ISO form, that SQL takes for today in place of the clock's."""


@dataclass(frozen=True)
class CellResult:
    output: str
    failed: bool
    queries: list[str]
    """The SQL that ran without error."""
    seconds: float
    figures: list[Figure] = field(default_factory=list)
    answer_query: str | None = None
    """If the cell wrote an answer, the query that it came from, or empty."""
    notes: list[QueryNote] = field(default_factory=list)
    """Where its SQL was not taken as SQLite would take it."""
    missing: str = ""
    """What the data lacks, as the last answer said."""


@dataclass(frozen=True)
class ProseResult:
    text: str
    tables: dict[str, Answer] = field(default_factory=dict)
    """Each becomes a temporary SQL table, and the first is returned to the cell."""


class HelperError(Exception):
    """A mistake in a helper's call. The cell gets it as an exception, so word it for the model."""


class Host(Protocol):
    """The side of the helpers that runs in the harness, where the documents and keys are.

    One that also has `search(words)` answers `schema(search=words)` with it.
    """

    def schema(self, table: str | None) -> str: ...

    def prose(self, arguments: dict[str, Any]) -> ProseResult: ...

    def answered(self, answer: Answer) -> None: ...
