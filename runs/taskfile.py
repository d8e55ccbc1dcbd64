"""Tasks as JSON lines or a JSON list, as DABStep, DABench and KramaBench give them."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import AliasChoices, ConfigDict, Field, JsonValue, ValidationError, model_validator

from runs import fingerprint
from runs.errors import RunError
from runs.events import Record, Started

LONGEST_NAME = 255
"""Of a folder, on common file systems."""


class Identified(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    task_id: str = Field(min_length=1, max_length=1000, validation_alias=AliasChoices("task_id", "id"))

    @property
    def folder(self) -> str:
        """The task's name in a run."""
        name = "task_" + quote(self.task_id.removeprefix("task_"), safe="").rstrip(".")
        return name if len(name) <= LONGEST_NAME else f"{name[:59]}-{fingerprint.of_text(name)[:16]}"


class Line(Identified):
    question: str | None = Field(None, validation_alias=AliasChoices("question", "query"))
    history: list[str] | None = None
    guidelines: str | None = None
    answer: JsonValue = None
    answer_type: str | None = None
    """KramaBench's."""

    @model_validator(mode="before")
    @classmethod
    def _from_dabench(cls, line: object) -> object:
        """Its questions have constraints, a format and a file, and its labels are pairs."""
        if not isinstance(line, dict):
            return line
        said = [line.get(name) for name in ("constraints", "format")]
        found = {"guidelines": " ".join(part for part in said if isinstance(part, str)) or None}
        with suppress(KeyError, TypeError, ValueError):
            found["answer"] = " ".join(f"@{name}[{value}]" for name, value in line["common_answers"])
        if isinstance(line.get("question"), str) and isinstance(line.get("file_name"), str):
            line = line | {"question": f"{line['question']} (Use {line['file_name']}.)"}
        return found | line

    @property
    def answer_text(self) -> str:
        values = self.answer if isinstance(self.answer, list) else [self.answer]
        return ", ".join(
            each if isinstance(each, str) else json.dumps(each) for each in values if each is not None
        )

    def changes(self, started: Started) -> list[str]:
        """What this line says otherwise than an attempt was told."""
        same = {
            "question": (self.question or "") == started.question,
            "history": (self.history or []) == [asked.question for asked in started.history],
            "wording of the guidelines": (self.guidelines or "") == started.guidelines,
        }
        return [name for name, equal in same.items() if not equal]


L = TypeVar("L", bound=Identified)


def read_lines(path: Path, kind: type[L]) -> dict[str, L]:
    """By the name that each task has in a run."""
    return {line.folder: line for line in each_line(path, kind)}


def each_line(path: Path, kind: type[L]) -> Iterator[L]:
    seen = set()
    for number, text in enumerate(_items(path), 1):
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
        if line.folder in seen:
            raise RunError(
                f"Line {number} of {path} repeats the task_id {line.task_id}; give each task its own."
            )
        seen.add(line.folder)
        yield line


def _items(path: Path) -> Iterator[bytes]:
    """A file's lines, or the items of its one JSON list."""
    with path.open("rb") as file:
        if file.peek().removeprefix(BOM_UTF8).lstrip().startswith(b"["):
            with suppress(ValueError, RecursionError):
                yield from [json.dumps(item).encode() for item in json.loads(path.read_bytes())]
                return
        for line in file:
            yield from line.removeprefix(BOM_UTF8).splitlines()
