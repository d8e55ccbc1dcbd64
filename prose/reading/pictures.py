"""Images, scanned pages and slides: read by the model if it sees, and otherwise by OCR."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image, ImageOps, ImageSequence

from prose.errors import ProseError
from prose.reading.cards import blocks
from prose.reading.draft import Draft
from prose.reading.layout import Word, common_size, top_down
from prose.reading.margins import Sheet
from prose.reading.ocr import recognise
from prose.reading.options import Options
from prose.reading.pages import Transcript, add_sheets

MAX_SCANS = 300
MAX_PIXELS = 80_000_000
LONGEST_SIDE = 2000
BODY_POINTS = 11
FENCE = re.compile(r"^```\w*$", re.MULTILINE)


class Scanner:
    """Reads the pictures of one document, and remembers which could not be read, and why."""

    def __init__(self, options: Options) -> None:
        self._see = options.see
        self._scans = 0
        self._unread: dict[str, list[int]] = defaultdict(list)
        self._see_failed = ""

    def page(self, render: Callable[[], Image.Image], number: int) -> Sheet | Transcript | None:
        self._scans += 1
        try:
            if self._scans > MAX_SCANS:
                raise ProseError(f"only {MAX_SCANS} scanned pages of a file are read; split it")
            picture = render()
            if (text := self._seen(picture)) is not None:
                return Transcript(text, f"page {number}")
            return _sheet(recognise(picture), picture.height, f"page {number}")
        except ProseError as error:
            self._unread[str(error)].append(number)
            return None

    def slide(self, picture: Image.Image) -> str:
        """Lines from the top down, with a bar between the cells of a row and an empty line between cards."""
        if (text := self._seen(picture)) is not None:
            return text
        words = recognise(picture)
        return "\n\n".join(
            "\n".join(" | ".join(piece.text for piece in line.pieces()) for line in lines)
            for lines in blocks(picture, words)
        )

    def problems(self) -> Iterator[str]:
        if self._see_failed:
            yield f"The model could not read a picture ({self._see_failed}), so OCR took over."
        for reason, numbers in self._unread.items():
            pages = ", ".join(map(str, numbers[:10])) + (
                f" and {len(numbers) - 10} more" * (len(numbers) > 10)
            )
            yield f"Scanned {'pages' if len(numbers) > 1 else 'page'} {pages} could not be read: {reason}."

    def _seen(self, picture: Image.Image) -> str | None:
        if self._see is None:
            return None
        png = io.BytesIO()
        picture.save(png, "PNG")
        try:
            return FENCE.sub("", self._see(png.getvalue())).strip()
        except Exception as error:  # the caller's model, whose errors this package cannot name
            self._see, self._see_failed = None, type(error).__name__
            return None


def _sheet(words: list[Word], height: int, place: str) -> Sheet:
    """Scaled to one size of body text, so that a scan can be compared with the pages round it."""
    scale = BODY_POINTS / (common_size(words) or 1)
    scaled = (
        Word(
            word.text,
            word.left * scale,
            word.right * scale,
            word.baseline * scale,
            round(word.size * scale, 1),
        )
        for word in words
    )
    return Sheet(0, height * scale, top_down(scaled, place), [])


def read_image(path: Path, draft: Draft, options: Options) -> None:
    scanner = Scanner(options)
    sheets = [scanner.page(picture.copy, number) for number, picture in enumerate(_pictures(path), start=1)]
    add_sheets([sheet for sheet in sheets if sheet], draft)
    draft.setback(*scanner.problems())


def _pictures(path: Path) -> Iterator[Image.Image]:
    """Each page, upright, on white, and no larger than is useful."""
    too_large = ProseError(f"it has more than {MAX_PIXELS:,} pixels; scale it down")
    try:
        with Image.open(path) as image:
            for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
                if frame.width * frame.height > MAX_PIXELS:
                    raise too_large
                picture = ImageOps.exif_transpose(frame).convert("RGBA")
                picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
                yield Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, TypeError, ValueError):
        raise ProseError("it is damaged or not an image; export it again") from None
