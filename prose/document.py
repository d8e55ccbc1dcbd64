"""A document, once read: its passages, headings and drawn tables."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict


@dataclass(slots=True, kw_only=True)
class Passage:
    """A paragraph, a list item, a table's row, a slide or a stretch of speech."""

    text: str
    place: str
    """Where a person finds it: "line 12", "page 3", "paragraph 7" or "0:42"."""
    section: str = ""
    """The nearest heading above it."""
    kind: Literal["text", "heading", "row", "shown", "said"] = "text"


class DrawnTable(BaseModel):
    """A table as the document draws it, joined across pages, with merged cells filled. Nothing is typed."""

    caption: str = ""
    place: str
    header: list[str]
    rows: list[list[str]]
    copies: list[tuple[int, int]] = []
    """The row and column of each place that only repeats a cell merged from above or from the left."""
    notes: list[str] = []


class Document(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    name: str
    """The file's name within the task, such as doc/report.pdf."""
    passages: list[Passage]
    tables: list[DrawnTable] = []
    attachments: dict[str, bytes] = {}
    """The files within it, by name."""
    problems: list[str] = []
    """What could not be read: a scanned page without OCR, a video without sound."""
    provisional: bool = False
    """An extra, a model or a server was wanting, so reading it another time may give more."""

    @property
    def is_recording(self) -> bool:
        return any(passage.kind in ("shown", "said") for passage in self.passages)
