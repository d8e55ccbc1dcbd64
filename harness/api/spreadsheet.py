"""Save an answer for a person to open in a spreadsheet, where text must never become a formula."""

import errno
import math
import os
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from harness.data.inputs import is_private
from harness.data.loaders import discover, own
from runs.answer import Answer, Cell
from runs.errors import HarnessError
from runs.files import replacing

SUFFIXES = (".csv", ".xlsx")
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[+-]?[\d.,]+%?")
EXACT_DIGITS = 15
XLSX_ROWS, XLSX_CHARS = 1_048_575, 32_767
SHEET = re.compile(r"(?i)xl/\w*sheets/[^/]+\.(xml|bin)")
UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
"""A workbook spells these as _xHHHH_: what XML cannot hold, and what would be read as such a spelling."""
ENCRYPTED = b"\xd0\xcf\x11\xe0"


def check_target(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, what `save` must not or cannot replace."""
    if path.exists() and any(s.path.exists() and path.samefile(s.path) for s in discover(inputs)):
        raise HarnessError(f"{path} is among the inputs, which are never changed; give --out another name.")
    if path.suffix.lower() not in SUFFIXES or path.is_dir():
        raise HarnessError(f"Cannot save {path}; give --out a file whose name ends in .csv or .xlsx.")
    if not os.access(next(place for place in (path, *path.absolute().parents) if place.exists()), os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    if path.is_file() and (more := _more_than_a_table(path)):
        raise HarnessError(f"{path} is a workbook {more}, which would be lost; give --out another name.")


def save(answer: Answer, path: Path, inputs: Sequence[Path] = ()) -> None:
    """A file that exists keeps its mode, and a new one is as private as the inputs."""
    check_target(path, inputs)  # a question can take minutes
    with replacing(path, private=not path.exists() and is_private(inputs)) as draft:
        if path.suffix.lower() == ".xlsx":
            _write_xlsx(answer, draft)
        else:
            draft.write_bytes(safe_csv(answer).encode("utf-8-sig"))  # without the mark, Excel misreads UTF-8
    if path.is_file() and any(path.parent.resolve().is_relative_to(folder.resolve()) for folder in inputs):
        own.mark_answer(path)


def safe_csv(answer: Answer) -> str:
    columns = [str(_inert(name)) for name in answer.columns]
    return Answer(columns=columns, rows=[[_inert(cell) for cell in row] for row in answer.rows]).to_csv()


def _more_than_a_table(path: Path) -> str | None:
    with path.open("rb") as file:
        if file.read(len(ENCRYPTED)) == ENCRYPTED:
            return "whose sheets cannot be counted"
    try:
        with zipfile.ZipFile(path) as book:
            sheets = sum(bool(SHEET.fullmatch(name)) for name in book.namelist())
    except zipfile.BadZipFile:
        return None
    return f"of {sheets} sheets" if sheets > 1 else None


def _inert(cell: Cell) -> Cell:
    return (
        f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell
    )


def _write_xlsx(answer: Answer, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell

    rows: list[Sequence[Cell]] = [answer.columns, *answer.rows]
    texts = (cell for row in rows for cell in row if isinstance(cell, str))
    if len(answer.rows) > XLSX_ROWS or any(len(_escaped(text)) > XLSX_CHARS for text in texts):
        raise HarnessError(
            f"The answer has more rows or longer text than {path.name} can hold; save it as .csv."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("answer")

    def cell(value: Cell) -> object:
        too_long = isinstance(value, int) and abs(value) >= 10**EXACT_DIGITS
        if not (isinstance(value, str) or too_long or (isinstance(value, float) and math.isinf(value))):
            return value
        text = WriteOnlyCell(sheet, _escaped(str(value)))
        text.data_type = "s"
        return text

    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(path)


def _escaped(text: str) -> str:
    return UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
