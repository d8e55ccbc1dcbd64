"""HTML: its blocks become paragraphs, and its tables are told from its layout."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import UnicodeDammit
from lxml.etree import HTMLParser

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.grid import check_size
from prose.reading.marks import raised, struck
from prose.reading.nesting import Block, Blocks, Box, Heading, Table, check_tags
from prose.reading.styles import (
    GONE,
    INVISIBLE,
    PLAIN,
    RAISED,
    STRUCK,
    TAGS,
    Look,
    Names,
    Stylesheet,
    declared,
    names_of,
)
from prose.reading.text import decode
from prose.reading.wrapping import UNSPACED

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl"),
    *("dt", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "ol", "p", "pre"),
    *("section", "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
}
UNSEEN = {"head", "nav", "rp", "rt", "script", "select", "style", "svg", "template"}
STYLE = re.compile(r"<style\b([^<>]*)>([^<]*(?:<!--[^<]*)?)", re.IGNORECASE)
WRAP_IN_CHINESE = re.compile(f"(?<=[{UNSPACED}])[ \t]*\n\\s*(?=[{UNSPACED}])")
SPACES = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
BREAKS = re.compile(r" ?\n\s*")
MAX_SPAN = 1000
MAX_ROW_SPAN = 65534
MAX_DEPTH = 50_000
MOSTLY = 0.8
CHUNK = 1 << 16


def read_html(path: Path, draft: Draft) -> None:
    page = UnicodeDammit(path.read_bytes(), ["utf-8"], is_html=True)
    add_html((page.declared_html_encoding and page.unicode_markup) or decode(path), draft)


def add_html(source: str, draft: Draft, place: str = "") -> None:
    """Without a `place`, the blocks are numbered."""
    check_tags(source.count("<") - source.count("</"))
    styles = Stylesheet()
    for match in STYLE.finditer(source):
        if "print" not in match[1]:
            styles.add(match[2])
    _parse(source, _Reader(Blocks(draft, place).add, styles))


def cell_text(source: str) -> str:
    """What a table's cell with this markup shows."""
    found: list[Block] = []
    _parse(f"<table><tr><td>{source}", _Reader(found.append, Stylesheet()))
    rows = (row for table in found if isinstance(table, Table) for row in table.rows)
    return " ".join(box.text for row in rows for box in row)


def _parse(source: str, reader: "_Reader") -> None:
    parser = HTMLParser(target=reader, huge_tree=True)
    parser.feed("<html>")
    for start in range(0, len(source), CHUNK):
        parser.feed(source[start : start + CHUNK])
    parser.close()


@dataclass(slots=True)
class _Element:
    """An open element, with what it inherits."""

    tag: str
    block: str = ""
    look: Look = PLAIN
    linked: bool = False


@dataclass
class _OpenTable:
    table: Table = field(default_factory=Table)
    blocks: list[Block] = field(default_factory=list)
    """Those of the open cell or caption."""
    box: Box | None = None
    row_is_open: bool = False
    section: str = ""
    section_start: int = 0
    foot: list[list[Box]] = field(default_factory=list)
    characters: int = 0
    linked: int = 0
    has_furniture: bool = False
    """Headings, menus or forms."""

    def end_cell(self) -> None:
        if self.box:
            self.box.blocks, self.box, self.blocks = tuple(self.blocks), None, []

    def end_section(self) -> None:
        """No cell reaches into the next section, and the foot comes last wherever it is written."""
        rows = self.table.rows[self.section_start :]
        for left, row in enumerate(reversed(rows), start=1):
            for box in row:
                box.down = min(box.down, left)
        if self.section == "tfoot":
            self.foot += rows
            del self.table.rows[self.section_start :]
        self.section, self.section_start, self.row_is_open = "", len(self.table.rows), False


