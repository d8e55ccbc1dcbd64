"""HTML: its blocks become paragraphs, and its tables are told from its layout."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from bs4 import BeautifulSoup, UnicodeDammit
from bs4.element import NavigableString, PreformattedString, Tag

from prose.reading.draft import Draft
from prose.reading.grid import Cell, Row, check_size, holds_prose
from prose.reading.text import decode
from prose.reading.wrapping import UNSPACED, join_lines, raised

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl"),
    *("dt", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "ol", "p", "pre"),
    *("section", "summary", "table", "td", "th", "tr", "ul"),
}
UNSEEN = {"head", "nav", "script", "select", "style", "svg", "template"}
HIDDEN = re.compile(r"display\s*:\s*none")
WRAP_IN_CHINESE = re.compile(f"(?<=[{UNSPACED}])[ \t]*\n\\s*(?=[{UNSPACED}])")
MAX_SPAN = 1000


def read_html(path: Path, draft: Draft) -> None:
    page = UnicodeDammit(path.read_bytes(), ["utf-8"], is_html=True)
    add_html((page.declared_html_encoding and page.unicode_markup) or decode(path), draft)


def add_html(source: str, draft: Draft, place: str = "") -> None:
    """Without a `place`, the blocks are numbered."""
    for number, (block, text) in enumerate(_blocks(BeautifulSoup(f"<html>{source}", "lxml")), start=1):
        here = place or f"paragraph {number}"
        if text is None:
            caption = block.find("caption")
            draft.table(_grid(block, here), _text(caption) if caption else "")
        elif block.name in HEADINGS:
            draft.heading(text, here)
        else:
            draft.paragraph(text, here)


def _blocks(root: Tag) -> Iterator[tuple[Tag, str | None]]:
    """Each stretch of text with the block that holds it, and each data table with None."""
    for _, group in groupby(_runs(root), key=lambda run: id(run[0])):
        runs = list(group)
        block = runs[0][0]
        lines = "".join(text or "" for _, text in runs).split("\n")
        if runs[0][1] is None:
            yield block, None
        elif text := "\n".join(" ".join(line.split()) for line in lines if line.strip()):
            yield block, text


def _runs(root: Tag) -> Iterator[tuple[Tag, str | None]]:
    """A loop and not recursion, since unclosed tags nest old pages very deep."""
    stack = [(child, root) for child in reversed(root.contents)]
    while stack:
        node, block = stack.pop()
        if isinstance(node, NavigableString) and not isinstance(node, PreformattedString):
            yield block, node if block.name == "pre" else WRAP_IN_CHINESE.sub("", node).replace("\n", " ")
        elif not isinstance(node, Tag) or _is_unseen(node):
            continue
        elif node.name in ("br", "hr"):
            yield block, "\n"
        elif node.name == "sup":
            yield block, raised(node.get_text())
        elif node.name == "table" and _holds_data(node):
            yield node, None
        else:
            if node.name in BLOCKS:
                yield block, "\n"
            stack += ((child, node if node.name in BLOCKS else block) for child in reversed(node.contents))


def _is_unseen(tag: Tag) -> bool:
    return tag.name in UNSEEN or tag.has_attr("hidden") or bool(HIDDEN.search(str(tag.get("style", ""))))


def _text(tag: Tag) -> str:
    return join_lines(line for _, text in _blocks(tag) for line in (text or "").split("\n"))


def _cells(table: Tag) -> list[list[Tag]]:
    rows = sorted(table.find_all("tr"), key=lambda row: bool(row.parent and row.parent.name == "tfoot"))
    return [
        [cell for cell in row.find_all(["td", "th"]) if not _is_unseen(cell)]
        for row in rows
        if not _is_unseen(row)
    ]


def _holds_data(table: Tag) -> bool:
    """A table that only lays out the page holds other tables, headings, prose or links."""
    if table.get("role") in ("presentation", "none") or table.find("table"):
        return False
    if table.find(["th", "thead", "caption"]):
        return True
    rows = [[text for cell in row if (text := cell.get_text(strip=True))] for row in _cells(table)]
    linked = sum(len(link.get_text(strip=True)) for link in table.find_all("a"))
    mostly_links = linked > 0.8 * sum(len(text) for row in rows for text in row)
    return not (holds_prose(rows) or mostly_links or table.find([*HEADINGS, "nav", "form"]))


def _grid(table: Tag, place: str) -> list[Row]:
    rows = _cells(table)
    covered: list[dict[int, Cell]] = [{} for _ in rows]
    size = 0
    for index, row in enumerate(rows):
        column = 0
        for tag in row:
            while column in covered[index]:
                column += 1
            cell = Cell(_text(tag), place, tag.name == "th" or tag.find_parent("thead") is not None)
            columns = range(column, column + _span(tag, "colspan"))
            for below in covered[index : index + _span(tag, "rowspan")]:
                check_size(size := size + len(columns))
                below.update(dict.fromkeys(columns, cell))
    return [[row.get(i) or Cell("", place) for i in range(max(row, default=-1) + 1)] for row in covered]


def _span(tag: Tag, name: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", str(tag.get(name, "")))
    return max(1, min(int(digits[1]), MAX_SPAN)) if digits else 1
