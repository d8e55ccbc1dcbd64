"""What one PDF page draws, read through PDFium: words, rules and pictures."""

import math
import re
import sys
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from ctypes import addressof, c_double, c_float, c_int, create_string_buffer
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from prose.reading.layout import COLUMN_GAP, Rule, Word
from prose.reading.wrapping import join_lines

MAX_OBJECTS = 50_000
THICKEST_RULE = 3.0
SIDE_MARGIN = 0.07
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


class _Glyph(NamedTuple):
    at: int
    left: float
    right: float
    baseline: float
    size: float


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
        words = (word for token in self._tokens for word in self._words(token, borders))
        sides = sorted((self._turn(left, bottom)[0], self._turn(right, top)[0]))
        page.words = _with_sideways_joined((word for word in words if word.size), *sides)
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
        """PDFium puts no space between cells of one character, nor before a footnote mark.

        Slanted text is a watermark.
        """
        turns, _ = self._style(token[0])
        if abs(turns - round(turns)) > 0.15:
            return
        if round(turns) % 4 != self._turns:
            yield self._word(token, [self._glyph(token[0]), self._glyph(token[-1])], sideways=True)
            return
        if self._characters[token.start : token.stop].isalpha():
            first, last = self._glyph(token[0]), self._glyph(token[-1])
            is_even = (first.baseline, first.size) == (last.baseline, last.size)
            is_narrow = 0 < last.right - first.left < 1.05 * first.size * len(token)
            if is_even and is_narrow and bisect(borders, first.left) == bisect(borders, last.right):
                yield self._word(token, [first, last])
                return
        glyphs = [self._glyph(index) for index in token]
        cuts = [i for i in range(1, len(token)) if self._parts(glyphs[i - 1], glyphs[i], borders)]
        for start, end in pairwise([0, *cuts, len(token)]):
            yield self._word(token[start:end], glyphs[start:end])

    def _parts(self, before: _Glyph, glyph: _Glyph, borders: list[float]) -> bool:
        """A text that only overflows its cell stays whole."""
        gap, size = glyph.left - before.right, max(before.size, glyph.size)
        if abs(glyph.size - before.size) > 0.1 * size or abs(glyph.baseline - before.baseline) > 0.15 * size:
            return True
        if gap > COLUMN_GAP * size or glyph.left < before.left - size:
            return True
        crosses = bisect(borders, before.left) != bisect(borders, glyph.right)
        return crosses and (gap > 0.25 * size or self._drawn_by(before.at) != self._drawn_by(glyph.at))

    def _drawn_by(self, index: int) -> int:
        pointer = raw.FPDFText_GetTextObject(self._text, index)
        return addressof(pointer.contents) if pointer else 0

    def _glyph(self, index: int) -> _Glyph:
        box, x, y = raw.FS_RECTF(), c_double(), c_double()
        raw.FPDFText_GetLooseCharBox(self._text, index, box)
        raw.FPDFText_GetCharOrigin(self._text, index, x, y)
        left, right = sorted((self._turn(box.left, box.top)[0], self._turn(box.right, box.bottom)[0]))
        return _Glyph(index, left, right, self._turn(x.value, y.value)[1], self._style(index)[1])

    def _word(self, token: range, glyphs: list[_Glyph], sideways: bool = False) -> Word:
        font = create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._text, token[0], font, len(font), None)
        first, last = glyphs[0], glyphs[-1]
        return Word(
            _cleaned(self._characters[token.start : token.stop]),
            min(first.left, last.left),
            max(first.right, last.right),
            max(first.baseline, last.baseline) if sideways else first.baseline,
            round(first.size, 1),
            bold=bool(BOLD.search(font.value)),
            spaced=self._characters[token.start - 1] == " ",
            sideways=sideways,
        )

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


def _with_sideways_joined(words: Iterable[Word], left: float, right: float) -> list[Word]:
    """A line that runs up or down the page is one word: a column's heading or, in a margin, the page's."""
    margin = SIDE_MARGIN * (right - left)
    kept: list[Word] = []
    for word in words:
        if word.sideways and not left + margin < word.left < right - margin:
            continue
        if word.sideways and kept and kept[-1].sideways and abs(kept[-1].left - word.left) < word.size / 2:
            kept[-1].text = join_lines([kept[-1].text, word.text])
            kept[-1].baseline = max(kept[-1].baseline, word.baseline)
        else:
            kept.append(word)
    return kept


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
