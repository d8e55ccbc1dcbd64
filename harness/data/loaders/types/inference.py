"""Choosing each column's type, and saying what was converted or why it was not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from harness.data.loaders.arrays import only, strings
from harness.data.loaders.cells import NULL_MARKERS
from harness.data.loaders.tables import Column, Spool, Table, run_all
from harness.data.loaders.types import stated
from harness.data.loaders.types.keys import is_key_name
from harness.data.loaders.types.numbers import CODE, TWO_DIGITS, plain, proven_points
from harness.data.loaders.types.reading import Ambiguous, Conventions
from harness.data.loaders.types.sentinels import declared_codes, remove_sentinels
from harness.data.loaders.types.tidying import tidy_figures, tidy_text
from harness.data.loaders.types.trials import BOOLEANS, Trial, best_trial, try_reading
from harness.data.loaders.types.zones import settle_zones
from harness.data.loaders.wording import counted, examples
from scouting.notation.names import identifier, quote, quote_text
from scouting.notes import Note

SAMPLE_VALUES = 30
MAX_STRAY_SHARE = 0.02
LEAST_FITS_FOR_A_STRAY = 3
FEW_WORDS, SOME_WORDS = 2, 6
_DATE_NAME = re.compile(r"date|(?<![a-z])day|created|updated|日期", re.IGNORECASE)
_SERIAL_DATE = re.compile(r"[2-5]\d{4}(\.\d+)?")
_VERSION_NAME = re.compile(r"(?i)(?<![a-z])ver(sion|sión|são|sione|sie)?$|版本|версия")


def infer_types(table: Table, spool: Spool) -> None:
    options = table.options
    codes = {*declared_codes(table.notes), *(options.nulls or ())}
    markers = NULL_MARKERS | codes | set(map(str.lower, codes)) | {""}
    untyped = [
        column for column in table.columns if column.type is None or column.name.lower() in options.types
    ]
    samples = []
    for column in untyped:
        stated.reopen(column, spool)
        if tidy_figures(column, sample := _sample(column, markers), table, spool):
            sample = _sample(column, markers)
        samples.append(sample)
    points = frozenset(point for sample in samples for point in proven_points(sample))
    conventions = Conventions(options, table.delimiter, markers, points)
    open_ended: list[tuple[Column, list[str], Note]] = []
    orders = set()

    def infer(column: Column, sample: list[str], conventions: Conventions) -> None:
        try:
            trial = _trial(column, sample, conventions, spool)
        except Ambiguous as ambiguous:
            open_ended.append((column, sample, ambiguous.note))
            return
        if trial:
            orders.add(trial.reading.order)
            _adopt(column, trial, sample, conventions, spool)
        else:
            tidy_text(column, spool, options.nulls or (), is_first=column is table.columns[0])

    run_all([partial(infer, *pair, conventions) for pair in zip(untyped, samples, strict=True)], table.rows)
    if len(proven := orders - {None}) == 1:
        for column, sample, _ in list(open_ended):
            infer(column, sample, replace(conventions, order=min(filter(None, proven))))
    for column, _, note in open_ended:
        if column.type is None:
            tidy_text(column, spool, options.nulls or ())
            column.notes.append(note)
    settle_zones(untyped, spool)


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


def _trial(column: Column, sample: list[str], conventions: Conventions, spool: Spool) -> Trial | None:
    """The column as numbers, dates or truth values, if it is that. If it nearly is, a note says why not."""
    if kind := conventions.options.types.get(column.name.lower()):
        return stated.trial(kind, column, sample, conventions, spool)
    if column.is_key or not sample:
        return None
    codes = list(filter(CODE.fullmatch, sample))
    figures = [value for value in sample if re.search("[0-9]", value)]
    if 3 * sum(bool(BOOLEANS.fits(value)) for value in sample) >= 2 * len(sample):
        trial = try_reading(BOOLEANS, column, conventions, spool)
    elif codes and all(re.fullmatch(TWO_DIGITS, value) for value in figures) and not is_key_name(column.name):
        trial = try_reading(plain(TWO_DIGITS, "INTEGER", "padded numbers"), column, conventions, spool)
    elif any(code.lstrip("-").startswith("0") for code in codes) or 4 * len(figures) < len(sample):
        trial = None
    else:
        trial = best_trial(column, sample, conventions, spool)
    reason = _objection(column, trial, sample, conventions) if trial else next(map(_code_note, codes), None)
    column.notes += filter(None, [reason])
    if trial and not is_key_name(column.name):
        column.misfits = sum(not CODE.fullmatch(value) for value in trial.strays)
    return None if reason else trial


def _objection(column: Column, trial: Trial, sample: list[str], conventions: Conventions) -> Note | None:
    if codes := list(filter(CODE.fullmatch, trial.odd)):
        return _code_note(codes[0])
    if trial.reading.type == "REAL" and not trial.reading.described and _are_versions(column.name, sample):
        remedy = conventions.options.remedy("types", column.name, value="real")
        return Note(
            "kept", "kept as text, since 2.10 is not 2.1 among versions", f"if they are numbers, {remedy}"
        )
    strays = sum(trial.odd[value] for value in trial.strays)
    words = len(trial.odd) - len(trial.strays)
    most_strays = max(1, MAX_STRAY_SHARE * trial.fitting) * (trial.fitting >= LEAST_FITS_FOR_A_STRAY)
    share = trial.fitting / (trial.fitting + trial.odd.total() or 1)
    are_few = (
        (words <= FEW_WORDS and share >= 1 / 4) or (words <= SOME_WORDS and share >= 1 / 2) or share > 0.9
    )
    is_key = is_key_name(column.name) and trial.reading.kind == "number"
    if trial.odd and (is_key or strays > most_strays or not are_few or trial.fitting < 2):
        unlike = f"{counted(trial.odd.total(), 'value')} unlike {trial.fitting:,} others"
        return Note("kept", "kept as text", f"{unlike} ({examples(trial.strays or trial.odd)})")
    return None


def _are_versions(name: str, sample: Sequence[str]) -> bool:
    if _VERSION_NAME.search(name):
        return True
    tenths = [value[:-2] for value in sample if value.endswith(".10")]
    return any({f"{major}1", f"{major}9"} <= set(sample) for major in tenths)


def _code_note(code: str) -> Note:
    reason = "its leading zeros" if code.lstrip("-").startswith("0") else "more digits than a number holds"
    return Note("kept", f"kept as text for {reason}", examples([code]))


def _adopt(column: Column, trial: Trial, sample: list[str], conventions: Conventions, spool: Spool) -> None:
    reading, written = trial.reading, replace(column)
    column.notes += _notes(column, trial, sample)
    column.type, column.kind, column.unit = reading.type, reading.kind, reading.unit
    column.inferred = not reading.described and not trial.odd
    column.words = list(trial.odd)
    keeps_zeros = column.quoted and reading.type == "REAL"
    if trial.is_respelt or trial.odd or keeps_zeros or trial.markers:
        column.respell(trial.chunks)
    else:
        column.chunks = trial.chunks
    if not (reading.described or keeps_zeros) and column.written:  # 9.50 is not another spelling of 9.5
        pairs = zip(column.written, trial.chunks, strict=True)
        column.written = [spool.keep(only(text(), values().is_null())) for text, values in pairs]
    if reading.kind == "number":
        remove_sentinels(column, written, conventions, spool)


def _notes(column: Column, trial: Trial, sample: list[str]) -> Iterator[Note]:
    reading = trial.reading
    if reading.described and (example := _example(trial, sample)):
        yield Note("converted", f"{reading.described} converted", example)
    elif reading.kind == "number" and column.quoted:
        yield Note("converted", "numbers that the file stores as text")
    if (
        reading.kind == "number"
        and _DATE_NAME.search(column.name)
        and all(map(_SERIAL_DATE.fullmatch, sample))
    ):
        yield Note(
            "remark", f"may be spreadsheet day numbers: date({quote(column.name)} + 2415018.5) gives the date"
        )
    yield from reading.notes
    if trial.markers:
        yield Note(
            "converted", f"{examples(trial.markers)} read as NULL", counted(trial.markers.total(), "row")
        )
    if trial.odd:
        test = f"{identifier(column.name)} = {quote_text(next(iter(trial.odd))[:40])}"
        detail = f"{examples(trial.odd)} in {counted(trial.odd.total(), 'row')}, which {test} still finds"
        yield Note("guess" if trial.strays else "converted", "values unlike the rest are NULL", detail)


def _example(trial: Trial, sample: list[str]) -> str | None:
    """The longest value of the sample that the reading changes, and what it becomes."""
    pairs = zip(sample, trial.reading.convert(strings(sample)).to_pylist(), strict=True)
    changed = [(text, value) for text, value in pairs if value is not None and text != str(value)]
    if not changed:
        return None
    text, value = max(changed, key=lambda pair: len(pair[0]))
    return f"{text!r} is {re.sub(r'(?<=:..)[-+]..:..$', '', str(value))}"
