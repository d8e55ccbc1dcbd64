"""Trying readings on a column. A sample proposes one, and every value has to bear it out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import strings, without
from harness.data.loaders.cells import NULL_MARKERS
from harness.data.loaders.dates import Dates, date_readings
from harness.data.loaders.numbers import (
    DecimalStyle,
    Numbers,
    number_readings,
)
from harness.data.loaders.tables import Chunk, Column, Spool

PROBED_VALUES = 6
MAX_ODD_VALUES = 20_000


@dataclass(frozen=True)
class Booleans:
    type = "INTEGER"

    def fits(self, value: str) -> bool:
        return value.lower() in ("true", "false")

    def convert(self, text: pa.Array) -> pa.Array:
        return pc.index_in(pc.utf8_lower(text), strings(["false", "true"])).cast(pa.int64())


Reading = Numbers | Dates | Booleans


@dataclass
class Trial:
    """A whole column under one reading."""

    reading: Reading
    chunks: list[Chunk] = field(default_factory=list)
    fitting: int = 0
    markers: Counter[str] = field(default_factory=Counter)
    odd: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Conventions:
    """What holds for all columns of a table."""

    spool: Spool
    as_written: bool
    markers: frozenset[str]
    decimals: DecimalStyle


def best_trial(column: Column, sample: list[str], conventions: Conventions) -> Trial | None:
    """The first reading that leaves no odd value, or else the one that leaves fewest."""
    best: Trial | None = None
    readings = []
    for reading in _readings(sample, conventions.decimals):
        readings.append(reading)
        if all(map(reading.fits, sample)) and (best is None or any(map(reading.fits, best.odd))):
            trial = try_reading(reading, column, conventions)
            if trial and not trial.odd:
                return trial
            if trial and (best is None or trial.odd.total() < best.odd.total()):
                best = trial
    spread = sample[:: max(1, len(sample) // PROBED_VALUES)]
    if best or not (likely := [r for r in readings if 2 * sum(map(r.fits, spread)) >= len(spread)]):
        return best
    return try_reading(max(likely, key=lambda reading: sum(map(reading.fits, sample))), column, conventions)


def _readings(sample: list[str], decimals: DecimalStyle) -> Iterator[Reading]:
    yield from number_readings(sample, decimals)
    yield from date_readings(sample)
    yield Booleans()


def try_reading(reading: Reading, column: Column, conventions: Conventions) -> Trial | None:
    """Convert every value, counting those that do not fit. None if they are far too many."""
    trial = Trial(reading)
    codes = [marker for marker in conventions.markers - NULL_MARKERS if marker]
    for written in column.arrays():
        text = pc.utf8_trim_whitespace(written)
        try:
            values = reading.convert(without(text, strings(codes)) if codes else text)
        except pa.ArrowInvalid:  # an integer beyond 64 bits
            return None
        trial.chunks.append(conventions.spool.keep(values))
        trial.fitting += len(values) - values.null_count
        if values.null_count > text.null_count:
            for entry in text.filter(values.is_null()).drop_null().value_counts().to_pylist():
                is_marker = entry["values"].lower() in conventions.markers
                (trial.markers if is_marker else trial.odd)[entry["values"]] += entry["counts"]
        if len(trial.odd) > MAX_ODD_VALUES:
            return None
    del trial.markers[""]
    return trial
