"""DOCX, read from its XML so that tracked insertions, content controls, text boxes and footnotes are kept."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers.expat import ExpatError, ParserCreate
from zipfile import BadZipFile, ZipFile, ZipInfo

from prose.errors import ProseError
from prose.reading.draft import CAPTION, Draft
from prose.reading.grid import check_size
from prose.reading.marks import raised, struck
from prose.reading.nesting import Block, Blocks, Box, Heading, Table, check_tags
from prose.reading.wrapping import SENTENCE_END

MAX_XML_MB = 100
MAX_CHARACTERS = 20_000_000
MAX_DEPTH = 500
MAX_STYLES = 10_000
CHUNK = 1 << 20
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
PARTS = ("styles", "document", "footnotes", "endnotes")
PART = re.compile(rf"word/({'|'.join(PARTS)})\d*\.xml")
HEADING_STYLE = re.compile(r"heading|title", re.IGNORECASE)
HEADING_CHARACTERS = 80
CONTAINERS = {"r", "p", "tc", "tr", "tbl", "footnote", "endnote", "style"}
UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPrChange", "rPrChange", "tcPrChange", "trPrChange"}
SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
ON = ("", "1", "true", "on")


def read_docx(path: Path, draft: Draft) -> None:
    with path.open("rb") as file:
        if file.read(len(OLE_SIGNATURE)) == OLE_SIGNATURE:
            raise ProseError("it is encrypted or an old .doc; save it as DOCX without a password")
    try:
        with ZipFile(path) as archive:
            reader = _Reader(draft)
            for part in _parts(archive):
                reader.parse(_chunks(archive, part))
    except (BadZipFile, ExpatError, zlib.error, EOFError, RuntimeError):
        raise ProseError("it is damaged or not a Word document; save it again as DOCX") from None


def _parts(archive: ZipFile) -> list[ZipInfo]:
    """The parts that hold text, styles first, once they are known to be within the limits."""
    members = {match[1]: info for info in archive.infolist() if (match := PART.fullmatch(info.filename))}
    if "document" not in members:
        raise BadZipFile
    if sum(info.file_size for info in members.values()) > MAX_XML_MB * 1_000_000:
        raise ProseError(f"its text unpacks to more than {MAX_XML_MB} MB; split it")
    tags = attributes = 0
    for chunk in (chunk for info in members.values() for chunk in _chunks(archive, info)):
        tags += chunk.count(b"<") - chunk.count(b"</")
        attributes += chunk.count(b"=")
        check_tags(max(tags, attributes))
    return [members[name] for name in PARTS if name in members]


def _chunks(archive: ZipFile, part: ZipInfo) -> Iterator[bytes]:
    with archive.open(part) as file:
        while chunk := file.read(CHUNK):
            yield chunk


@dataclass(slots=True)
class _Open:
    """A container whose end is still to come, with what has been read inside it."""

    tag: str
    id: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    rows: list[list[Box]] = field(default_factory=list)
    bold: bool = True

    def has(self, *names: str) -> bool:
        return any(self.properties.get(name) in ON for name in names)

    def count(self, name: str, default: int) -> int:
        """Word allows 63 columns."""
        value = self.properties.get(name, "")
        return int(value) if value.isdecimal() and len(value) <= 2 else default


class _Reader:
    """Folds each element into its parent as it ends, so that no tree is built. Prefixes are ignored."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._blocks = Blocks(draft)
        self._styles: dict[str, dict[str, str]] = {}
        self._path = [""]
        self._open = [_Open("")]
        self._unseen = self._characters = self._cells = 0

    def parse(self, chunks: Iterator[bytes]) -> None:
        parser = ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        parser.StartDoctypeDeclHandler = _refuse_entities
        for chunk in chunks:
            parser.Parse(chunk)
        parser.Parse(b"", True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag, parent, owner = name.rpartition(":")[2], self._path[-1], self._open[-1]
        self._path.append(tag)
        if len(self._path) > MAX_DEPTH:
            raise ProseError(f"its markup nests more than {MAX_DEPTH} deep; save it again as DOCX")
        if self._unseen:
            self._unseen += 1
        elif tag in CONTAINERS:
            self._open.append(_Open(tag, _attribute(attributes, "id", "styleId") if attributes else ""))
        elif parent == f"{owner.tag}Pr" or owner.tag == "style":
            owner.properties[tag] = _attribute(attributes, "val")
            self._unseen = tag in UNSEEN
        elif tag in UNSEEN:
            self._unseen = 1
        elif parent == "r" and tag in SIGNS:
            owner.texts.append(SIGNS[tag])

    def _text(self, text: str) -> None:
        if self._path[-1] == "t" and not self._unseen:
            self._characters += len(text)
            if self._characters > MAX_CHARACTERS:
                raise ProseError(f"it has more than {MAX_CHARACTERS:,} characters; split it")
            self._open[-1].texts.append(text)

    def _end(self, name: str) -> None:
        tag = self._path.pop()
        if self._unseen:
            self._unseen -= 1
        elif tag in CONTAINERS:
            self._fold(self._open.pop(), self._open[-1])
            while self._open[0].blocks:
                self._blocks.add(self._open[0].blocks.pop(0))

    def _fold(self, item: _Open, parent: _Open) -> None:
        """A text box's paragraphs follow the paragraph that holds it."""
        match item.tag:
            case "r":
                parent.blocks += item.blocks
                if text := self._run(item):
                    parent.texts.append(text)
                    parent.bold &= text.isspace() or item.has("b")
            case "p":
                text = "".join(item.texts).strip()
                is_heading = text and self._is_heading(item, text)
                parent.blocks += [Heading(text) if is_heading else text, *item.blocks]
                parent.bold &= item.bold
            case "tc" if item.properties.get("hMerge") in ("", "continue") and parent.boxes:
                parent.boxes[-1].across += 1
            case "tc":
                self._count_cell()
                continues = item.properties.get("vMerge") in ("", "continue")
                blocks = tuple(filter(None, item.blocks))
                parent.boxes.append(Box(blocks, item.count("gridSpan", 1), 1, item.bold, continues))
            case "tr" if item.boxes and "del" not in item.properties:
                for box in item.boxes:
                    box.is_header |= item.has("tblHeader")
                skipped = item.count("gridBefore", 0)
                parent.rows.append([Box(across=skipped), *item.boxes] if skipped else item.boxes)
            case "tbl" if item.rows:
                parent.blocks.append(Table(item.rows))
            case "footnote" | "endnote":
                self._draft.paragraph(Box(tuple(item.blocks)).text, f"{item.tag} {item.id}")
            case "style" if len(self._styles) < MAX_STYLES:
                self._styles[item.id] = item.properties

    def _count_cell(self) -> None:
        self._cells += 1
        check_size(self._cells)

    def _run(self, run: _Open) -> str:
        if style := self._styles.get(run.properties.get("rStyle", "\0")):
            run.properties = style | run.properties
        text = "" if run.has("vanish") else "".join(run.texts)
        lifted = re.fullmatch(r"0*([4-9]|[1-9]\d)", run.properties.get("position", ""))  # in half points
        if lifted or run.properties.get("vertAlign") == "superscript":
            text = raised(text)
        return struck(text) if run.has("strike", "dstrike") else text

    def _is_heading(self, paragraph: _Open, text: str) -> bool:
        """Many writers make a heading by setting a short line in bold."""
        properties = self._styles.get(paragraph.properties.get("pStyle", "\0"), {}) | paragraph.properties
        if HEADING_STYLE.match(properties.get("name", "")) or properties.get("outlineLvl", "9") != "9":
            return True
        short = paragraph.bold and len(text) <= HEADING_CHARACTERS
        return short and not (SENTENCE_END.search(text) or CAPTION.match(text))


def _attribute(attributes: dict[str, str], *names: str) -> str:
    return next((value for name, value in attributes.items() if name.rpartition(":")[2] in names), "")


def _refuse_entities(*declaration: object) -> None:
    """Word writes no document type, and one could expand to a hundred times its size."""
    raise ExpatError
