"""The entry point. It imports nothing heavy until it is called."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from harness.data.dataset import Dataset
from harness.data.loaders.sources import Source
from prose.document import Document
from scouting.profiles import TableProfile

if TYPE_CHECKING:
    from harness.data.loaders.tables import Opened, Table

Recall = Callable[["Opened"], "list[Table] | None"]
"""Gives a file's tables, if they have been read before."""

NAME_TAKEN = ", since its name is taken."
"""How the warning of a renamed table ends."""


class Loaded(BaseModel):
    tables: list[TableProfile]
    warnings: list[str]
    """One sentence each: a file that was not loaded, a renamed table, stacked files that overlap."""


def load(
    sources: Sequence[Source],
    documents: Sequence[Document],
    database: Path,
    *,
    as_written: bool,
    dataset: Dataset | None = None,
    recall: Recall = lambda _: None,
) -> Loaded:
    """Write every table of the sources, and those drawn in the documents, to a new SQLite file.

    A file that cannot be read becomes a warning. With `as_written`, answers show a cell's own spelling.
    """
    from harness.data.loaders.building import build

    warnings: list[str] = []
    tables = build(sources, documents, database, as_written, dataset, recall, warnings)
    return Loaded(tables=tables, warnings=warnings)
