"""Excel's XML workbooks: .xlsx and .xlsm."""

import re
from collections.abc import Iterator
from functools import lru_cache

from harness.data.loaders.sheets.formats import EPOCH_1900, EPOCH_1904, Format
from harness.data.loaders.sheets.package import Element, Package, local
from harness.data.loaders.sheets.rich import Font, read_runs
from harness.data.loaders.sheets.sheet import PLAIN, Room, Sheet, Span, Style

_TRUE = ("1", "true")
_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_DIGITS = "0123456789"


def read_xlsx(package: Package, book: str, room: Room) -> Iterator[Sheet]:
    links = package.links(book)
    parts = {kind: path for kind, path in links.values() if path in package}
    styles = _styles(package, parts["styles"]) if "styles" in parts else {}
    shared = parts.get("sharedStrings")
    strings = [_text(item) for item in package.elements(shared, "sst", "si")] if shared else []
    epoch, listed = EPOCH_1900, []
    for element in package.elements(book, "workbook", "workbookPr", "sheet"):
        if local(element) == "sheet":
            listed.append({str(key).rpartition("}")[2]: value for key, value in element.items()})
        elif element.get("date1904") in _TRUE:
            epoch = EPOCH_1904
    for entry in listed:
        kind, path = links.get(entry.get("id", ""), ("", ""))
        if kind == "worksheet":
            sheet = Sheet(_unescape(entry["name"]), room, entry.get("state", "visible") != "visible", epoch)
            _Cells(sheet, strings, styles).read(package, path)
            yield sheet


class _Cells:
    def __init__(self, sheet: Sheet, strings: list[str], styles: dict[str | None, Style]) -> None:
        self.sheet = sheet
        self.strings = strings
        self.styles = styles

    def read(self, package: Package, part: str) -> None:
        row = -1
        for element in package.elements(part, "worksheet", "row", "mergeCell"):
            if local(element) == "mergeCell":
                first, _, last = element.get("ref", "").partition(":")
                self.sheet.merge(Span(*place(first), *place(last or first)))
            elif local(element.getparent()) == "sheetData":  # a drawing's anchor has a row too
                row = int(element.get("r", row + 2)) - 1
                self._row(element, row)

    def _row(self, element: Element, row: int) -> None:
        if element.get("hidden") in _TRUE:
            self.sheet.hidden_rows.append(range(row, row + 1))
        column = -1
        for cell in element:
            reference = cell.get("r")
            column = column_number(reference.rstrip(_DIGITS)) if reference else column + 1
            if len(cell):
                self._cell(cell, row, column)

    def _cell(self, cell: Element, row: int, column: int) -> None:
        sheet, kind, style = self.sheet, cell.get("t", "n"), self.styles.get(cell.get("s", "0"), PLAIN)
        value, formula = "", None
        for child in cell:
            name = local(child)
            if name == "v":
                value = child.text or ""
            elif name == "is":
                value, kind = _text(child), "inlineStr"
            elif name == "f":
                formula = child
        if formula is not None and not value and kind != "str":
            sheet.put_formula(row, column, formula.text or "", style)
        elif not value.strip():
            return
        elif kind == "n":
            try:
                sheet.put_number(row, column, float(value), style)
            except ValueError:  # some programs leave out the type of a text
                sheet.put(row, column, value, style)
        elif kind == "s":
            sheet.put(row, column, self.strings[int(value)], style)
        elif kind == "e":
            sheet.put_error(row, column)
        elif kind == "b":
            sheet.put(row, column, "TRUE" if value in _TRUE else "FALSE", style)
        elif kind == "d":
            sheet.put(row, column, value.replace("T", " ").removesuffix(" 00:00:00").strip(), style)
        else:
            sheet.put(row, column, _unescape(value) if kind == "str" else value, style)


def place(reference: str) -> tuple[int, int]:
    """The row and the column of a cell such as B7."""
    letters = reference.rstrip(_DIGITS)
    return int(reference[len(letters) :]) - 1, column_number(letters)


@lru_cache(maxsize=2**14)
def column_number(letters: str) -> int:
    if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?", letters):
        raise ValueError("a cell has no valid address")
    return sum((int(letter, 36) - 9) * 26**power for power, letter in enumerate(letters.strip("$")[::-1])) - 1


def _styles(package: Package, part: str) -> dict[str | None, Style]:
    formats: dict[int, Format] = {}
    struck: list[bool] = []
    styles: dict[str | None, Style] = {}
    for element in package.elements(part, "styleSheet", "numFmt", "font", "xf"):
        number = int(element.get("numFmtId", 0))
        match local(element.getparent()):
            case "numFmts":
                formats[number] = Format.of(element.get("formatCode", ""))
            case "fonts":
                struck.append(_font(element).struck)
            case "cellXfs":
                font = int(element.get("fontId", 0))
                shown = formats.get(number) or Format.built_in(number)
                styles[str(len(styles))] = Style(shown, font < len(struck) and struck[font])
    return styles


def _font(properties: Element | None) -> Font:
    given = {local(child): child.get("val", "1") for child in ([] if properties is None else properties)}
    return Font(given.get("vertAlign") == "superscript", given.get("strike") in _TRUE)


def _text(item: Element) -> str:
    """Without the phonetic guide that Japanese text carries."""
    if len(item) == 1 and local(only := item[0]) == "t":
        return _unescape(only.text or "")
    runs = (
        (child.text if name == "t" else child.findtext("{*}t"), _font(child.find("{*}rPr")))
        for child in item
        if (name := local(child)) in ("t", "r")
    )
    return read_runs((_unescape(text or ""), font) for text, font in runs)


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
