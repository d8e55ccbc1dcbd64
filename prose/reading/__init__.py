"""Files in, Documents out. Each format's libraries load when its first file is read."""

from importlib.util import find_spec
from pathlib import Path

from prose.document import Document
from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.options import INSTALL_VIDEO, Options
from prose.reading.text import decode, read_text

__all__ = ["SUFFIXES", "Options", "decode", "download", "read"]

MARKDOWN = frozenset({".md", ".markdown"})
TEXT = frozenset({".txt", ".text", ".rst"})
HTML = frozenset({".html", ".htm", ".xhtml"})
IMAGES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".gif"})
VIDEO = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"})
AUDIO = frozenset({".mp3", ".wav", ".m4a", ".flac", ".ogg", ".opus", ".aac"})
SUFFIXES = MARKDOWN | TEXT | HTML | IMAGES | VIDEO | AUDIO | {".docx", ".pdf"}

MAX_TEXT_MB = 50
MAX_FILE_MB = 500
MAX_RECORDING_MB = 4000


def read(path: Path, name: str, options: Options | None = None) -> Document:
    """Read one file, called `name` in messages. Safe to call from several threads.

    Raises ProseError if it is encrypted, damaged, empty or over a limit. Lesser trouble is in `problems`.
    """
    draft = Draft(name)
    try:
        _check(path)
        _read(path, draft, options or Options())
    except ProseError as error:
        raise ProseError(f"Cannot read {name}: {error}.") from None
    except OSError as error:
        raise ProseError(f"Cannot read {name}: {error.strerror or error}.") from None
    if not (draft.document.passages or draft.document.problems or draft.document.attachments):
        raise ProseError(f"Cannot read {name}: it holds no text; check that it is the right file.")
    return draft.document


def download(options: Options) -> None:
    """Fetch and convert the speech model, so that reading needs no network afterwards."""
    from prose.reading.speech import prepare

    try:
        prepare(options)
    except (ProseError, OSError) as error:
        raise ProseError(f"Cannot prepare for speech: {error}.") from None


def _check(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ProseError("its format is unknown; save it as PDF, DOCX, HTML, Markdown or text")
    size = path.stat().st_size
    if size == 0:
        raise ProseError("it is empty; check that it was saved or copied in full")
    limit = MAX_FILE_MB
    if suffix in MARKDOWN | TEXT | HTML:
        limit = MAX_TEXT_MB
    elif suffix in VIDEO | AUDIO:
        limit = MAX_RECORDING_MB
    if size > limit * 1_000_000:
        raise ProseError(f"it is larger than the limit of {limit:,} MB; split it")


def _read(path: Path, draft: Draft, options: Options) -> None:
    suffix = path.suffix.lower()
    if suffix in MARKDOWN:
        from prose.reading.markdown import read_markdown

        read_markdown(path, draft)
    elif suffix in TEXT:
        read_text(path, draft)
    elif suffix in HTML:
        from prose.reading.web import read_html

        read_html(path, draft)
    elif suffix == ".docx":
        from prose.reading.word import read_docx

        read_docx(path, draft)
    elif suffix == ".pdf":
        from prose.reading.pdf import read_pdf

        read_pdf(path, draft, options)
    elif suffix in IMAGES:
        from prose.reading.pictures import read_image

        read_image(path, draft, options)
    elif find_spec("av") is None:
        draft.problem(f"Video and sound are not read without the video extra; run {INSTALL_VIDEO}.")
    else:
        from prose.reading.video import read_recording

        read_recording(path, draft, options)
