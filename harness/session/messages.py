"""The messages between the harness and a worker: one line of JSON each, never pickle."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Annotated, Any, Literal, TypeVar

from harness.session.meaning.notes import QueryNote

MAX_MESSAGE_BYTES = 32 << 20
OUT_OF_MEMORY = b'"out of memory"\n'
"""A worker's last words, ready made because it has no room to make any."""


class FailFast:
    """pydantic's marker, without importing it: a million bad items must not make a million errors."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), "fail_fast": True}


T = TypeVar("T")
Items = Annotated[list[T], FailFast()]
Value = None | bool | int | float | str


@dataclass
class Table:
    columns: Items[str]
    rows: Items[Items[Value]]

    def __post_init__(self) -> None:
        if not self.columns or any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError("A table needs at least one column, and one value for each in every row.")


@dataclass
class Setup:
    """The harness's first message. The worker replies with `Ready`."""

    database: str
    address_space_mb: int | None
    output_chars: int
    kernel: bool
    analysis: bool
    today: str | None


@dataclass
class Reply:
    """The harness's reply to a helper's call."""

    text: str = ""
    tables: dict[str, Table] = field(default_factory=dict)
    failed: bool = False


@dataclass
class Ready:
    pid: int
    error: str | None = None


@dataclass
class SchemaCall:
    table: str | None
    search: str = ""
    kind: Literal["schema"] = "schema"


@dataclass
class ProseCall:
    request: str
    doc: str | None
    mode: str
    columns: Items[str] | dict[str, str] | None
    name: str | None
    labels: Items[str] | dict[str, str] | None
    rows: Table | None
    kind: Literal["prose"] = "prose"


@dataclass
class AnswerCall:
    answer: Table
    kind: Literal["answer"] = "answer"


@dataclass
class Figure:
    png: str
    """In base64."""
    description: str
    warning: str


@dataclass
class Done:
    output: str
    failed: bool
    queries: Items[str]
    figures: Items[Figure] = field(default_factory=list)
    answer_query: str | None = None
    notes: Items[QueryNote] = field(default_factory=list)
    missing: str = ""
    kind: Literal["done"] = "done"


Call = SchemaCall | ProseCall | AnswerCall


def encode(message: object) -> bytes:
    return json.dumps(message, default=vars, ensure_ascii=False).encode(errors="replace") + b"\n"


def send(pipe: IO[bytes], line: bytes) -> None:
    pipe.write(line)
    pipe.flush()


def parse(line: bytes) -> Call | Done:
    """Validate what a worker sent once it has run the model's code. Raises `ValueError`."""
    return _validator()(line)


@cache
def _validator() -> Callable[[bytes], Call | Done]:
    from pydantic import Discriminator, TypeAdapter

    adapter: TypeAdapter[Call | Done] = TypeAdapter(Annotated[Call | Done, Discriminator("kind")])
    return adapter.validate_json
