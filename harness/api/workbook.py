"""An answer as a workbook: the table, formatted, and a sheet that says how it was made."""

import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from harness.api.result import Result
from harness.api.spreadsheet import WRITTEN_HERE
from harness.solvers.brief import MOST_EARLIER
from runs.answer import Cell
from runs.errors import HarnessError
from scouting.names import column_name

EXACT_DIGITS = 15
MOST_ROWS, MOST_CHARS = 1_048_575, 32_767
MOST_WIDTH, MEASURED_ROWS = 60, 1000
UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
"""A workbook spells these as _xHHHH_: what XML cannot hold, and what would be read as such a spelling."""
MOMENT = re.compile(r"(19|[2-9]\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")
DAY, DAY_AND_TIME = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
BOLD, WRAPPED = Font(bold=True), Alignment(wrap_text=True, vertical="top")


def write_workbook(result: Result, path: Path) -> None:
    answer = result.readable
    rows: list[Sequence[Cell]] = [answer.columns, *answer.rows]
    texts = (cell for row in rows for cell in row if isinstance(cell, str))
    if len(answer.rows) > MOST_ROWS or any(len(_escaped(text)) > MOST_CHARS for text in texts):
        raise HarnessError(
            f"The answer has more rows or longer text than {path.name} can hold; save it as .csv."
        )
    book = Workbook(write_only=True)
    sheet, forms = book.create_sheet("answer"), []
    for number, name in enumerate(answer.columns):
        values = [row[number] for row in answer.rows if row[number] is not None]
        forms.append(_form(name, values))
        width = max(len(name) + 2, *map(_width, values[:MEASURED_ROWS] or [""]))
        sheet.column_dimensions[get_column_letter(number + 1)].width = min(width + 2, MOST_WIDTH)
    sheet.freeze_panes = "A2"
    sheet.append([_cell(sheet, name, font=BOLD) for name in answer.columns])
    for row in answer.rows:
        sheet.append([_cell(sheet, value, form) for value, form in zip(row, forms, strict=True)])
    about = book.create_sheet("about")
    about.column_dimensions["A"].width, about.column_dimensions["B"].width = 14, 100
    for label, text in _about(result):
        cells = (
            _cell(about, label, font=BOLD, alignment=WRAPPED),
            _cell(about, text[: MOST_CHARS // 7], alignment=WRAPPED),
        )
        about.append(cells)
    book.save(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = WRITTEN_HERE


def _about(result: Result) -> Iterator[tuple[str, str]]:
    started = result.trace.started
    yield from (("Asked before", each.question) for each in started.history[-MOST_EARLIER:])
    yield "Question", result.question
    yield "Computed", result.summary
    yield ("Query", result.sql) if result.is_one_query else ("Code", result.trace.code)
    yield from (("Remark", remark) for remark in result.remarks)
    yield "Asked", f"{started.time:%Y-%m-%d %H:%M} UTC"
    yield from (("Source", name) for name in started.inputs)


def _form(name: str, values: Sequence[Cell]) -> str:
    """Only the display is rounded. Years and ids get no separators."""
    if values and all(isinstance(value, str) and MOMENT.fullmatch(value) for value in values):
        return DAY if all(len(str(value)) == len(DAY) for value in values) else DAY_AND_TIME
    numbers = [abs(value) for value in values if isinstance(value, int | float) and math.isfinite(value)]
    if not numbers:
        return "General"
    if all(number % 1 == 0 for number in numbers):
        says = column_name(name)
        is_label = (
            says.is_id or says.is_time or (not says.is_amount and all(1900 <= n <= 2100 for n in numbers))
        )
        return "0" if is_label else "#,##0"
    least = min(number for number in numbers if number)
    return (
        "#,##0.00"
        if least >= 1 or (max(numbers) >= 10 and least >= 0.01)
        else "#,##0.0000"
        if least >= 0.001
        else "General"
    )


def _width(value: Cell) -> int:
    if isinstance(value, str):
        return len(value) + sum(char > "\u2e7f" for char in value)
    return len(f"{value:,.4f}" if isinstance(value, float) else f"{value:,}")


def _cell(sheet: Any, value: Cell, form: str = "General", **style: object) -> object:
    content: Cell | datetime = value
    if isinstance(value, str) and form in (DAY, DAY_AND_TIME):
        with suppress(ValueError):
            content = datetime.fromisoformat(value)
    too_long = isinstance(value, int) and abs(value) >= 10**EXACT_DIGITS
    is_text = isinstance(content, str) or too_long or (isinstance(value, float) and math.isinf(value))
    cell = WriteOnlyCell(sheet, _escaped(str(value)) if is_text else content)
    if is_text:
        cell.data_type = "s"
    elif form != "General":
        cell.number_format = form
    for name, setting in style.items():
        setattr(cell, name, setting)
    return cell


def _escaped(text: str) -> str:
    return UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
