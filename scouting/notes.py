"""What a loader did to a table or a column, or found beside it. Code reads the fields, never the words."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import SerializationInfo, WrapSerializer, WrapValidator

Kind = Literal["converted", "kept", "json", "guess", "quoted", "described", "set-aside", "remark"]
"""
converted   values were read as a type, respelt or made null
kept        values stay text, although they look like a type
json        the cells hold JSON
guess       the file can be read in more than one way
quoted      the source's own words, such as a title: `text` says where they stood, and `detail` has them
described   the user's own words, from dataset.toml or a database's comments, in `detail`
set-aside   rows or cells that were not loaded
"""

AS_SENTENCES = {"notes": "sentences"}
"""The context under which pydantic writes each note as its sentence."""


@dataclass(frozen=True)
class Note:
    kind: Kind
    text: str
    """The same for every column that was treated alike, so that a briefing can say it once."""
    detail: str = ""
    """Examples and counts."""

    def __str__(self) -> str:
        return f"{self.text}: {self.detail}" if self.detail else self.text


def _read(note: Any, standard: Any) -> Any:
    return Note("remark", note) if isinstance(note, str) else standard(note)


def _write(note: Note, standard: Any, info: SerializationInfo) -> Any:
    return str(note) if info.context == AS_SENTENCES or isinstance(note, str) else standard(note)


Notes = list[Annotated[Note, WrapValidator(_read), WrapSerializer(_write)]]
"""In a profile or a briefing, where a plain sentence is taken as a remark."""
