"""Save an answer for a person to open in a spreadsheet, where text must never become a formula."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from harness.config.errors import HarnessError
from harness.data.loaders import discover
from runs.answer import Answer, Cell
from runs.files import write_atomically

SUFFIXES = (".csv", ".xlsx")
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[+-]?[\d.,]+%?")
EXACT_DIGITS = 15
XLSX_ROWS, XLSX_CHARS = 1_048_575, 32_767


def check_target(path: Path, sources: Sequence[Path]) -> None:
    if path.exists() and any(path.samefile(source.path) for source in discover(sources)):
        raise HarnessError(f"{path} is among the sources, which are never changed; give --out another name.")
    if path.suffix.lower() not in SUFFIXES:
        raise HarnessError(f"Cannot save {path}; give --out a name that ends in .csv or .xlsx.")


def save(answer: Answer, path: Path) -> None:
    if path.suffix.lower() == ".xlsx":
        _save_xlsx(answer, path)
        return
    columns = [str(_inert(name)) for name in answer.columns]
    inert = Answer(columns=columns, rows=[[_inert(cell) for cell in row] for row in answer.rows])
    write_atomically(path, "\ufeff" + inert.to_csv())  # without the mark, Excel misreads UTF-8


def _inert(cell: Cell) -> Cell:
    return (
        f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell
    )


def _save_xlsx(answer: Answer, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    longest = max((len(cell) for row in answer.rows for cell in row if isinstance(cell, str)), default=0)
    if len(answer.rows) > XLSX_ROWS or longest > XLSX_CHARS:
        raise HarnessError(f"The answer has more rows or longer text than {path} can hold; save it as .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("answer")

    def cell(value: Cell) -> object:
        too_long = isinstance(value, int) and abs(value) >= 10**EXACT_DIGITS
        if not (isinstance(value, str) or too_long or (isinstance(value, float) and math.isinf(value))):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
        text.data_type = "s"
        return text

    sheet.append([cell(name) for name in answer.columns])
    for row in answer.rows:
        sheet.append([cell(value) for value in row])
    path.parent.mkdir(parents=True, exist_ok=True)
    book.save(path)
