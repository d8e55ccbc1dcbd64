"""Trying readings on a column. A sample proposes one, and every value has to bear it out."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import strings, without
from harness.data.loaders.cells import NULL_MARKERS
from harness.data.loaders.tables import Chunk, Column, Spool
from harness.data.loaders.types.dates import date_readings
from harness.data.loaders.types.numbers import number_readings
from harness.data.loaders.types.reading import Conventions, Reading

MAX_ODD_VALUES = 20_000
ROUNDS = 4
AMENDING_VALUES = 20
DIGIT = re.compile("[0-9]")
BOOLEANS = Reading(
    "boolean",
    "INTEGER",
    lambda value: value.lower() in ("true", "false"),
    lambda text: pc.index_in(pc.utf8_lower(text), strings(["false", "true"])).cast(pa.int64()),
    "true and false",
)


@dataclass
class Trial:
    """A whole column under one reading."""

    reading: Reading
    chunks: list[Chunk] = field(default_factory=list)
    fitting: int = 0
    markers: Counter[str] = field(default_factory=Counter)
    odd: Counter[str] = field(default_factory=Counter)
    is_respelt: bool = False

    @property
    def strays(self) -> list[str]:
        """The odd values that are not plain words."""
        return list(filter(DIGIT.search, self.odd))


def best_trial(column: Column, sample: list[str], conventions: Conventions, spool: Spool) -> Trial | None:
    """What a reading leaves over joins the sample, which may then propose a better one."""
    best: Trial | None = None
    figures = list(filter(DIGIT.search, sample))
    for _ in range(ROUNDS):
        reading = _proposed(figures, column, conventions) if figures else None
        trial = reading and try_reading(reading, column, conventions, spool)
        if not trial or (best and trial.odd.total() >= best.odd.total()):
            break
        best = trial
        if not (strays := list(islice((v for v in trial.strays if v not in figures), AMENDING_VALUES))):
            break
        figures += strays
    return best


def _proposed(sample: list[str], column: Column, conventions: Conventions) -> Reading | None:
    """The first that fits the whole sample, or else the one that fits the most of it."""
    best, most = None, (len(sample) - 1) // 2
    for reading in _readings(sample, column, conventions):
        if (count := sum(bool(reading.fits(value)) for value in sample)) > most:
            best, most = reading, count
        if most == len(sample):
            break
    return best


def _readings(sample: list[str], column: Column, conventions: Conventions) -> Iterator[Reading]:
    stated = conventions.options.types.get(column.name.lower())
    numbers = iter(()) if stated == "date" else number_readings(sample, conventions)
    yield from islice(numbers, 1)
    if stated in (None, "date") and not all(re.fullmatch(r"-?[0-9]*[.,]?[0-9]+", value) for value in sample):
        yield from date_readings(sample, column, conventions)
    yield from numbers


def try_reading(reading: Reading, column: Column, conventions: Conventions, spool: Spool) -> Trial | None:
    """Convert every value, counting those that do not fit. None if they are far too many."""
    trial = Trial(reading)
    codes = [marker for marker in conventions.markers - NULL_MARKERS if marker]
    for written in column.arrays():
        text = pc.utf8_trim_whitespace(written)
        try:
            values = reading.convert(without(text, strings(codes)) if codes else text)
        except pa.ArrowInvalid:  # an integer beyond 64 bits
            return None
        trial.chunks.append(spool.keep(values))
        trial.fitting += len(values) - values.null_count
        trial.is_respelt |= bool(reading.described) and not values.equals(written)
        if values.null_count > text.null_count:
            for entry in text.filter(values.is_null()).drop_null().value_counts().to_pylist():
                is_marker = entry["values"].lower() in conventions.markers
                (trial.markers if is_marker else trial.odd)[entry["values"]] += entry["counts"]
        if len(trial.odd) > MAX_ODD_VALUES:
            return None
    del trial.markers[""]
    return trial
