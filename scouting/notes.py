"""What a loader did to a table or a column, or found beside it. Code reads the fields, never the words."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import SerializationInfo, WrapSerializer, WrapValidator

Kind = Literal["converted", "kept", "stray-text", "json", "guess", "quoted", "set-aside", "remark"]
"""
converted   values were read as a type, respelt or made null
kept        values stay as written, although they look like a type
stray-text  a column of numbers holds some text
json        the cells hold JSON
guess       the file can be read in more than one way
quoted      the source's own words, such as a title: `text` says where they stood, and `detail` has them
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
    sql: str = ""
    """An expression that gives the column's numbers, where its name alone does not."""

    def __str__(self) -> str:
        sentence = f"{self.text}: {self.detail}" if self.detail else self.text
        return f"{sentence}; compute with {self.sql}" if self.sql else sentence


def _read(note: Any, standard: Any) -> Any:
    return Note("remark", note) if isinstance(note, str) else standard(note)


def _write(note: Note, standard: Any, info: SerializationInfo) -> Any:
    return str(note) if info.context == AS_SENTENCES or isinstance(note, str) else standard(note)


Notes = list[Annotated[Note, WrapValidator(_read), WrapSerializer(_write)]]
"""In a profile or a briefing, where a plain sentence is taken as a remark."""
