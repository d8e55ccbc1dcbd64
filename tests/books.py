"""Small workbooks in each format, from one description of a sheet."""

import datetime as dt
import io
import struct
import zipfile
from dataclasses import dataclass
from xml.sax.saxutils import escape

import openpyxl
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@dataclass
class Shown:
    """A number, its format, and what that format shows."""

    value: float
    code: str
    text: str = ""


class Raised(str):
    pass


class Struck(str):
    pass


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def cells_of(rows):
    """Rows are a list, or a mapping from (row, column) for cells that lie far apart."""
    if isinstance(rows, dict):
        return sorted(rows.items())
    return [((r, c), value) for r, row in enumerate(rows) for c, value in enumerate(row) if value is not None]


def xlsx(rows, merged=(), hidden=()):
    book = openpyxl.Workbook()
    sheet = book.active
    for (row, column), value in cells_of(rows):
        cell = sheet.cell(row + 1, column + 1)
        if isinstance(value, Shown):
            cell.value, cell.number_format = value.value, value.code
        elif isinstance(value, tuple):
            fonts = {Raised: InlineFont(vertAlign="superscript"), Struck: InlineFont(strike=True)}
            cell.value = CellRichText(*(TextBlock(fonts.get(type(r), InlineFont()), str(r)) for r in value))
        else:
            cell.value = value
    for top, left, bottom, right in merged:
        sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    for row in hidden:
        sheet.row_dimensions[row + 1].hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def _links(**parts):
    links = (f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{to}"/>' for kind, to in parts.items())
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(links)}</Relationships>'


