"""From the scattered values of a sheet to rows of text, with notes on what the rows cannot show."""

import datetime as dt
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby, pairwise
from operator import itemgetter

from harness.data.loaders.cells import are_labels, look
from harness.data.loaders.limits import MAX_SHEET_CELLS, Unreadable, check_columns
from harness.data.loaders.sheets.formats import moment
from harness.data.loaders.sheets.sheet import Sheet, Span
from harness.data.loaders.tables import Row
from harness.data.loaders.wording import counted, examples, line
from scouting.notes import Note

MAX_GAP_ROWS = 3
STRAY_DISTANCE = 1_000
NEAR_DAYS = 3_653
_DAY = re.compile(r"\d{4}-\d\d-\d\d( \d\d:.*)?")
_DAY_NUMBER = re.compile(r"\d{5}(\.\d+)?")
_PERCENTAGE = re.compile(r"\s*(-?\d+(?:[.,]\d+)?)\s*[%％]\s*")
_EMPTY_CELL_BYTES = 8


def flatten(sheet: Sheet) -> tuple[dict[int, Row], list[Note]]:
    """The rows by their number from 0, and the notes. Long gaps shrink, and the sheet is used up."""
    notes = [Note("set-aside", text) for text in _drop_strays(sheet)]
    notes += [*(Note("remark", text) for text in _marked_rows(sheet)), *_unread(sheet)]
    numbers, columns = _kept(sheet.rows, MAX_GAP_ROWS), _kept(set().union(*sheet.rows.values()), 1)
    check_columns(len(columns))
    if len(numbers) * len(columns) > MAX_SHEET_CELLS:
        raise Unreadable(f"a sheet spans more than {MAX_SHEET_CELLS:,} cells; save it as CSV")
    sheet.room.take(_EMPTY_CELL_BYTES * len(sheet.rows) * len(columns))
    for mend in (_unify_days, _unify_percentages, _fill_merged):
        notes += [Note("converted", text) for text in mend(sheet)]
    blank = [""] * len(columns)
    return {
        number: [cells.get(column, "") for column in columns]
        if (cells := sheet.rows.pop(number, None))
        else blank
        for number in numbers
    }, notes


def _kept(used: Iterable[int], gap: int) -> list[int]:
    """The used places in order, each after at most `gap` of the empty ones before it."""
    return [
        place
        for before, at in pairwise([-1, *sorted(used)])
        for place in range(max(before + 1, at - gap), at + 1)
    ]


def _drop_strays(sheet: Sheet) -> Iterator[str]:
    numbers = sorted(sheet.rows)
    strays: list[str] = []
    while (
        len(numbers) > 2 and numbers[-1] - numbers[-2] > STRAY_DISTANCE and len(sheet.rows[numbers[-1]]) == 1
    ):
        strays += sheet.rows.pop(numbers.pop()).values()
    if strays:
        yield f"{counted(len(strays), 'stray cell')} far under the table left out: {examples(strays)}"


def _marked_rows(sheet: Sheet) -> Iterator[str]:
    numbers = sorted(sheet.rows)
    hidden = (
        numbers[bisect_right(numbers, rows.start - 1) : bisect_right(numbers, rows.stop - 1)]
        for rows in sheet.hidden_rows
    )
    marked = {
        "hidden or filtered out": [number for some in hidden for number in some],
        "with struck-out cells": sorted(sheet.struck_rows.intersection(numbers)),
    }
    for how, rows in marked.items():
        if rows:
            first = line(sheet.rows[rows[0]].values())
            yield f"{counted(len(rows), 'row')} {how} in the workbook, loaded like the others: {first}"


def _unread(sheet: Sheet) -> Iterator[Note]:
    if sheet.errors:
        yield Note(
            "converted", f"{counted(len(sheet.errors), 'cell')} with an error such as #DIV/0!, read as NULL"
        )
    if sheet.formulas:
        cells = (
            f"{counted(len(sheet.formulas), 'cell')} with a formula that was never calculated, read as NULL"
        )
        yield Note("guess", cells, "open and save the workbook in a spreadsheet program")


def _down(sheet: Sheet, column: int) -> list[dict[int, str]]:
    return [cells for _, cells in sorted(sheet.rows.items()) if column in cells]


def _unify_days(sheet: Sheet) -> Iterator[str]:
    """A date that has lost its format is a count of days, near those of the dates around it."""
    changed = 0
    for column in sheet.kinds["date"] & sheet.kinds["plain"]:
        marked = [(cells[column][0].isdigit(), cells) for cells in _down(sheet, column)]
        for is_figure, group in groupby(marked, itemgetter(0)):
            run = [cells for _, cells in group]
            dated = [cells[column] for cells in run if _DAY.fullmatch(cells[column])]
            bare = [cells for cells in run if _DAY_NUMBER.fullmatch(cells[column])]
            is_heading = dated == [run[0][column]]
            if not (is_figure and dated and bare) or is_heading or len(dated) + len(bare) < len(run):
                continue
            first, last = (
                (dt.datetime.fromisoformat(day[:10]) - sheet.epoch).days for day in (min(dated), max(dated))
            )
            if all(first - NEAR_DAYS <= float(cells[column]) <= last + NEAR_DAYS for cells in bare):
                changed += len(bare)
                for cells in bare:
                    cells[column] = moment(float(cells[column]), sheet.epoch)
    if changed:
        yield f"{counted(changed, 'day number')} among dates read as dates"


def _unify_percentages(sheet: Sheet) -> Iterator[str]:
    """A percentage typed as text joins the scale of those stored as fractions."""
    for column in sheet.kinds["percent"]:
        for cells in _down(sheet, column):
            if match := _PERCENTAGE.fullmatch(cells[column]):
                cells[column] = repr(float(Decimal(match[1].replace(",", ".")) / 100))
    if sheet.kinds["percent"]:
        yield "cells that the workbook shows as percentages hold fractions: 5% is 0.05"


def _fill_merged(sheet: Sheet) -> Iterator[str]:
    """A label merged downwards belongs to every row that it covers. An amount is there only once."""
    numbers = sorted(sheet.rows)
    by_column: dict[int, list[Span]] = defaultdict(list)
    for span in sheet.merged:
        if span.bottom > span.top and span.left in sheet.rows.get(span.top, ()):
            by_column[span.left].append(span)
    amounts = []
    for column, spans in by_column.items():
        labels = column in sheet.kinds["percent"] or _holds_labels(sheet, column, spans)
        for span in spans:
            value = sheet.rows[span.top][column]
            if not labels and look(value) == "figure" and not _DAY.fullmatch(value):
                amounts.append(value)
                continue
            for number in numbers[bisect_right(numbers, span.top) : bisect_right(numbers, span.bottom)]:
                sheet.put(number, column, value)
    if amounts:
        yield f"an amount merged over several rows is in the first of them only: {examples(amounts)}"


def _holds_labels(sheet: Sheet, column: int, spans: Sequence[Span]) -> bool:
    values = [cells[column] for cells in _down(sheet, column)]
    is_first = all(min(sheet.rows[span.top]) == column for span in spans)
    return are_labels([value for value in values if look(value) == "figure"], is_first=is_first)
