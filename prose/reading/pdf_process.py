"""PDFium, in a process of its own: a small file can unpack to a page that takes gigabytes, or crash it."""

import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from prose.errors import ProseError
from prose.reading.pdf_extras import Extras, read_extras
from prose.reading.pdf_page import Page, PageReader

PAGE_MB = 350
"""What one page may add to the memory that the process holds."""
PAGE_SECONDS = 60
OVER_LIMIT = 3
DAMAGED = "it is damaged or not a PDF; export it again"


class Pdf:
    """An open file. Its pages are counted from 0."""

    def __init__(self, path: Path) -> None:
        self._failure = ""
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()", str(path)]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()

    def count(self) -> int:
        count: int = self._ask("count", 0)
        return count

    def page(self, index: int) -> Page | None:
        """None if it is damaged."""
        page: Page | None = self._ask("page", index)
        return page

    def extras(self) -> Extras:
        extras: Extras = self._ask("extras", 0)
        return extras

    def picture(self, index: int, pixels: int) -> Image:
        picture: Image = self._ask("picture", index, pixels)
        return picture

    def _ask(self, kind: str, index: int, pixels: int = 0) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(f"{kind} {index} {pixels}\n".encode())
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError, OSError):
            over = f"page {index + 1} takes more than {PAGE_MB} MB or {PAGE_SECONDS} seconds to read"
            cause = f"{over}; save a copy without it" if self._process.wait() == OVER_LIMIT else DAMAGED
            self._failure = self._failure or cause
            raise ProseError(self._failure) from None
        if isinstance(answer, ProseError):
            raise answer
        return answer


def serve() -> None:
    """Answer each line of standard input, until it closes."""
    budget = _Budget()
    threading.Thread(target=budget.watch, daemon=True).start()
    pdf = None
    for request in sys.stdin:
        kind, index, pixels = request.split()
        budget.renew()
        try:
            pdf = _open(sys.argv[1]) if pdf is None else pdf
            if kind == "extras":
                answer: object = read_extras(sys.argv[1])
            else:
                answer = len(pdf) if kind == "count" else _read(pdf, int(index), int(pixels))
        except ProseError as error:
            answer = error
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _open(path: str) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ProseError("it is encrypted; save a copy without the password") from None
        raise ProseError(DAMAGED) from None


def _read(pdf: pdfium.PdfDocument, index: int, pixels: int) -> object:
    with suppress(pdfium.PdfiumError), closing(pdf[index]) as page:
        if not pixels:
            return PageReader(page).read()
        with closing(page.render(pixels / max(page.get_size()))) as bitmap:
            return bitmap.to_pil().copy()
    return ProseError(DAMAGED) if pixels else None


class _Budget:
    """Ends the process from a second thread, since PDFium cannot be interrupted."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        # PDFium keeps the streams that it has read, so the file's own size is allowed on top.
        self._ceiling = 2 * PAGE_MB * 2**20 + 2 * Path(sys.argv[1]).stat().st_size
        self.renew()

    def renew(self) -> None:
        self._bytes = min(self._process.memory_info().rss + PAGE_MB * 2**20, self._ceiling)
        self._seconds = time.process_time() + PAGE_SECONDS

    def watch(self) -> None:
        while self._process.memory_info().rss < self._bytes and time.process_time() < self._seconds:
            time.sleep(0.02)
        os._exit(OVER_LIMIT)
