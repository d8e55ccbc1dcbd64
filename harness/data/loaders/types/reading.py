"""A way to read a column's text, and what is known before one is chosen."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pyarrow as pa

from harness.data.catalog import Kind
from harness.data.dataset import FileOptions
from harness.data.loaders.arrays import each_distinct
from scouting.notation.dates import Order
from scouting.notation.numbers import Point
from scouting.notes import Note


@dataclass(frozen=True)
class Reading:
    kind: Kind
    type: str
    fits: Callable[[str], object]
    convert: Callable[[pa.Array], pa.Array]
    """Gives null for a value that does not fit."""
    described: str = ""
    """Empty for plain numbers, which need no note and whose spelling is not kept."""
    unit: str = ""
    notes: list[Note] = field(default_factory=list)
    order: Order | None = None
    """Of day, month and year, where the column itself proves one."""

    @classmethod
    def by_value(cls, kind: Kind, described: str, read: Callable[[str], str | None]) -> "Reading":
        return cls(kind, "TEXT", read, lambda text: each_distinct(text, read), described)


@dataclass(frozen=True)
class Conventions:
    """What holds for all columns of a table, or of the files that are stacked."""

    options: FileOptions
    delimiter: str
    markers: frozenset[str]
    """The lower-case spellings of "no value"."""
    points: frozenset[Point] = frozenset()
    """The decimal marks that some column proves."""
    order: Order | None = None


class Ambiguous(Exception):
    """Two readings fit equally well."""

    def __init__(self, note: Note) -> None:
        self.note = note