def raw_xlsx(sheet, strings="", book=""):
    """With the sheet's markup as given, under a name that no program would choose."""
    listing = f'<sheets><sheet name="Sheet1" sheetId="1" xmlns:r="{LINKS}" r:id="worksheet"/></sheets>'
    return zipped(
        {
            "_rels/.rels": _links(officeDocument="xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns="{MAIN}">{listing}{book}</workbook>',
            "xl/_rels/workbook.xml.rels": _links(worksheet="/any/where.dat", sharedStrings="strings.xml"),
            "xl/strings.xml": f'<sst xmlns="{MAIN}">{strings}</sst>',
            "any/where.dat": sheet,
        }
    )


def worksheet(rows, after=""):
    return f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>{after}</worksheet>'


def xls(rows, merged=(), hidden=()):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for (row, column), value in cells_of(rows):
        if isinstance(value, Shown):
            sheet.write(row, column, value.value, xlwt.easyxf(num_format_str=value.code))
        elif isinstance(value, tuple):
            fonts = {Raised: xlwt.easyfont("escapement superscript"), Struck: xlwt.easyfont("struck_out on")}
            sheet.write_rich_text(row, column, [(str(r), fonts.get(type(r), xlwt.Font())) for r in value])
        else:
            sheet.write(row, column, value)
    sheet.merged_ranges.extend((top, bottom, left, right) for top, left, bottom, right in merged)
    for row in hidden:
        sheet.row(row).hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def _record(kind, data=b""):
    head = b""
    for number in (kind, len(data)):
        while number > 127:
            head, number = head + bytes([number & 127 | 128]), number >> 7
        head += bytes([number])
    return head + data


def _wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb(rows, merged=(), hidden=()):
    codes, strings, body, last = ["General"], {}, [], None
    for (row, column), value in cells_of(rows):
        if row != last:
            body.append(_record(0, struct.pack("<IIHBBBI", row, 0, 300, 0, 16 * (row in hidden), 0, 0)))
        last = row
        if isinstance(value, Shown):
            codes.append(value.code)
            body.append(_record(5, struct.pack("<IId", column, len(codes) - 1, value.value)))
        elif isinstance(value, bool):
            body.append(_record(4, struct.pack("<II?", column, 0, value)))
        elif isinstance(value, int):
            body.append(_record(2, struct.pack("<IIi", column, 0, value << 2 | 2)))
        elif isinstance(value, float):
            body.append(_record(5, struct.pack("<IId", column, 0, value)))
        else:
            body.append(_record(7, struct.pack("<III", column, 0, strings.setdefault(value, len(strings)))))
    items = []
    for value in strings:
        runs = value if isinstance(value, tuple) else ()
        starts = (
            struct.pack("<HH", len("".join(runs[:i])), {Raised: 1, Struck: 2}.get(type(run), 0))
            for i, run in enumerate(runs)
        )
        rich = struct.pack("<I", len(runs)) + b"".join(starts) if runs else b""
        items.append(_record(19, bytes([bool(runs)]) + _wide("".join(value)) + rich))
    styles = [
        _record(615, struct.pack("<I", len(codes))),
        *(_record(44, struct.pack("<H", 164 + n) + _wide(code)) for n, code in enumerate(codes)),
        *(_record(43, struct.pack("<4H", 220, *font)) for font in ((0, 400, 0), (0, 400, 1), (8, 400, 0))),
        _record(617, struct.pack("<I", len(codes))),
        *(_record(47, struct.pack("<3H10x", 0, 164 + n, 0)) for n in range(len(codes))),
    ]
    merges = [
        _record(176, struct.pack("<4I", top, bottom, left, right)) for top, left, bottom, right in merged
    ]
    listing = _record(156, struct.pack("<II", 0, 1) + _wide("worksheet") + _wide("Sheet1"))
    return zipped(
        {
            "_rels/.rels": _links(officeDocument="xl/workbook.bin"),
            "xl/workbook.bin": listing + _record(144) + _record(157, bytes(26)) + _record(132),
            "xl/_rels/workbook.bin.rels": _links(
                worksheet="worksheets/sheet1.bin", sharedStrings="sharedStrings.bin", styles="styles.bin"
            ),
            "xl/sharedStrings.bin": b"".join([_record(159, struct.pack("<II", *[len(items)] * 2)), *items]),
            "xl/styles.bin": b"".join(styles),
            "xl/worksheets/sheet1.bin": b"".join(
                [_record(148, bytes(16)), _record(145), *body, _record(146), *merges]
            ),
        }
    )


def raw_ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties style:text-{setting}/></style:style>'
        for name, setting in (("Raised", 'position="super 58%"'), ("Struck", 'line-through-style="solid"'))
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f'<office:body><office:spreadsheet><table:table table:name="Sheet1">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def _ods_cell(value, attributes):
    if isinstance(value, tuple):
        text = "".join(f'<text:span text:style-name="{type(r).__name__}">{r}</text:span>' for r in value)
    else:
        text = value.text if isinstance(value, Shown) else escape(str(value))
    kind, stored = "string", ""
    if isinstance(value, bool):
        kind, stored = "boolean", f'office:boolean-value="{str(value).lower()}"'
    elif isinstance(value, int | float):
        kind, stored = "float", f'office:value="{value}"'
    elif isinstance(value, Shown) and "y" in value.code:
        day = dt.datetime(1899, 12, 30) + dt.timedelta(value.value)
        kind, stored = "date", f'office:date-value="{day.isoformat()}"'
    elif isinstance(value, Shown) and "h" in value.code:
        hours, minutes = divmod(round(abs(value.value) * 1440), 60)
        kind, stored = "time", f'office:time-value="{"-" * (value.value < 0)}PT{hours}H{minutes}M00S"'
    elif isinstance(value, Shown):
        kind, stored = "percentage" if "%" in value.code else "float", f'office:value="{value.value}"'
    opening = f'<table:table-cell office:value-type="{kind}" {stored} {attributes}>'
    return f"{opening}<text:p>{text}</text:p></table:table-cell>"


def ods(rows, merged=(), hidden=()):
    spans = {
        (top, left): f'table:number-rows-spanned="{bottom - top + 1}" '
        f'table:number-columns-spanned="{right - left + 1}"'
        for top, left, bottom, right in merged
    }
    by_row = {}
    for (row, column), value in cells_of(rows):
        by_row.setdefault(row, {})[column] = value
    xml, next_row = "", 0
    for row, cells in by_row.items():
        if row > next_row:
            xml += f'<table:table-row table:number-rows-repeated="{row - next_row}"/>'
        xml += '<table:table-row table:visibility="collapse">' if row in hidden else "<table:table-row>"
        next_row, next_column = row + 1, 0
        for column, value in cells.items():
            if column > next_column:
                xml += f'<table:table-cell table:number-columns-repeated="{column - next_column}"/>'
            xml += _ods_cell(value, spans.get((row, column), ""))
            next_column = column + 1
        xml += f'<table:table-cell table:number-columns-repeated="{16384 - next_column}"/></table:table-row>'
    padding = '<table:table-cell table:number-columns-repeated="16384"/>'
    return raw_ods(f'{xml}<table:table-row table:number-rows-repeated="999999">{padding}</table:table-row>')


WRITERS = {"xlsx": xlsx, "xls": xls, "xlsb": xlsb, "ods": ods}
