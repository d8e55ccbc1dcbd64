"""A column whose type dataset.toml states."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.dataset import NAME, ColumnType
from harness.data.loaders.arrays import each_distinct, matching
from harness.data.loaders.tables import Column, Spool
from harness.data.loaders.types.numbers import plain
from harness.data.loaders.types.reading import Conventions, Reading
from harness.data.loaders.types.trials import BOOLEANS, Trial, best_trial, try_reading
from harness.data.loaders.wording import examples
from runs.errors import HarnessError
from scouting.notation.words import TRUTH

_COMPACT_DAY = "^([12][0-9]{3})([01][0-9])([0-3][0-9])$"


def reopen(column: Column, spool: Spool) -> None:
    """Make text of a column whose file declared another type."""
    if column.type is not None:
        column.type, column.chunks = None, [spool.keep(array.cast(pa.string())) for array in column.arrays()]


def trial(
    kind: ColumnType, column: Column, sample: list[str], conventions: Conventions, spool: Spool
) -> Trial | None:
    if kind == "text" or not sample:
        return None
    trials = [try_reading(reading, column, conventions, spool) for reading in _readings(kind)]
    trials.append(None if kind == "boolean" else best_trial(column, sample, conventions, spool))
    best = max(filter(None, trials), key=lambda trial: trial.fitting, default=None)
    if not best or not best.fitting:
        raise HarnessError(
            f"{NAME} gives the type {kind} to {column.name} in {conventions.options.file},"
            f" which holds {examples(sample)}; correct that line."
        )
    if kind == "real":
        best.reading = replace(best.reading, type="REAL")
        best.chunks = [spool.keep(chunk().cast(pa.float64(), safe=False)) for chunk in best.chunks]
    return best


def _readings(kind: ColumnType) -> list[Reading]:
    """Those that are too bold to guess."""

    def truth(text: pa.Array) -> pa.Array:
        digits = {word: str(value) for word, value in (TRUTH | {"1": 1, "0": 0}).items()}
        return each_distinct(pc.utf8_lower(text), digits.get).cast(pa.int64())

    def compact_day(text: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(matching(text, _COMPACT_DAY), _COMPACT_DAY, r"\1-\2-\3")

    if kind == "boolean":
        return [replace(BOOLEANS, convert=truth)]
    if kind == "date":
        return [Reading("datetime", "TEXT", bool, compact_day, "dates")]
    return [plain("-?[0-9]{1,18}", "INTEGER", "numbers"), plain(r"-?[0-9]+(\.[0-9]+)?", "REAL", "numbers")]
