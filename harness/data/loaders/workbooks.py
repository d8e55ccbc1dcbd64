"""Reading each sheet of an Excel or OpenDocument workbook."""

import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from harness.data.loaders.grids import Grid, tables_in
from harness.data.loaders.limits import MAX_WORKBOOK_BYTES, Unreadable, check_size
from harness.data.loaders.sheets.flattening import flatten
from harness.data.loaders.sheets.ods import read_ods
from harness.data.loaders.sheets.package import Package
from harness.data.loaders.sheets.sheet import Room, Sheet
from harness.data.loaders.sheets.xls import read_xls
from harness.data.loaders.sheets.xlsb import read_xlsb
from harness.data.loaders.sheets.xlsx import read_xlsx
from harness.data.loaders.tables import Opened, Table
from harness.data.loaders.wording import shorten
from scouting.notes import Note

_DEFAULT_NAME = re.compile(r"(sheet|tabelle|feuil|hoja|foglio|лист|工作表) ?\d*", re.IGNORECASE)
_DAMAGE = (ValueError, LookupError, OverflowError, struct.error, zipfile.BadZipFile, etree.XMLSyntaxError)


def read_workbook(opened: Opened) -> list[Table]:
    try:
        sheets = list(_sheets(opened.source.path))
    except _DAMAGE as error:
        raise Unreadable(
            f"it is damaged, protected by a password or not a workbook ({shorten(str(error), 80)}); "
            "save it again as .xlsx"
        ) from error
    return tables_of_sheets(sheets, opened)


def tables_of_sheets(sheets: list[Sheet], opened: Opened) -> list[Table]:
    sheets, stem = [sheet for sheet in sheets if sheet.rows], opened.stem
    tables = []
    for number, sheet in enumerate(sheets):
        name = sheet.name
        if len(sheets) == 1 or _DEFAULT_NAME.fullmatch(name):
            name = f"{stem}_{name}" if number else stem
        rows, notes = flatten(sheet)
        grid = Grid([*rows.values()], numbers=[number + 1 for number in rows])
        for table in tables_in(
            grid, name, f"{opened.source.name}, sheet {sheet.name}", opened.spool, opened.options
        ):
            table.notes += [*notes, Note("remark", "a hidden sheet")] if sheet.hidden else notes
            tables.append(table)
    return tables


def _sheets(path: Path) -> Iterator[Sheet]:
    check_size(size := path.stat().st_size, MAX_WORKBOOK_BYTES)
    with path.open("rb") as file:
        is_zipped = file.read(2) == b"PK"
    if not is_zipped:
        yield from read_xls(path, Room(size))
        return
    with zipfile.ZipFile(path) as archive:
        package = Package(archive, Room(size))
        book = dict(package.links("").values()).get("officeDocument", "xl/workbook.xml")
        if "content.xml" in package:
            yield from read_ods(package, Room(size))
        else:
            yield from (read_xlsb if book.endswith(".bin") else read_xlsx)(package, book, Room(size))
