"""What the checks look at."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from harness.query.provenance import last_query
from harness.query.scope import Context
from runs.answer import Answer
from runs.events import Ran


@dataclass(frozen=True)
class Work:
    context: Context
    cells: list[Ran]
    """The last of them wrote the answer."""
    answer: Answer
    look: Callable[[str], str | None]
    """Runs a query in the contained session. Gives its CSV, or None if it failed."""

    @cached_property
    def query(self) -> exp.Query | None:
        return last_query(self.cells)

    def finds(self, query: exp.Expr | str) -> bool | None:
        """Whether a query gives any row. None if it cannot be run."""
        text = query if isinstance(query, str) else query.sql(dialect="sqlite")
        shown = self.look(f"SELECT EXISTS ({text}) AS found")
        return None if shown is None else shown.endswith("1")
