"""DOCX, read from its XML so that tracked insertions, content controls, text boxes and footnotes are kept."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from prose.errors import ProseError
from prose.reading.draft import CAPTION, Draft
from prose.reading.grid import Cell, Row, check_size, holds_prose
from prose.reading.wrapping import SENTENCE_END, join_lines, raised

MAX_XML_MB = 100
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
PART = re.compile(r"word/(document|styles|footnotes|endnotes)\d*\.xml")
HEADING_STYLE = re.compile(r"heading|title", re.IGNORECASE)
HEADING_CHARACTERS = 80
UNSEEN = {"del", "moveFrom", "Fallback", "pPr"}
SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_docx(path: Path, draft: Draft) -> None:
    parts = _parts(path)
    styles = parts["styles"].iter("style") if "styles" in parts else ()
    headings = {style.get("styleId", "") for style in styles if _is_heading_style(style)}
    for number, block in enumerate(_blocks(parts["document"]), start=1):
        place = f"paragraph {number}"
        if block.tag == "tbl":
            draft.table(_grid(block, place))
        elif _is_heading(block, text := _text(block), headings):
            draft.heading(text, place)
        else:
            draft.paragraph(text, place)
    for kind in ("footnote", "endnote"):
        for note in parts.get(f"{kind}s", ()):
            draft.paragraph(_joined(note), f"{kind} {note.get('id')}")


def _parts(path: Path) -> dict[str, Element]:
    with path.open("rb") as file:
        if file.read(len(OLE_SIGNATURE)) == OLE_SIGNATURE:
            raise ProseError("it is encrypted or an old .doc; save it as DOCX without a password")
    try:
        with ZipFile(path) as archive:
            members = {
                match[1]: info for info in archive.infolist() if (match := PART.fullmatch(info.filename))
            }
            if sum(info.file_size for info in members.values()) > MAX_XML_MB * 1_000_000:
                raise ProseError(f"its text unpacks to more than {MAX_XML_MB} MB; split it")
            if "document" not in members:
                raise BadZipFile
            return {
                name: _without_namespaces(fromstring(archive.read(info))) for name, info in members.items()
            }
    except (BadZipFile, ParseError, zlib.error, EOFError, RuntimeError):
        raise ProseError("it is damaged or not a Word document; save it again as DOCX") from None


def _without_namespaces(root: Element) -> Element:
    """Strict and transitional DOCX differ only in these."""
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    return root


def _value(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get("val", "")


def _find(root: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, in order, through any wrappers."""
    stack = list(reversed(root))
    while stack:
        element = stack.pop()
        if element.tag in tags:
            yield element
        elif element.tag not in UNSEEN:
            stack += reversed(element)


def _blocks(root: Element) -> Iterator[Element]:
    """Paragraphs and data tables. Text boxes and layout tables give their contents."""
    stack = list(_find(root, "p", "tbl"))[::-1]
    while stack:
        block = stack.pop()
        is_data = block.tag == "tbl" and _holds_data(block)
        if is_data or block.tag == "p":
            yield block
        if not is_data:
            stack += list(_find(block, "p", "tbl"))[::-1]


def _text(paragraph: Element) -> str:
    parts = []
    for run in _find(paragraph, "r"):
        text = "".join(item.text or "" if item.tag == "t" else SIGNS.get(item.tag, "") for item in run)
        parts.append(raised(text) if _value(run, "rPr/vertAlign") == "superscript" else text)
    return "".join(parts).strip()


def _joined(element: Element) -> str:
    return join_lines(line for paragraph in _find(element, "p") for line in _text(paragraph).split("\n"))


def _is_bold(element: Element) -> bool:
    runs = (run for run in _find(element, "r") if run.findtext("t", "").strip())
    return all(_value(run, "rPr/b") in ("", "1", "true") for run in runs)


def _has_outline_level(element: Element) -> bool:
    return _value(element, "pPr/outlineLvl") not in (None, "9")


def _is_heading_style(style: Element) -> bool:
    return bool(HEADING_STYLE.match(_value(style, "name") or "")) or _has_outline_level(style)


def _is_heading(paragraph: Element, text: str, styles: set[str]) -> bool:
    """Many writers make a heading by setting a short line in bold."""
    if _value(paragraph, "pPr/pStyle") in styles or _has_outline_level(paragraph):
        return True
    short = len(text) <= HEADING_CHARACTERS and not (SENTENCE_END.search(text) or CAPTION.match(text))
    return short and _is_bold(paragraph)


def _holds_data(table: Element) -> bool:
    if table.find(".//tbl") is not None:
        return False
    return not holds_prose(
        [[text for cell in _find(row, "tc") if (text := _joined(cell))] for row in _find(table, "tr")]
    )


def _grid(table: Element, place: str) -> list[Row]:
    grid: list[Row] = []
    size = 0
    for source in _find(table, "tr"):
        if source.find("trPr/del") is not None:
            continue
        repeats = source.find("trPr/tblHeader") is not None
        row = [Cell("", place) for _ in range(_count(source, "trPr/gridBefore", 0))]
        for element in _find(source, "tc"):
            cell = Cell(_joined(element), place, repeats or _is_bold(element))
            if _value(element, "tcPr/vMerge") in ("", "continue") and grid and len(grid[-1]) > len(row):
                cell = grid[-1][len(row)]
            row += [cell] * _count(element, "tcPr/gridSpan", 1)
        check_size(size := size + len(row))
        grid.append(row)
    return grid


def _count(element: Element, path: str, default: int) -> int:
    """Word allows 63 columns."""
    value = _value(element, path) or ""
    return int(value) if value.isdecimal() and len(value) <= 2 else default