class _Reader:
    """Takes the parser's events, so that no tree is built."""

    def __init__(self, deliver: Callable[[Block], None], styles: Stylesheet) -> None:
        self._deliver = deliver
        self._styles = styles
        self._path = [_Element("")]
        self._names: list[Names] = []
        self._tables: list[_OpenTable] = []
        self._texts: list[str] = []
        self._run: list[str] = []
        self._cells = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._path) > MAX_DEPTH:
            raise ProseError(f"its tags nest more than {MAX_DEPTH:,} deep; save it again from a browser")
        parent = self._path[-1]
        self._names.append(names_of(tag, attributes) if self._styles else frozenset())
        look = self._look(tag, attributes) | (parent.look & ~RAISED if tag in BLOCKS else parent.look)
        if look != parent.look or tag == "a":
            self._end_run()
        if tag in BLOCKS and not look & GONE:
            self._end_paragraph()
            self._start_block(tag, attributes)
        elif tag == "br" and not look & GONE:
            self._end_run()
            self._texts.append("\n")
        if self._tables and tag in (*HEADINGS, "nav", "form"):
            self._tables[-1].has_furniture = True
        block = tag if tag in BLOCKS else parent.block
        self._path.append(_Element(tag, block, look, parent.linked or tag == "a"))

    def data(self, text: str) -> None:
        if not self._path[-1].look & (GONE | INVISIBLE):
            self._run.append(text)

    def end(self, tag: str) -> None:
        element = self._path[-1]
        if element.tag in BLOCKS and not element.look & GONE:
            self._end_paragraph()
            self._end_block(element.tag)
        elif element.look != self._path[-2].look or element.tag == "a":
            self._end_run()
        self._path.pop()
        self._names.pop()

    def close(self) -> None:
        while len(self._path) > 1:
            self.end("")
        self._end_paragraph()

    def _look(self, tag: str, attributes: Mapping[str, str]) -> Look:
        """A stylesheet hides tabs and columns that a script or a wider screen shows, so blocks stay."""
        if tag in UNSEEN or "hidden" in attributes:
            return GONE
        own = declared(attributes["style"]) if "style" in attributes else PLAIN
        sheet = self._styles.look(self._names) if self._styles else PLAIN
        in_cell = bool(self._tables and self._tables[-1].box)
        if tag in BLOCKS and not (in_cell and tag in ("div", "p")):
            return (own & (GONE | STRUCK)) | (sheet & STRUCK)
        if not in_cell:
            return (own | sheet) & (RAISED | STRUCK) | own & GONE | TAGS.get(tag, PLAIN)
        look = own | sheet | TAGS.get(tag, PLAIN)
        return look & ~RAISED if tag in BLOCKS else look

    def _end_run(self) -> None:
        if not self._run:
            return
        element, text = self._path[-1], "".join(self._run)
        self._run = []
        if element.block != "pre" and "\n" in text:
            text = WRAP_IN_CHINESE.sub("", text).replace("\n", " ")
        if self._tables:
            self._tables[-1].characters += (size := len(text.strip()))
            self._tables[-1].linked += size * element.linked
        if element.look & RAISED:
            text = raised(text)
        self._texts.append(struck(text) if element.look & STRUCK else text)

    def _end_paragraph(self) -> None:
        self._end_run()
        if self._texts:
            text = BREAKS.sub("\n", SPACES.sub(" ", "".join(self._texts))).strip()
            self._texts = []
            if text:
                self._add(Heading(text) if self._path[-1].block in HEADINGS else text)

    def _add(self, block: Block) -> None:
        """Text in a table but in none of its cells comes before it, as in a browser."""
        for table in self._tables[:-3:-1]:
            if table.box:
                table.blocks.append(block)
                return
        self._deliver(block)

    def _start_block(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag == "table":
            lays_out = attributes.get("role") in ("presentation", "none")
            self._tables.append(_OpenTable(Table(is_data=False if lays_out else None)))
        if not self._tables:
            return
        current = self._tables[-1]
        if tag in ("th", "thead", "caption") and current.table.is_data is None:
            current.table.is_data = True
        if tag in ("thead", "tbody", "tfoot"):
            current.end_section()
            current.section = tag
        elif tag == "tr":
            current.row_is_open = False
            self._start_row(current)
        elif tag in ("td", "th", "caption"):
            current.end_cell()
            across, down = _span(attributes, "colspan") or 1, _span(attributes, "rowspan") or MAX_ROW_SPAN
            is_header = tag == "th" or current.section == "thead"
            current.box = Box((), min(across, MAX_SPAN), down, is_header)
            if tag != "caption":
                self._start_row(current)
                current.table.rows[-1].append(current.box)

    def _start_row(self, current: _OpenTable) -> None:
        if current.row_is_open:
            self._cells += 1
            check_size(self._cells)
        else:
            current.table.rows.append([])
            current.row_is_open = True

    def _end_block(self, tag: str) -> None:
        if not self._tables:
            return
        current = self._tables[-1]
        if tag in ("td", "th", "caption", "table"):
            if tag == "caption":
                current.table.caption = Box(tuple(current.blocks)).text
            current.end_cell()
        if tag in ("thead", "tbody", "tfoot", "table"):
            current.end_section()
        if tag == "tr":
            current.row_is_open = False
        elif tag == "table":
            table = self._tables.pop().table
            table.rows += current.foot
            is_menu = current.has_furniture or current.linked > MOSTLY * current.characters
            if table.is_data is None and is_menu:
                table.is_data = False
            self._add(table)


def _span(attributes: Mapping[str, str], name: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", attributes[name]) if name in attributes else None
    return int(digits[1]) if digits else 1
