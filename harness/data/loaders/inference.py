"""Choosing each column's type, and saying what was converted or why it was not."""

import re
from collections.abc import Iterator
from functools import partial

import pyarrow.compute as pc

from harness.data.loaders.arrays import only, strings
from harness.data.loaders.cells import FOOTNOTE, NULL_MARKERS
from harness.data.loaders.dates import Dates, date_remarks, has_year_last
from harness.data.loaders.keys import is_key_name
from harness.data.loaders.numbers import CODE, DecimalStyle, DecoratedNumbers, PlainNumbers, decimal_marks
from harness.data.loaders.tables import Column, Spool, Table, run_all
from harness.data.loaders.tidying import narrow_digits, remove_flags, tidy_text
from harness.data.loaders.trials import Booleans, Conventions, Reading, Trial, best_trial, try_reading
from harness.data.loaders.wording import counted, examples
from scouting.notation.names import quote
from scouting.notes import Note

SAMPLE_VALUES = 30
MAX_ODD_SHARE = 0.02
MIN_FITS_FOR_AN_ODD_VALUE = 3
_DECLARED_MISSING = re.compile(r"\b(?:missing|no ?data)(?: values?| data)?\s*[:=|][\s|]*(-?[\d.]*\d)", re.I)
_DIGIT = re.compile("[0-9]")
_DATE_NAME = re.compile(r"date|(?<![a-z])day|created|updated|日期", re.IGNORECASE)
_SERIAL_DATE = re.compile(r"[2-5]\d{4}(\.\d+)?")
_FULL_WIDTH = re.compile(r"[－￥]?[０-９][０-９．，／－]*％?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def infer_types(table: Table, spool: Spool, as_written: bool) -> None:
    if not as_written:
        remove_flags(table, spool)
    declared = {code for note in table.notes for code in _DECLARED_MISSING.findall(str(note))}
    markers = NULL_MARKERS | declared | {""}
    untyped = [(column, _sample(column, markers)) for column in table.columns if column.type is None]
    marks = {mark for _, sample in untyped for mark in decimal_marks(sample)}
    conventions = Conventions(spool, as_written, markers, _decimal_style(marks, table.delimiter))

    def infer(column: Column, sample: list[str]) -> None:
        if not as_written and any(map(_FULL_WIDTH.fullmatch, sample)):
            narrow_digits(column, spool)
            sample = _sample(column, markers)
        if not _read_as_values(column, sample, conventions):
            column.type = "TEXT"
            if not as_written:
                tidy_text(column, spool, is_first=column is table.columns[0])

    run_all([partial(infer, column, sample) for column, sample in untyped], table.rows)


def _decimal_style(marks: set[str], delimiter: str) -> DecimalStyle:
    """Beside decimal commas, 1.234 is over a thousand, unless it may be a sheet's or JSON's own number."""
    if marks == {","}:
        return "mixed" if delimiter in ("", ",") else "comma"
    return "unknown" if delimiter == ";" and not marks else "point"


def _sample(column: Column, markers: frozenset[str]) -> list[str]:
    """Some distinct values from the start and from the end."""
    sample: dict[str, None] = {}
    for chunks in (column.chunks, column.chunks[:0:-1]):
        for chunk in chunks:
            values = chunk().unique()[:SAMPLE_VALUES].drop_null().to_pylist()
            if found := [text for value in values if (text := value.strip()).lower() not in markers]:
                sample.update(dict.fromkeys(found))
                break
    return list(sample)


def _read_as_values(column: Column, sample: list[str], conventions: Conventions) -> bool:
    """Convert a column to numbers or dates if it is one. If it nearly is, leave a note of why not."""
    if not (any(map(_DIGIT.search, sample)) or (sample and all(map(Booleans().fits, sample)))):
        return False
    codes = list(filter(CODE.fullmatch, sample))
    has_zeros = any(code.lstrip("-").startswith("0") for code in codes)
    if has_zeros or not (best := best_trial(column, sample, conventions)):
        column.notes += [_digits_note(code) for code in codes[:1]]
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


def _objection(column: Column, trial: Trial, sample: list[str], conventions: Conventions) -> str | None:
    """Why a column stays text although a reading fits most of it."""
    reading, odd = trial.reading, trial.odd.total()
    if codes := [value for value in trial.odd if CODE.fullmatch(value)]:
        return _digits_note(codes[0])
    few = odd <= max(1, MAX_ODD_SHARE * trial.fitting) and trial.fitting >= MIN_FITS_FOR_AN_ODD_VALUE
    if odd and (not few or (is_key_name(column.name) and not isinstance(reading, Dates))):
        return (
            f"kept as text: {counted(odd, 'value')} unlike {trial.fitting:,} others ({examples(trial.odd)})"
        )
    if isinstance(reading, Dates) and (doubtful := list(filter(has_year_last, sample))):
        other = try_reading(Dates(not reading.day_first), column, conventions)
        pairs = zip(trial.chunks, other.chunks, strict=True) if other and other.odd.total() <= odd else []
        if not all(ours().equals(theirs()) for ours, theirs in pairs):
            return f"dates kept as text: either the day or the month may be first ({examples(doubtful)})"
    return None


def _digits_note(code: str) -> str:
    reason = "its leading zeros" if code.lstrip("-").startswith("0") else "more digits than a number holds"
    return f"kept as text for {reason} ({examples([code])})"


def _adopt(column: Column, trial: Trial, sample: list[str], conventions: Conventions) -> None:
    reading, written = trial.reading, column.chunks
    column.notes += _conversion(column, reading, sample, conventions)
    if trial.markers:
        column.notes.append(
            f"{examples(trial.markers)} read as NULL in {counted(trial.markers.total(), 'row')}"
        )
    if trial.odd:
        amount = counted(trial.odd.total(), "value")
        note = f"{amount} unlike the rest kept as written ({examples(trial.odd)})"
        hint = f"; MAX, AVG, > and ORDER BY are wrong without WHERE typeof({quote(column.name)}) != 'text'"
        column.notes.append(note if reading.type == "TEXT" else Note("stray-text", note + hint))
        odd = strings(list(trial.odd))
        texts = (pc.utf8_trim_whitespace(chunk()) for chunk in written)
        column.odd = [conventions.spool.keep(only(text, pc.is_in(text, odd))) for text in texts]
    column.inferred = isinstance(reading, PlainNumbers)
    column.type, column.chunks = reading.type, trial.chunks


def _conversion(
    column: Column, reading: Reading, sample: list[str], conventions: Conventions
) -> Iterator[Note | str]:
    if isinstance(reading, PlainNumbers):
        if column.quoted:
            yield "numbers that the file stores as text"
        if _DATE_NAME.search(column.name) and all(map(_SERIAL_DATE.fullmatch, sample)):
            yield f"may be spreadsheet day numbers: date({quote(column.name)} + 2415018.5) gives the date"
        doubtful = list(filter(_THOUSANDS.fullmatch, sample))
        if doubtful and conventions.decimals in ("mixed", "unknown"):
            yield f"{examples(doubtful[:1])} read as a decimal, though the point may separate thousands"
    elif example := _example(reading, sample):
        yield Note("converted", f"{_describe(reading, sample)} converted", example)
        if marked := examples(value for value in sample if re.search(f"^[*†‡]|(?:{FOOTNOTE})$", value)):
            yield f"footnote marks removed ({marked})"
        if isinstance(reading, DecoratedNumbers) and reading.unit:
            bare = [value for value in sample if reading.fits(value) and reading.unit not in value]
            if shown := examples(value for value in bare if re.search("[1-9]", value)):
                yield f"only some values carry {reading.unit}; the others were taken as they are ({shown})"


def _how_to_read(column: Column, reading: Reading, sample: list[str]) -> Iterator[Note]:
    if isinstance(reading, PlainNumbers):
        yield Note("kept", "numbers stored as text", sql=f"CAST({quote(column.name)} AS REAL)")
    elif not isinstance(reading, Booleans) and (example := _example(reading, sample)):
        sql = reading.expression(column.name, sample) if isinstance(reading, DecoratedNumbers) else None
        yield Note("kept", f"{_describe(reading, sample)} kept as text", example, sql or "")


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
