"""A document while it is being read."""

import re
from typing import Literal

from prose.document import Document, DrawnTable, Passage
from prose.errors import ProseError
from prose.reading.grid import Row, check_size, take_apart
from prose.reading.marks import lift_marks, without_struck
from prose.reading.wrapping import cut

MAX_PASSAGES = 500_000
MAX_CHARACTERS = 60_000_000
CAPTION = re.compile(r"(?i:table|tab\.|exhibit|附?表)\s*([\d一二三四五六七八九十]|[A-Z]+\b)")
CAPTION_CHARACTERS = 150
NOTE = re.compile(r"(notes?|sources?|注|备注|资料来源|数据来源)\s*[:：]|[*†‡]", re.IGNORECASE)


class Draft:
    """Readers add what they find, in reading order. The draft keeps track of sections, captions and notes."""

    def __init__(self, name: str) -> None:
        self.document = Document(name=name, passages=[])
        self._section = ""
        self._under_table = False
        self._cells = self._characters = 0

    def heading(self, text: str, place: str) -> None:
        if text := " ".join(without_struck(text).split()):
            self._section = text[:CAPTION_CHARACTERS]
            self._under_table = False
            self._add(text, place, "heading")

    def paragraph(self, text: str, place: str) -> None:
        text = without_struck(text).strip()
        if self._under_table and NOTE.match(text):
            self._note(text, place)
        elif text:
            self._under_table = False
            self._add(text, place, "text")

    def table(self, grid: list[Row], caption: str = "") -> None:
        self._cells += sum(map(bool, grid)) * max(map(len, grid), default=0)
        check_size(self._cells)
        self._check_room(sum(len(cell.text) for row in grid for cell in row))
        remarks = lift_marks(grid)
        parts = take_apart(grid)
        if not parts.header:
            return
        place = next(row[0].place for row in grid if row)
        caption = caption or parts.title or self._caption()
        self.paragraph(parts.title, place)
        if not parts.body:
            self.paragraph(" | ".join(parts.header), place)
            return
        named = (zip(parts.header, row, strict=True) for row in parts.body)
        self._check_room(sum(len(name) for pairs in named for name, cell in pairs if cell.text))
        rows = [[cell.text for cell in row] for row in parts.body]
        self.document.tables.append(
            DrawnTable(caption=caption, place=place, header=parts.header, rows=rows, copies=parts.copies)
        )
        for row in parts.body:
            pairs = (
                f"{name}: {cell.text}" for name, cell in zip(parts.header, row, strict=True) if cell.text
            )
            self._add(" | ".join(pairs), row[len(row) // 2].place, "row")
        for note in parts.notes:
            self._note(note, parts.body[-1][0].place)
        self.document.tables[-1].notes += remarks
        self._under_table = True

    def record(self, values: dict[str, str], place: str) -> None:
        """Named values, as a table of one row."""
        table = DrawnTable(caption=self._section, place=place, header=[*values], rows=[[*values.values()]])
        self.document.tables.append(table)
        for name, value in values.items():
            self._add(f"{name}: {value}", place, "row")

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
        self._check_room(len(text))
        self._characters += len(text)
        for piece in cut(text):
            self.document.passages.append(Passage(text=piece, place=place, section=self._section, kind=kind))

    def _check_room(self, characters: int) -> None:
        """Merged cells, and the header in each row's passage, can make a small file say a great deal."""
        if self._characters + characters > MAX_CHARACTERS:
            raise ProseError(
                f"its text, with tables written out, passes {MAX_CHARACTERS:,} characters; split it"
            )
        if len(self.document.passages) >= MAX_PASSAGES:
            raise ProseError(f"it has more than {MAX_PASSAGES:,} paragraphs and rows; split it")

    def _caption(self) -> str:
        last = self.document.passages[-1].text if self.document.passages else ""
        titled = CAPTION.match(last) or (last[-1:].isalnum() and self.document.passages[-1].kind == "text")
        return last if titled and len(last) <= CAPTION_CHARACTERS else self._section
