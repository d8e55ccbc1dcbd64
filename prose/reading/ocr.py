"""The words in a picture, by RapidOCR, whose models ship in its wheel and know Chinese and English."""

import re
import threading
from functools import cache
from statistics import median
from typing import TYPE_CHECKING, Any

from PIL.Image import Image

from prose.errors import ProseError
from prose.reading.layout import Word
from prose.reading.options import INSTALL_VIDEO

if TYPE_CHECKING:
    from rapidocr import RapidOCR

LOST_SPACE = re.compile(r"(?<=[a-z]{2}[.,;!?])(?=[A-Z][a-z])")

# The engine keeps each call's settings on itself, and one call uses every core.
_lock = threading.Lock()


@cache
def _engine() -> "RapidOCR":
    try:
        from rapidocr import RapidOCR
    except ImportError:
        raise ProseError(f"OCR is not installed; run {INSTALL_VIDEO}") from None
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})


def recognise(picture: Image) -> list[Word]:
    """Each Word is a run of text, such as a line or a cell."""
    with _lock:
        found: Any = _engine()(picture.convert("RGB"))
    if not getattr(found, "txts", None):
        return []
    boxes = [
        (text.strip(), box.tolist())
        for text, box in zip(found.txts, found.boxes, strict=True)
        if text.strip()
    ]
    usual = median(box[3][1] - box[0][1] for _, box in boxes) if boxes else 0
    return [_word(text, box, usual) for text, box in boxes]


def _word(text: str, corners: list[list[float]], usual_height: float) -> Word:
    """A box is padded, and its height varies with its letters, so only a much taller one is larger type."""
    (left, top), (right, _), _, (_, bottom) = corners
    height = bottom - top if bottom - top > 1.4 * usual_height else usual_height
    size, middle = max(1, 0.75 * height), sum(y for _, y in corners) / 4
    return Word(LOST_SPACE.sub(" ", text), left + size / 5, right - size / 5, middle + size / 3, size)
