"""PDF: the text layer where there is one, and a picture of the page where there is none."""

import re
import threading
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.layout import to_lines
from prose.reading.margins import Sheet
from prose.reading.options import Options
from prose.reading.pages import Transcript, add_sheets
from prose.reading.pdf_page import Page, PageReader
from prose.reading.pictures import Scanner
from prose.reading.ruled import find_ruled

MAX_PAGES = 5000
SCAN_PIXELS = 2000
STAMP_CHARACTERS = 100
"""A scan may carry this much real text, such as a page number or a stamp."""
OUTLINED_PATHS = 200
UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")

# PDFium is not thread-safe, even across documents.
_pdfium = threading.Lock()


def read_pdf(path: Path, draft: Draft, options: Options) -> None:
    with _pdfium:
        pdf = _open(path)
        count = len(pdf)
    try:
        if count > MAX_PAGES:
            raise ProseError(f"it has more than {MAX_PAGES:,} pages; split it")
        scanner = Scanner(options)
        sheets = [sheet for index in range(count) if (sheet := _sheet(pdf, index, scanner, draft))]
    finally:
        with _pdfium:
            pdf.close()
    add_sheets(sheets, draft)
    draft.setback(*scanner.problems())


def _open(path: Path) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ProseError("it is encrypted; save a copy without the password") from None
        raise ProseError("it is damaged or not a PDF; export it again") from None


def _sheet(pdf: pdfium.PdfDocument, index: int, scanner: Scanner, draft: Draft) -> Sheet | Transcript | None:
    place = f"page {index + 1}"
    try:
        with _pdfium, closing(pdf[index]) as source:
            page = PageReader(source).read()
    except pdfium.PdfiumError:
        draft.problem(f"Page {index + 1} is damaged and was not read; export the file again.")
        return None
    if _is_scan(page) and (scanned := scanner.page(lambda: _render(pdf, index), index + 1)):
        return scanned
    tables, words = find_ruled(page.across, page.down, page.words, place)
    return Sheet(page.top, page.bottom, to_lines(words, place), tables)


def _is_scan(page: Page) -> bool:
    """Or as good as one: its letters are outlines, or its fonts do not say which letters they draw."""
    text = "".join(word.text for word in page.words)
    if not text:
        return page.pictured > 0.05 or page.paths > OUTLINED_PATHS
    return (len(text) < STAMP_CHARACTERS and page.pictured > 0.5) or len(UNMAPPED.findall(text)) > len(
        text
    ) / 3


def _render(pdf: pdfium.PdfDocument, index: int) -> Image:
    with (
        _pdfium,
        closing(pdf[index]) as page,
        closing(page.render(SCAN_PIXELS / max(page.get_size()))) as bitmap,
    ):
        picture: Image = bitmap.to_pil().copy()
    return picture
