"""Choosing each column's type. A sample proposes a reading, and every value of the column has to bear it out."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from harness.loaders.arrays import only, strings, without
from harness.loaders.cells import NULL_MARKERS
from harness.loaders.dates import Dates, date_readings, date_remarks, order_matters
from harness.loaders.keys import is_key_name
from harness.loaders.numbers import (
    CODE,
    DecoratedNumbers,
    Numbers,
    PlainNumbers,
    decimal_marks,
    number_readings,
)
from harness.loaders.schema import quote
from harness.loaders.tables import Chunk, Column, Spool, Table, run_all
from harness.loaders.tidying import tidy_text
from harness.loaders.wording import counted, examples

SAMPLE_VALUES = 30
PROBED_VALUES = 6
MAX_ODD_SHARE = 0.02
MAX_ODD_VALUES = 20_000
MIN_FITS_FOR_AN_ODD_VALUE = 3
_DECLARED_MISSING = re.compile(r"\b(?:missing|no ?data)(?: values?| data)?\s*[:=|][\s|]*(-?[\d.]*\d)", re.I)
_DATE_NAME = re.compile(r"date|(?<![a-z])day|created|updated|日期", re.IGNORECASE)
_SERIAL_DATE = re.compile(r"[2-5]\d{4}(\.\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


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
    decimal_comma: bool
    decimal_in_doubt: bool


def infer_types(table: Table, spool: Spool, as_written: bool) -> None:
    declared = {code for note in table.notes for code in _DECLARED_MISSING.findall(note)}
    markers = NULL_MARKERS | declared | {""}
    untyped = [(column, _sample(column, markers)) for column in table.columns if column.type is None]
    marks = {mark for _, sample in untyped for mark in decimal_marks(sample)}
    in_doubt = table.decimal_comma_likely and not marks
    conventions = Conventions(spool, as_written, markers, marks == {","}, in_doubt)

    def infer(column: Column, sample: list[str]) -> None:
        if not _read_as_values(column, sample, conventions):
            column.type = "TEXT"
            if not as_written:
                tidy_text(column, spool, is_first=column is table.columns[0])

    run_all([partial(infer, column, sample) for column, sample in untyped], table.rows)


def _sample(column: Column, markers: frozenset[str]) -> list[str]:
    """Some distinct values from the start and from the end."""
    sample: dict[str, None] = {}
    for chunks in (column.chunks, column.chunks[:0:-1]):
        for chunk in chunks:
            values = chunk().drop_null()[: 20 * SAMPLE_VALUES].unique()[:SAMPLE_VALUES].to_pylist()
            if found := [text for value in values if (text := value.strip()).lower() not in markers]:
                sample.update(dict.fromkeys(found))
                break
    return list(sample)


def _read_as_values(column: Column, sample: list[str], conventions: Conventions) -> bool:
    """Convert a column to numbers or dates if it is one. If it nearly is, leave a note of why not."""
    if not any(character.isdigit() for value in sample for character in value) and not (
        sample and all(map(Booleans().fits, sample))
    ):
        return False
    if codes := [value for value in sample if CODE.fullmatch(value) and value.lstrip("-")[0] == "0"]:
        column.notes.append(f"kept as text for its leading zeros ({examples(codes[:1])})")
        return False
    if not (best := _best_trial(column, sample, conventions)):
        return False
    if reason := _objection(column, best, sample, conventions):
        column.notes.append(reason)
        return False
    respelt = not isinstance(best.reading, PlainNumbers) or (column.quoted and best.reading.type == "REAL")
    if conventions.as_written and respelt:
        column.notes += _how_to_read(column, best.reading, sample)
        return False
    _adopt(column, best, sample, conventions)
    return True


def _best_trial(column: Column, sample: list[str], conventions: Conventions) -> Trial | None:
    """The first reading that leaves no odd value, or else the one that leaves fewest."""
    best: Trial | None = None
    readings = []
    for reading in _readings(sample, conventions.decimal_comma):
        readings.append(reading)
        if all(map(reading.fits, sample)) and (best is None or any(map(reading.fits, best.odd))):
            trial = _try(reading, column, conventions)
            if trial and not trial.odd:
                return trial
            if trial and (best is None or trial.odd.total() < best.odd.total()):
                best = trial
    spread = sample[:: max(1, len(sample) // PROBED_VALUES)]
    if best or not (likely := [r for r in readings if 2 * sum(map(r.fits, spread)) >= len(spread)]):
        return best
    return _try(max(likely, key=lambda reading: sum(map(reading.fits, sample))), column, conventions)


def _readings(sample: list[str], decimal_comma: bool) -> Iterator[Reading]:
    yield from number_readings(sample, decimal_comma)
    yield from date_readings(sample)
    yield Booleans()


def _try(reading: Reading, column: Column, conventions: Conventions) -> Trial | None:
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


def _objection(column: Column, trial: Trial, sample: list[str], conventions: Conventions) -> str | None:
    """Why a column stays text although a reading fits most of it."""
    reading, odd = trial.reading, trial.odd.total()
    if codes := [value for value in trial.odd if CODE.fullmatch(value)]:
        return f"kept as text, since a number would lose digits of {examples(codes[:1])}"
    few = odd <= max(1, MAX_ODD_SHARE * trial.fitting) and trial.fitting >= MIN_FITS_FOR_AN_ODD_VALUE
    if odd and (not few or (is_key_name(column.name) and not isinstance(reading, Dates))):
        return f"kept as text: {counted(odd, 'value')} unlike the other {trial.fitting:,} ({examples(trial.odd)})"
    if isinstance(reading, Dates) and any(map(order_matters, sample)):
        other = _try(Dates(not reading.day_first), column, conventions)
        if other and other.odd.total() <= odd:
            doubtful = examples([next(filter(order_matters, sample))])
            return f"dates kept as text: nothing shows whether {doubtful} has the day or the month first"
    return None


def _adopt(column: Column, trial: Trial, sample: list[str], conventions: Conventions) -> None:
    reading, written = trial.reading, column.chunks
    column.notes += _conversion(column, reading, sample, conventions)
    if trial.markers:
        column.notes.append(
            f"{examples(trial.markers)} read as NULL in {counted(trial.markers.total(), 'row')}"
        )
    if trial.odd:
        note = (
            f"{counted(trial.odd.total(), 'value')} unlike the rest kept as written ({examples(trial.odd)})"
        )
        hint = f"; text sorts above numbers, so filter on typeof({quote(column.name)}) != 'text'"
        column.notes.append(note if reading.type == "TEXT" else note + hint)
        odd = strings(list(trial.odd))
        texts = (pc.utf8_trim_whitespace(chunk()) for chunk in written)
        column.odd = [conventions.spool.keep(only(text, pc.is_in(text, odd))) for text in texts]
    column.inferred = isinstance(reading, PlainNumbers)
    column.type, column.chunks = reading.type, trial.chunks


def _conversion(
    column: Column, reading: Reading, sample: list[str], conventions: Conventions
) -> Iterator[str]:
    if isinstance(reading, PlainNumbers):
        if column.quoted:
            yield "numbers that the file stores as text"
        if _DATE_NAME.search(column.name) and all(map(_SERIAL_DATE.fullmatch, sample)):
            yield f"may be spreadsheet day numbers: date({quote(column.name)} + 2415018.5) gives the date"
        if conventions.decimal_in_doubt and (doubtful := list(filter(_THOUSANDS.fullmatch, sample))):
            yield f"{examples(doubtful[:1])} read as a decimal, though the point may separate thousands"
    elif example := _example(reading, sample):
        yield f"{_describe(reading, sample)} converted: {example}"


def _how_to_read(column: Column, reading: Reading, sample: list[str]) -> Iterator[str]:
    if isinstance(reading, PlainNumbers):
        yield f"numbers stored as text; compute with CAST({quote(column.name)} AS REAL)"
    elif not isinstance(reading, Booleans) and (example := _example(reading, sample)):
        sql = reading.expression(column.name, sample) if isinstance(reading, DecoratedNumbers) else None
        yield f"{_describe(reading, sample)} kept as text: {example}" + (
            f"; compute with {sql}" if sql else ""
        )


def _describe(reading: Reading, sample: list[str]) -> str:
    if isinstance(reading, Dates):
        remarks = ", ".join(date_remarks(reading, sample))
        return f"dates ({remarks})" if remarks else "dates"
    if isinstance(reading, DecoratedNumbers):
        signs = " ".join(filter(None, (reading.currency, reading.unit)))
        return f"numbers in {signs}" if signs else "written numbers"
    return "true and false"


def _example(reading: Reading, sample: list[str]) -> str | None:
    """The longest value of the sample that the reading changes, and what it becomes."""
    pairs = zip(sample, reading.convert(strings(sample)).to_pylist(), strict=True)
    changed = [(text, value) for text, value in pairs if value is not None and text != str(value)]
    if not changed:
        return None
    text, value = max(changed, key=lambda pair: len(pair[0]))
    return f"{text!r} is {value}"
