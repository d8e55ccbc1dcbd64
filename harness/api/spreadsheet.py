"""Save an answer for a person to open in a spreadsheet, where text must never become a formula."""

import errno
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.api.result import Result
from harness.data.inputs import is_private
from harness.data.loaders import discover, own
from runs.answer import Answer, Cell
from runs.errors import HarnessError
from runs.files import replacing

SUFFIXES, PICTURES = (".csv", ".xlsx"), (".png", ".svg")
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"[+-]?[\d.,]+%?")
SHEET = re.compile(r"(?i)xl/\w*sheets/[^/]+\.(xml|bin)")
WRITTEN_HERE = b"An answer of sql-harness"
"""The comment on a workbook's archive, which a spreadsheet drops when it saves."""
ENCRYPTED = b"\xd0\xcf\x11\xe0"


def check_target(
    path: Path, inputs: Sequence[Path], suffixes: Sequence[str] = SUFFIXES, option: str = "--out"
) -> None:
    """Refuse, before any work is done, what `save` must not or cannot replace."""
    if path.exists() and any(s.path.exists() and path.samefile(s.path) for s in discover(inputs)):
        raise HarnessError(
            f"{path} is among the inputs, which are never changed; give {option} another name."
        )
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise HarnessError(
            f"Cannot save {path}; give {option} a file whose name ends in {' or '.join(suffixes)}."
        )
    if not os.access(next(place for place in (path, *path.absolute().parents) if place.exists()), os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    if path.is_file() and (more := _more_than_a_table(path)):
        raise HarnessError(f"{path} is a workbook {more}, which would be lost; give {option} another name.")


@contextmanager
def saving(path: Path, inputs: Sequence[Path], suffixes: Sequence[str], option: str) -> Iterator[Path]:
    """A file that exists keeps its mode, and a new one is as private as the inputs."""
    check_target(path, inputs, suffixes, option)  # a question can take minutes
    with replacing(path, private=not path.exists() and is_private(inputs)) as draft:
        yield draft
    if path.is_file() and any(path.parent.resolve().is_relative_to(folder.resolve()) for folder in inputs):
        own.mark_answer(path)


def save(result: Result, path: Path, inputs: Sequence[Path] = (), option: str = "--out") -> None:
    with saving(path, inputs, SUFFIXES, option) as draft:
        if path.suffix.lower() == ".xlsx":
            from harness.api.workbook import write_workbook

            write_workbook(result, draft)
        else:  # without the mark, Excel misreads UTF-8
            draft.write_bytes(safe_csv(result.answer).encode("utf-8-sig"))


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
            if sheets == 2 and book.comment == WRITTEN_HERE:
                return None
    except zipfile.BadZipFile:
        return None
    return f"of {sheets} sheets" if sheets > 1 else None


def _inert(cell: Cell) -> Cell:
    return (
        f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell
    )
