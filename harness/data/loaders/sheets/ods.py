"""OpenDocument spreadsheets, in which one element may stand for many equal rows or cells."""

import re
from collections.abc import Iterator
from itertools import product

from harness.data.loaders.sheets.formats import Format
from harness.data.loaders.sheets.package import Element, Package, local
from harness.data.loaders.sheets.rich import Font, read_runs
from harness.data.loaders.sheets.sheet import CELL_BYTES, Room, Sheet, Span, Style

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_CALC_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_SPAN_OF_TIME = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_MAX_SPACES = 80


def read_ods(package: Package, room: Room) -> Iterator[Sheet]:
    fonts: dict[str | None, Font] = {}
    hidden: set[str | None] = set()
    table, sheet, row = None, None, 0
    for element in package.elements("content.xml", "document-content", "style", "table-row"):
        if local(element) == "style":
            name = element.get(f"{_STYLE}name", "")
            fonts[name] = _font(element)
            if any(child.get(f"{_TABLE}display") == "false" for child in element):
                hidden.add(name)
            continue
        owners = list(element.iterancestors("{*}table"))
        if len(owners) != 1:  # a table in a drawing
            continue
        if sheet is None or owners[0] is not table:
            if sheet:
                yield sheet
            table, row = owners[0], 0
            sheet = Sheet(table.get(f"{_TABLE}name", ""), room, table.get(f"{_TABLE}style-name") in hidden)
        rows = range(row, row + _count(element, "number-rows-repeated"))
        _read_row(element, rows, sheet, fonts)
        row = rows.stop
    if sheet:
        yield sheet


def _read_row(element: Element, rows: range, sheet: Sheet, fonts: dict[str | None, Font]) -> None:
    if element.get(f"{_TABLE}visibility", "visible") != "visible":
        sheet.hidden_rows.append(rows)
    column = 0
    for cell in element:
        columns = range(column, column + _count(cell, "number-columns-repeated"))
        column = columns.stop
        has_value = len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula")
        if has_value and local(cell) == "table-cell":
            _read_cell(cell, rows, columns, sheet, fonts)


def _read_cell(
    cell: Element, rows: range, columns: range, sheet: Sheet, fonts: dict[str | None, Font]
) -> None:
    shown = "\n".join(read_runs(_runs(paragraph, Font(), fonts)) for paragraph in cell.iterchildren("{*}p"))
    value, number_format = _value(cell, shown)
    formula = None if cell.get(f"{_OFFICE}value-type") or shown else cell.get(f"{_TABLE}formula")
    if value == "" and not formula:
        return
    style = Style(number_format, fonts.get(cell.get(f"{_TABLE}style-name"), Font()).struck)
    sheet.room.take(CELL_BYTES * (len(rows) * len(columns) - 1))
    height, width = _count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned")
    for row, column in product(rows, columns):
        if cell.get(_CALC_TYPE) == "error":
            sheet.put_error(row, column)
        elif formula:
            sheet.put_formula(row, column, formula, style)
        elif isinstance(value, str):
            sheet.kinds[number_format.kind].add(column)
            sheet.put(row, column, value, style)
        else:
            sheet.put_number(row, column, value, style)
        if height * width > 1:
            sheet.merge(Span(row, column, row + height - 1, column + width - 1))


def _value(cell: Element, shown: str) -> tuple[str | float, Format]:
    """The cell's value. What the sheet shows for a number tells its format."""
    match kind := cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency" | "percentage" if (stored := cell.get(f"{_OFFICE}value")) is not None:
            if kind == "percentage":
                return float(stored), Format("percent")
            if kind == "currency" or re.search(r"[.,]00?(?!\d)", shown):
                return float(stored), Format("decimal")
            is_code = re.fullmatch(r"0[\d -]+", shown) and re.sub(r"\D", "", shown).lstrip("0") == stored
            return shown if is_code else float(stored), Format()
        case "date":
            day = cell.get(f"{_OFFICE}date-value", shown)
            return day.replace("T", " ").removesuffix(" 00:00:00"), Format("date")
        case "time" if span := _SPAN_OF_TIME.fullmatch(cell.get(f"{_OFFICE}time-value", "")):
            parts = zip(span.groups("0")[1:], (1, 24, 1440, 86_400), strict=True)
            days = sum(float(part) / per_day for part, per_day in parts)
            return -days if span[1] else days, Format("clock")
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value", shown).upper(), Format()
    return cell.get(f"{_OFFICE}string-value") or shown, Format()


def _runs(element: Element, font: Font, fonts: dict[str | None, Font]) -> Iterator[tuple[str, Font]]:
    yield element.text or "", font
    for child in element:
        if space := _SPACES.get(local(child)):
            yield space * min(_MAX_SPACES, int(child.get(f"{_TEXT}c", 1))), font
        elif local(child) != "annotation":
            yield from _runs(child, fonts.get(child.get(f"{_TEXT}style-name"), font), fonts)
        yield child.tail or "", font


def _font(style: Element) -> Font:
    text = style.find("{*}text-properties")
    if text is None:
        return Font()
    raised = re.match(r"super|[1-9]", text.get(f"{_STYLE}text-position", ""))
    return Font(bool(raised), text.get(f"{_STYLE}text-line-through-style", "none") != "none")


def _count(element: Element, name: str) -> int:
    return max(1, int(element.get(_TABLE + name, 1)))
