"""What one PDF page draws, read through PDFium: words, rules and pictures."""

import math
import re
import sys
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from ctypes import addressof, c_double, c_float, c_int, create_string_buffer
from dataclasses import dataclass, field
from itertools import groupby, islice, pairwise

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from prose.reading.layout import Word
from prose.reading.ruled import Rule

MAX_OBJECTS = 50_000
THICKEST_RULE = 3.0
UNKNOWN = 0xFFFD
LINE_END_HYPHEN = "\x02"
TOKEN = re.compile(r"[^\s\x02]+\x02?")
BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|-medi$", re.IGNORECASE)
# Ligatures, and the Kangxi radicals that fonts give in place of the Chinese characters that they look like.
LOOK_ALIKES = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0xFB00, 0xFB07), *range(0x2F00, 0x2FD6))
}

Point = tuple[float, float]


@dataclass
class Page:
    top: float
    bottom: float
    words: list[Word] = field(default_factory=list)
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    pictured: float = 0.0
    """The share of the page that pictures cover."""
    paths: int = 0


class PageReader:
    """Turns the page so that most of its text reads left to right, whatever its /Rotate says."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self._text_page = page.get_textpage()
        self._text = self._text_page.raw
        count = self._text_page.count_chars()
        codes = (raw.FPDFText_GetUnicode(self._text, i) for i in range(count))
        self._characters = "".join(chr(code if 0 < code <= sys.maxunicode else UNKNOWN) for code in codes)
        self._tokens = [range(*match.span()) for match in TOKEN.finditer(self._characters)]
        sample = self._tokens[:: len(self._tokens) // 20 + 1]
        turns = Counter(round(self._style(token[0])[0]) % 4 for token in sample)
        self._turns = max(turns, key=turns.__getitem__, default=0)

    def read(self) -> Page:
        left, bottom, right, top = self._page.get_bbox()
        ends = (self._turn(left, bottom)[1], self._turn(right, top)[1])
        page = Page(min(ends), max(ends))
        drawn = self._page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE])
        for item in islice(drawn, MAX_OBJECTS):
            matrix = _matrix_on_page(item)
            if item.type == raw.FPDF_PAGEOBJ_IMAGE:
                area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
                page.pictured += area / max(1, (right - left) * (top - bottom))
            else:
                page.paths += 1
                self._add_rules(item, matrix, page)
        borders = sorted({rule.at for rule in page.down})
        page.words = [word for token in self._tokens for word in self._words(token, borders)]
        return page

    def _turn(self, x: float, y: float) -> Point:
        return ((x, -y), (y, x), (-x, y), (-y, -x))[self._turns]

    def _style(self, index: int) -> tuple[float, float]:
        """A character's direction in quarter turns, and its size on the page."""
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._text, index, matrix)
        size = abs(raw.FPDFText_GetFontSize(self._text, index)) * math.hypot(matrix.c, matrix.d)
        return math.atan2(matrix.b, matrix.a) / (math.pi / 2), size

    def _words(self, token: range, borders: list[float]) -> Iterator[Word]:
        """Texts that touch are taken apart if they are two cells, or a word and its footnote mark."""
        word = self._word(token)
        if word is None:
            return
        crosses = bisect(borders, word.left) != bisect(borders, word.right)
        if crosses or abs(self._style(token[-1])[1] - word.size) > 0.1 * word.size:
            runs = (list(run) for _, run in groupby(token, self._drawn_by))
            yield from filter(None, (self._word(range(run[0], run[-1] + 1)) for run in runs))
        else:
            yield word

    def _drawn_by(self, index: int) -> int:
        pointer = raw.FPDFText_GetTextObject(self._text, index)
        return addressof(pointer.contents) if pointer else 0

    def _word(self, token: range) -> Word | None:
        """None for slanted text, which is a watermark."""
        turns, size = self._style(token[0])
        if abs(turns - round(turns)) > 0.15 or size <= 0:
            return None
        box, x, y, font = raw.FS_RECTF(), c_double(), c_double(), create_string_buffer(128)
        edges = []
        for index in (token[0], token[-1]):
            raw.FPDFText_GetLooseCharBox(self._text, index, box)
            edges += [self._turn(box.left, box.top)[0], self._turn(box.right, box.bottom)[0]]
        raw.FPDFText_GetCharOrigin(self._text, token[0], x, y)
        raw.FPDFText_GetFontInfo(self._text, token[0], font, len(font), None)
        spaced = self._characters[token.start - 1] == " "
        text = _cleaned(self._characters[token.start : token.stop])
        baseline = self._turn(x.value, y.value)[1]
        bold = bool(BOLD.search(font.value))
        return Word(text, min(edges), max(edges), baseline, round(size, 1) or size, bold, spaced)

    def _add_rules(self, path: pdfium.PdfObject, matrix: pdfium.PdfMatrix, page: Page) -> None:
        """Stroked lines and thin filled boxes are rules. A wide filled box is only shading."""
        filled, stroked = c_int(), c_int()
        raw.FPDFPath_GetDrawMode(path.raw, filled, stroked)
        for outline in _outlines(path):
            points = [self._turn(*matrix.on_point(*point)) for point in outline]
            for shape in pairwise(points) if stroked.value else [points]:
                xs, ys = zip(*shape, strict=True)
                width, height = max(xs) - min(xs), max(ys) - min(ys)
                if height <= THICKEST_RULE < width:
                    page.across.append(Rule(min(ys) + height / 2, min(xs), max(xs)))
                elif width <= THICKEST_RULE < height:
                    page.down.append(Rule(min(xs) + width / 2, min(ys), max(ys)))


def _cleaned(text: str) -> str:
    if text.endswith(LINE_END_HYPHEN):
        text = text[:-1] + "-"
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(LOOK_ALIKES)


def _matrix_on_page(item: pdfium.PdfObject) -> pdfium.PdfMatrix:
    matrix = item.get_matrix()
    while (item := item.container) is not None:
        matrix = matrix.multiply(item.get_matrix())
    return matrix


def _outlines(path: pdfium.PdfObject) -> list[list[Point]]:
    """The path's runs of straight lines."""
    outlines: list[list[Point]] = []
    x, y = c_float(), c_float()
    for index in range(raw.FPDFPath_CountSegments(path.raw)):
        segment = raw.FPDFPath_GetPathSegment(path.raw, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
            outlines.append([])
        outlines[-1].append((x.value, y.value))
    return outlines
