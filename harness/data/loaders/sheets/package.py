"""The parts of a zipped workbook, streamed so that their markup is never held whole."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import IO, TypeAlias
from urllib.parse import unquote

from lxml import etree

from harness.data.loaders.limits import Unreadable
from harness.data.loaders.sheets.sheet import Room

Element: TypeAlias = etree._Element

BLOCK_BYTES = 2**16
MAX_ELEMENT_BYTES = 4 * 2**20


class Package:
    def __init__(self, archive: zipfile.ZipFile, room: Room) -> None:
        self.archive = archive
        self.room = room
        self.members = {member.filename.replace("\\", "/").lower(): member for member in archive.infolist()}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self.members

    def open(self, part: str) -> IO[bytes]:
        member = self.members[part.lower()]
        # zipfile unpacks the other methods without a bound, and no spreadsheet program writes them.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise ValueError("it is packed in an unusual way")
        self.room.take(member.file_size)
        return self.archive.open(member)

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that a part refers to, by the link's id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            link.get("Id", ""): (
                posixpath.basename(link.get("Type", "")),
                posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/"),
            )
            for link in (self.elements(listing, "Relationships", "Relationship") if listing in self else ())
        }

    def elements(self, part: str, root: str, *names: str) -> Iterator[Element]:
        """Each element of those names, in any namespace. It is dropped once the next ones are read."""
        parser = etree.XMLPullParser(
            ("start", "end"),
            tag=[f"{{*}}{name}" for name in (root, *names)],
            resolve_entities=False,
            remove_comments=True,
            remove_pis=True,
        )
        top, unfinished, held = None, None, 0
        with self.open(part) as file:
            while block := file.read(BLOCK_BYTES):
                parser.feed(block)
                for event, element in parser.read_events():
                    if top is None:
                        top = element.getroottree().getroot()
                    if event == "end" and element is not top:
                        yield element
                last = None if top is None else _prune(top, names)
                held = held + len(block) if top is None or (last is not None and last is unfinished) else 0
                unfinished = last
                if held > MAX_ELEMENT_BYTES:
                    raise Unreadable(
                        f"one row or text takes more than {MAX_ELEMENT_BYTES // 2**20} MB; save it as CSV"
                    )
        parser.close()


def local(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _prune(element: Element, names: tuple[str, ...]) -> Element | None:
    """Drop all that has been read, but for the wanted element that may be unfinished, which is returned."""
    while local(element) not in names:
        if not len(element):
            return None
        del element[:-1]
        element = element[0]
    return element
