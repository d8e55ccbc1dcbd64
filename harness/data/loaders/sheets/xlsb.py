"""Excel's binary workbooks, whose parts are sequences of the records that [MS-XLSB] describes."""

from collections.abc import Iterator
from enum import IntEnum
from io import BufferedReader
from struct import iter_unpack, pack, unpack, unpack_from
from typing import IO

from harness.data.loaders.sheets.formats import EPOCH_1900, EPOCH_1904, Format
from harness.data.loaders.sheets.package import MAX_ELEMENT_BYTES, Package
from harness.data.loaders.sheets.rich import Font, read_offsets
from harness.data.loaders.sheets.sheet import PLAIN, Room, Sheet, Span, Style


class Record(IntEnum):
    ROW = 0
    SHORT_NUMBER = 2
    ERROR = 3
    BOOLEAN = 4
    NUMBER = 5
    TEXT = 6
    SHARED_TEXT = 7
    FORMULA_TEXT = 8
    FORMULA_NUMBER = 9
    FORMULA_BOOLEAN = 10
    FORMULA_ERROR = 11
    STRING = 19
    FONT = 43
    FORMAT = 44
    STYLE = 47
    RICH_TEXT = 62
    BOOK = 153
    SHEET = 156
    MERGE = 176
    CELL_STYLES = 617


def read_xlsb(package: Package, book: str, room: Room) -> Iterator[Sheet]:
    links = package.links(book)
    parts = {kind: path for kind, path in links.values() if path in package}
    styles, fonts = _styles(_records(package, parts.get("styles")))
    shared = _records(package, parts.get("sharedStrings"))
    strings = [_rich(data, fonts) for record, data in shared if record == Record.STRING]
    epoch = EPOCH_1900
    for record, data in _records(package, book):
        if record == Record.BOOK and data[0] & 1:
            epoch = EPOCH_1904
        elif record == Record.SHEET:
            link, end = _string(data, 8)
            kind, path = links.get(link, ("", ""))
            if kind == "worksheet":
                sheet = Sheet(_string(data, end)[0], room, bool(data[0]), epoch)
                _read_cells(_records(package, path), sheet, strings, styles, fonts)
                yield sheet


def _read_cells(
    records: Iterator[tuple[int, bytes]],
    sheet: Sheet,
    strings: list[str],
    styles: dict[int, Style],
    fonts: list[Font],
) -> None:
    row = 0
    for record, data in records:
        if record == Record.ROW:
            (row,) = unpack_from("<I", data)
            if data[11] & 0x10:
                sheet.hidden_rows.append(range(row, row + 1))
        elif record == Record.MERGE:
            top, bottom, left, right = unpack_from("<4I", data)
            sheet.merge(Span(top, left, bottom, right))
        elif Record.SHORT_NUMBER <= record <= Record.FORMULA_ERROR or record == Record.RICH_TEXT:
            column, number = unpack_from("<2I", data)
            style = styles.get(number & 0xFFFFFF, PLAIN)
            match record:
                case Record.SHORT_NUMBER:
                    sheet.put_number(row, column, _short_number(*unpack_from("<i", data, 8)), style)
                case Record.NUMBER | Record.FORMULA_NUMBER:
                    sheet.put_number(row, column, unpack_from("<d", data, 8)[0], style)
                case Record.SHARED_TEXT:
                    sheet.put(row, column, strings[unpack_from("<I", data, 8)[0]], style)
                case Record.TEXT | Record.FORMULA_TEXT:
                    sheet.put(row, column, _string(data, 8)[0], style)
                case Record.RICH_TEXT:
                    sheet.put(row, column, _rich(data[8:], fonts), style)
                case Record.BOOLEAN | Record.FORMULA_BOOLEAN:
                    sheet.put(row, column, "TRUE" if data[8] else "FALSE", style)
                case _:
                    sheet.put_error(row, column)


def _styles(records: Iterator[tuple[int, bytes]]) -> tuple[dict[int, Style], list[Font]]:
    formats: dict[int, Format] = {}
    fonts: list[Font] = []
    styles: dict[int, Style] = {}
    for record, data in records:
        if record == Record.FORMAT:
            formats[unpack_from("<H", data)[0]] = Format.of(_string(data, 2)[0])
        elif record == Record.FONT:
            fonts.append(Font(raised=data[6] == 1, struck=bool(data[2] & 8)))
        elif record == Record.CELL_STYLES:  # those before it are the named styles
            styles.clear()
        elif record == Record.STYLE:
            number, font = unpack_from("<2H", data, 2)
            shown = formats.get(number) or Format.built_in(number)
            styles[len(styles)] = Style(shown, font < len(fonts) and fonts[font].struck)
    return styles, fonts


def _records(package: Package, part: str | None) -> Iterator[tuple[int, bytes]]:
    if part is None:
        return
    with BufferedReader(package.open(part)) as file:  # type: ignore[type-var]
        while file.peek(1):
            record, size = _varying(file), _varying(file)
            if size > MAX_ELEMENT_BYTES or len(data := file.read(size)) < size:
                raise ValueError("a record is cut short")
            yield record, data


def _varying(file: IO[bytes]) -> int:
    """A number of one to four bytes, each with seven of its bits."""
    number = 0
    for shift in (0, 7, 14, 21):
        (byte,) = file.read(1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _string(data: bytes, start: int) -> tuple[str, int]:
    """The text, and where it ends."""
    end = start + 4 + 2 * max(0, unpack_from("<i", data, start)[0])
    return data[start + 4 : end].decode("utf-16-le", "replace"), end


def _rich(data: bytes, fonts: list[Font]) -> str:
    text, end = _string(data, 1)
    if not data[0] & 1:
        return text
    (count,) = unpack_from("<I", data, end)
    return read_offsets(text, list(iter_unpack("<2H", data[end + 4 : end + 4 + 4 * count])), fonts)


def _short_number(bits: int) -> float:
    """Thirty bits of an integer or of a double, which may stand for hundredths."""
    value = float(bits >> 2) if bits & 2 else float(unpack("<d", pack("<ii", 0, bits & ~3))[0])
    return value / 100 if bits & 1 else value
