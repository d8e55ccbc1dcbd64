"""What a PDF holds beside its pages' text: filled form fields, comments and attached files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from pypdf import PdfReader

MAX_ATTACHED_MB = 50


@dataclass
class Extras:
    fields: dict[str, str] = field(default_factory=dict)
    comments: list[tuple[int, str]] = field(default_factory=list)
    """Each with its page's number."""
    attachments: dict[str, bytes] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_extras(path: str) -> Extras:
    extras = Extras()
    try:
        reader = PdfReader(path)
        _read_form(reader, extras)
        files = [(file.alternative_name or file.name, file.content) for file in reader.attachment_list]
        for name, content in [*files, *_read_annotations(reader, extras)]:
            _attach(PurePosixPath(name.replace("\\", "/")).name, content, extras)
    except Exception as error:  # on a damaged file, pypdf raises KeyError, TypeError and others
        extras.problems.append(
            f"Any form fields, comments and attachments could not be read ({type(error).__name__})."
        )
    return extras


def _read_form(reader: PdfReader, extras: Extras) -> None:
    for name, found in (reader.get_fields() or {}).items():
        if found.field_type != "/Sig" and found.value:
            values = found.value if isinstance(found.value, list) else [found.value]
            text = ", ".join(map(str, values))
            extras.fields[name] = text.removeprefix("/") if found.field_type == "/Btn" else text
    if set(extras.fields.values()) == {"Off"}:  # a blank form
        extras.fields.clear()
    if not extras.fields and reader.xfa:
        extras.problems.append("Its form is of the XFA kind, which is not read; print it to a new PDF.")


def _read_annotations(reader: PdfReader, extras: Extras) -> Iterator[tuple[str, bytes]]:
    """Keeps the comments, and yields the files that are pinned to pages."""
    for number, page in enumerate(reader.pages, 1):
        for mark in (each.get_object() for each in page.annotations or []):
            if not isinstance(mark, dict) or mark.get("/Subtype") in ("/Widget", "/Link", "/Popup"):
                continue
            if "/FS" in mark and "/EF" in (file := mark["/FS"]):
                yield str(file["/UF" if "/UF" in file else "/F"]), file["/EF"]["/F"].get_data()
            elif "/Contents" in mark and (text := str(mark["/Contents"]).strip()):
                author = f" by {mark['/T']}" if mark.get("/T") else ""
                extras.comments.append((number, f"Comment{author}: {text}"))


def _attach(name: str, content: bytes, extras: Extras) -> None:
    if sum(map(len, [content, *extras.attachments.values()])) > MAX_ATTACHED_MB * 1_000_000:
        extras.problems.append(
            f"Its attachment {name} is past the limit of {MAX_ATTACHED_MB} MB; save it apart."
        )
        return
    while extras.attachments.setdefault(name, content) != content:
        name = f"other {name}"
