"""Reading each sheet of an Excel or OpenDocument workbook."""

import datetime as dt
import re
import zipfile
from collections import Counter
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from harness.data.loaders.grids import Grid, tables_in
from harness.data.loaders.limits import (
    MAX_SHEET_CELLS,
    MAX_WORKBOOK_BYTES,
    Unreadable,
    check_columns,
    check_size,
)
from harness.data.loaders.sources import Source, split_name
from harness.data.loaders.tables import Row, Spool, Table
from harness.data.loaders.wording import counted

_DEFAULT_NAME = re.compile(r"(sheet|tabelle|feuil|hoja|foglio|лист|工作表) ?\d*", re.IGNORECASE)
_CELL_WITH_VALUE = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_READ_AS_EMPTY = {
    "with an error such as #DIV/0!": re.compile(rb' t="e"'),
    "with a formula that was never calculated": re.compile(
        rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
    ),
}
_SHOWN_OTHERWISE = {
    "cells that the workbook shows as percentages hold fractions: 5% is 0.05": re.compile(
        rb'<cellXfs.*<xf [^>]*numFmtId="(9|10)".*</cellXfs>|formatCode="0\.?0*%', re.DOTALL
    ),
    "numbers that the workbook only shows with leading zeros are loaded without them": re.compile(
        rb'formatCode="0{3,}"'
    ),
}


def read_workbook(source: Source, spool: Spool) -> list[Table]:
    notes = _inspect(source.path)
    try:
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [
                (sheet, rows)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and (rows := _rows(book.get_sheet_by_name(sheet.name)))
            ]
    except CalamineError as error:
        raise Unreadable(
            f"it is damaged, protected by a password or not a workbook ({error}); save it again as .xlsx"
        ) from error
    stem = split_name(source.name)[0]
    tables = []
    for number, (sheet, rows) in enumerate(sheets):
        name = sheet.name
        if len(sheets) == 1 or _DEFAULT_NAME.fullmatch(name):
            name = f"{stem}_{name}" if number else stem
        for table in tables_in(Grid(rows), name, f"{source.name}, sheet {sheet.name}", spool):
            table.notes += notes if sheet.visible == SheetVisibleEnum.Visible else [*notes, "a hidden sheet"]
            tables.append(table)
    return tables


def _inspect(path: Path) -> list[str]:
    """Refuse what would not fit in memory, and count the cells that calamine silently reads as empty."""
    check_size(path.stat().st_size, MAX_WORKBOOK_BYTES)
    if not zipfile.is_zipfile(path):
        return []
    lost: Counter[str] = Counter()
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), MAX_WORKBOOK_BYTES)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                xml = archive.read(name)
                _check_area(xml)
                lost.update({why: len(pattern.findall(xml)) for why, pattern in _READ_AS_EMPTY.items()})
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    notes = [f"the workbook has {counted(n, 'cell')} {why}, read as NULL" for why, n in lost.items() if n]
    return notes + [note for note, pattern in _SHOWN_OTHERWISE.items() if pattern.search(styles)]


def _check_area(xml: bytes) -> None:
    """Calamine allocates the whole rectangle up to the farthest value, however empty."""
    last_row, letters = 0, set()
    for cell in _CELL_WITH_VALUE.finditer(xml):
        letters.add(cell[1])
        last_row = int(cell[2])
    farthest = max(letters, key=lambda name: (len(name), name), default=b"")
    width = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(farthest)))
    check_columns(width)
    if width * last_row > MAX_SHEET_CELLS:
        raise Unreadable(f"a sheet spans more than {MAX_SHEET_CELLS:,} cells; save it as CSV")


def _rows(sheet: CalamineSheet) -> list[Row]:
    """The cells as text. A cell merged downwards labels every row that it covers."""
    rows = [[_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(row):
                row[left] = rows[top][left]
    return rows


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**63 else repr(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
