"""How documents are read for a given model."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    context_window: int = 32_768
    """In tokens. It sizes reading calls, and what searches may show."""
    workers: int = 4
    """Reading calls in flight."""
    prompts: Path | None = None
    """A folder whose files override those of prose/prompts."""
    cache: Path | None = None
    """Where extractions are kept for other attempts."""
    cache_key: str = ""
    """What else an extraction depends on, such as the model's name."""
    cell_by_cell: bool = False
    """For a model that cannot fill in a record: code narrows each cell down, and the model breaks ties."""
    passages: int = 12
    """The most passages that one answer is read from."""
    label_batch: int = 20
    """Rows labelled in one call."""

    @property
    def reading_chars(self) -> int:
        """The most text in one reading call. Chinese can take more than a token a character."""
        return min(self.context_window // 2, 24_000)
