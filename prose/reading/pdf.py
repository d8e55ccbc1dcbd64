"""PDF: the text layer where there is one, and a picture of the page where there is none."""

import re
from pathlib import Path

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.layout import to_lines
from prose.reading.margins import Sheet
from prose.reading.options import Options
from prose.reading.pages import Transcript, add_sheets
from prose.reading.pdf_extras import Extras
from prose.reading.pdf_page import Page
from prose.reading.pdf_process import Pdf
from prose.reading.pictures import Scanner
from prose.reading.ruled import find_ruled

MAX_PAGES = 5000
MAX_WORDS = 3_000_000
SCAN_PIXELS = 2000
STAMP_CHARACTERS = 100
"""A scan may carry this much real text, such as a page number or a stamp."""
OUTLINED_PATHS = 200
UNMAPPED = re.compile("[\x00-\x1f\ue000-\uf8ff\ufffd]")


def read_pdf(path: Path, draft: Draft, options: Options) -> None:
    scanner = Scanner(options)
    sheets: list[Sheet | Transcript] = []
    words = 0
    with Pdf(path) as pdf:
        if (count := pdf.count()) > MAX_PAGES:
            raise ProseError(f"it has more than {MAX_PAGES:,} pages; split it")
        for index in range(count):
            if not (page := pdf.page(index)):
                draft.problem(f"Page {index + 1} is damaged and was not read; export the file again.")
                continue
            if (words := words + len(page.words)) > MAX_WORDS:
                raise ProseError(f"it has more than {MAX_WORDS:,} words; split it")
            sheets.append(_sheet(pdf, page, index, scanner))
        try:
            extras = pdf.extras()
        except ProseError:
            extras = Extras(problems=["Any form fields, comments and attachments are too large to read."])
    add_sheets(sheets, draft)
    draft.setback(*scanner.problems())
    _add_extras(extras, draft)


def _add_extras(extras: Extras, draft: Draft) -> None:
    if extras.fields:
        draft.heading("Form", "form")
        draft.record(extras.fields, "form")
    if extras.comments:
        draft.heading("Comments", f"page {extras.comments[0][0]}")
    for number, text in extras.comments:
        draft.paragraph(text, f"page {number}")
    draft.document.attachments = extras.attachments
    draft.problem(*extras.problems)


def _sheet(pdf: Pdf, page: Page, index: int, scanner: Scanner) -> Sheet | Transcript:
    place = f"page {index + 1}"
    if _is_scan(page) and (scanned := scanner.page(lambda: pdf.picture(index, SCAN_PIXELS), index + 1)):
        return scanned
    tables, words = find_ruled(page.across, page.down, page.words, place)
    return Sheet(page.top, page.bottom, to_lines(words, place), tables)


def _is_scan(page: Page) -> bool:
    """Or as good as one: its letters are outlines, or its fonts do not say which letters they draw."""
    text = "".join(word.text for word in page.words)
    if not text:
        return page.pictured > 0.05 or page.paths > OUTLINED_PATHS
    is_stamped = len(text) < STAMP_CHARACTERS and page.pictured > 0.5
    return is_stamped or len(UNMAPPED.findall(text)) > len(text) / 3
