"""Tasks as JSON lines, as DABStep gives them."""

from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import ConfigDict, Field, ValidationError

from runs import fingerprint
from runs.errors import RunError
from runs.events import Record, Started

LONGEST_NAME = 255
"""Of a folder, on common file systems."""


class Identified(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: str = Field(min_length=1, max_length=1000)

    @property
    def folder(self) -> str:
        """The task's name in a run."""
        name = "task_" + quote(self.task_id.removeprefix("task_"), safe="").rstrip(".")
        return name if len(name) <= LONGEST_NAME else f"{name[:59]}-{fingerprint.of_text(name)[:16]}"


class Line(Identified):
    question: str | None = None
    guidelines: str | None = None
    answer: str | None = None

    def changes(self, started: Started) -> list[str]:
        """What this line says otherwise than an attempt was told."""
        same = {
            "question": (self.question or "") == started.question,
            "wording of the guidelines": (self.guidelines or "") == started.guidelines,
        }
        return [name for name, equal in same.items() if not equal]


L = TypeVar("L", bound=Identified)


def read_lines(path: Path, kind: type[L]) -> dict[str, L]:
    """By the name that each task has in a run."""
    lines: dict[str, L] = {}
    for number, text in enumerate(path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not text.strip():
            continue
        try:
            line = kind.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            why = " ".join([*(f"{name}:" for name in fault["loc"]), fault["msg"].lower()])
            raise RunError(
                f"Line {number} of {path} is not a task ({why}); give one JSON object a line."
            ) from None
        if lines.setdefault(line.folder, line) is not line:
            raise RunError(
                f"Line {number} of {path} repeats the task_id {line.task_id}; give each task its own."
            )
    return lines
