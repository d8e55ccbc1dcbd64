"""A document while it is being read."""

import re
from typing import Literal

from prose.document import Document, DrawnTable, Passage
from prose.reading.grid import Row, take_apart
from prose.reading.wrapping import cut

CAPTION = re.compile(r"(?i:table|tab\.|exhibit|附?表)\s*([\d一二三四五六七八九十]|[A-Z]+\b)")
CAPTION_CHARACTERS = 150
NOTE = re.compile(r"(notes?|sources?|注|备注|资料来源|数据来源)\s*[:：]|[*†‡]", re.IGNORECASE)


class Draft:
    """Readers add what they find, in reading order. The draft keeps track of sections, captions and notes."""

    def __init__(self, name: str) -> None:
        self.document = Document(name=name, passages=[])
        self._section = ""
        self._under_table = False

    def heading(self, text: str, place: str) -> None:
        if text := " ".join(text.split()):
            self._section = text[:CAPTION_CHARACTERS]
            self._under_table = False
            self._add(text, place, "heading")

    def paragraph(self, text: str, place: str) -> None:
        text = text.strip()
        if self._under_table and NOTE.match(text):
            self._note(text, place)
        elif text:
            self._under_table = False
            self._add(text, place, "text")

    def table(self, grid: list[Row], caption: str = "") -> None:
        parts = take_apart(grid)
        if not parts.header:
            return
        place = next(row[0].place for row in grid if row)
        caption = caption or parts.title or self._caption()
        self.paragraph(parts.title, place)
        if not parts.body:
            self.paragraph(" | ".join(parts.header), place)
            return
        rows = [[cell.text for cell in row] for row in parts.body]
        self.document.tables.append(DrawnTable(caption=caption, place=place, header=parts.header, rows=rows))
        for row in parts.body:
            pairs = (
                f"{name}: {cell.text}" for name, cell in zip(parts.header, row, strict=True) if cell.text
            )
            self._add(" | ".join(pairs), row[len(row) // 2].place, "row")
        for note in parts.notes:
            self._note(note, parts.body[-1][0].place)
        self._under_table = True

    def problem(self, *sentences: str) -> None:
        self.document.problems += sentences

    def setback(self, *sentences: str) -> None:
        """Problems that do not lie in the file."""
        self.problem(*sentences)
        self.document.provisional |= bool(sentences)

    def _note(self, text: str, place: str) -> None:
        self.document.tables[-1].notes.append(text)
        self._add(text, place, "text")

    def _add(self, text: str, place: str, kind: Literal["text", "heading", "row"]) -> None:
        for piece in cut(text):
            self.document.passages.append(Passage(text=piece, place=place, section=self._section, kind=kind))

    def _caption(self) -> str:
        last = self.document.passages[-1].text if self.document.passages else ""
        titled = CAPTION.match(last) or (last[-1:].isalnum() and self.document.passages[-1].kind == "text")
        return last if titled and len(last) <= CAPTION_CHARACTERS else self._section
