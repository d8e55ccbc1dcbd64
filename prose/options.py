"""How documents are read for a given model."""

from dataclasses import dataclass
from pathlib import Path

AROUND_TOKENS = 600
"""For a prompt's own words, and the reply."""


@dataclass(frozen=True)
class Options:
    context_window: int = 32_768
    """In tokens. It sizes reading calls, and what searches may show."""
    workers: int = 4
    """Reading calls in flight."""
    prompts: Path | None = None
    """A folder whose files override those of prose/prompts."""
    cell_by_cell: bool = False
    """For a model that cannot fill in a record: code narrows each cell down, and the model breaks ties."""
    label_batch: int = 10
    """Rows labelled in one call."""

    @property
    def reading_chars(self) -> int:
        """The most text in one reading call. Chinese can take more than a token a character."""
        return min(self.context_window // 2, 24_000)

    def fits(self, text: str) -> bool:
        """Whether one call can hold it. A token takes about three bytes, in English or Chinese."""
        return len(text.encode()) / 3 <= self.context_window - AROUND_TOKENS

    @property
    def passages(self) -> int:
        """The most passages that one answer is read from."""
        return min(max(self.context_window // 2_048, 3), 12)
