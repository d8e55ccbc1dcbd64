"""Telling a row of totals from the rows that it adds up."""

import math
import re
from collections.abc import Sequence

from harness.data.loaders.cells import cell_at, figure_columns, look
from harness.data.loaders.tables import Row
from harness.data.loaders.wording import examples, line

MAX_TOTAL_ROWS = 3
GLANCE = 12
PARTS_OF_AN_UNNAMED_TOTAL = range(3, 500)
_WORDS = (
    r"(grand |sub-? ?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|итого|всего|[合总總小共]\s*[计計]"
)
_ONLY_TOTAL = re.compile(rf"\W*({_WORDS})\W*", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(rf"\b({_WORDS}|all|overall)\b|[合总總小]计", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|mean|median|平均值?)\W*", re.IGNORECASE)


def split_totals(rows: Sequence[Row]) -> tuple[int, list[str]]:
    """How many rows remain once the totals at the end are set aside, and notes on all totals."""
    end = len(rows)
    for position in range(len(rows) - 1, max(0, len(rows) - 1 - MAX_TOTAL_ROWS), -1):
        if _is_total(rows[position], rows[:position]):
            end = position
        elif not _STATISTIC.fullmatch(_label(rows[position])):
            break
    notes = [f"totals row set aside: {line(row)}" for row in rows[end:]]
    if end - 1 in PARTS_OF_AN_UNNAMED_TOTAL:
        ends = {"first": (rows[0], rows[1:end]), "last": (rows[end - 1], rows[: end - 1])}
        notes += [
            f"the {place} row is the sum of the others; leave it out of sums: {line(row)}"
            for place, (row, others) in ends.items()
            if look(row[0]) == "text" and _stands_out(row, others[:GLANCE]) and _sums(row, others)
        ]
    inner = (cell.strip() for row in rows[:end] for cell in row[:2] if _ONLY_TOTAL.fullmatch(cell))
    if found := examples(dict.fromkeys(inner)):
        notes.append(f"rows labelled {found} were kept and may add up other rows; leave them out of sums")
    return end, notes


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    """A bare "Total" is believed. A longer label, or none, needs figures that add up."""
    label = _label(row)
    if _ONLY_TOTAL.fullmatch(label):
        place = next(position for position, cell in enumerate(row) if cell.strip() == label)
        is_category = any(cell_at(other, place) == label for other in above)
        words = sum(look(cell) == "text" and not any(map(str.isdigit, cell)) for cell in row)
        if not is_category and words == 1 and any(any(map(str.isdigit, cell)) for cell in row):
            return not _falls_short(row, above)
    unlabelled = not label and not cell_at(row, 0) and len(above) > 2 and all(cell_at(r, 0) for r in above)
    if len(above) < 2 or not (unlabelled or _MENTIONS_TOTAL.search(label)):
        return False
    return _sums(row, above)


def _falls_short(row: Row, above: Sequence[Row]) -> bool:
    """Whether every figure is a count below one of its parts: Total is also a company, and a kind of loss."""
    figures = figure_columns([row])
    return bool(figures) and all(
        row[p].strip().isdecimal()
        and all(cell_at(other, p).isdecimal() for other in above)
        and _amount(row[p], ".") < max(_amount(other[p], ".") for other in above)
        for p in figures
    )


def _stands_out(row: Row, others: Sequence[Row]) -> bool:
    """Whether half of a row's figures are the largest of their columns. Cheaper than adding up."""
    figures = figure_columns([row])
    largest = (all(_amount(row[p], ".") >= _amount(cell_at(o, p), ".") for o in others) for p in figures)
    return 2 * sum(largest) >= len(figures)


def _sums(row: Row, others: Sequence[Row]) -> bool:
    """Whether at least half of a row's figures are the sums of their columns."""
    figures = figure_columns([row])
    adding_up = sum(_adds_up(row[p], [cell_at(other, p) for other in others]) for p in figures)
    return adding_up > 0 and 2 * adding_up >= len(figures)


def _label(row: Row) -> str:
    return next((cell.strip() for cell in row if look(cell) == "text" and any(map(str.isalpha, cell))), "")


def _adds_up(total: str, parts: Sequence[str]) -> bool:
    for point in ".,":
        amounts = [amount for part in parts if (amount := _amount(part, point))]
        if len(amounts) > 1 and math.isclose(sum(amounts), _amount(total, point), rel_tol=1e-4):
            return True
    return False


def _amount(cell: str, point: str) -> float:
    try:
        return float(re.sub(rf"[^\d{point}-]", "", cell.replace("(", "-")).replace(",", "."))
    except ValueError:
        return 0.0
