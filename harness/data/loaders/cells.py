"""What one cell of a sheet looks like, for judging which rows are headers, data and notes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import Literal

from harness.data.loaders.tables import Row
from scouting.notation.numbers import FOOTNOTE

Look = Literal["empty", "figure", "text"]

NULL_MARKERS = frozenset(
    {
        *("na", "n/a", "n.a.", "n.a", "(na)", "<na>", "#n/a", "nan", "nat", "null", "(null)", "\\n", "none"),
        *("nil", "missing", "unknown", "no data", "nodata", "n/d", "not available", "not applicable"),
        *("-", "--", "---", "–", "—", "——", ".", "..", "...", "…", "?", "/", ":", "$-", "$ -"),
        *("*", "**", "***", "****", "*****", "suppressed", "withheld"),
        *("(x)", "(d)", "(s)", "(z)", "[x]", "[c]", "[z]", "[u]", "n.d.", "k.a."),
        *("无", "暂无", "缺失", "未知"),
        *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
    }
)
"""Lower-case ways to write "no value". Among words, most of them are words: NA may be Namibia."""

_CURRENCY = r"[$£¥￥\u20a0-\u20c0]"
_FIGURE = re.compile(
    rf"[-+−±(△▲]? ?{_CURRENCY}? ?[-−(]?[.,]?\d[\d.,'’\s]*(e[-+]?\d+|[%kmb万亿元]|{_CURRENCY})?[-)]?"
    rf"(?:{FOOTNOTE})?"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ t]\d\d?:.*)?",
    re.IGNORECASE,
)
_PERIOD = re.compile(
    r"((1[89]|2[01])\d\d(\d\d|[-/]\d\d?[-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4})"
    rf"(?:{FOOTNOTE}| \d\))?"
)


@lru_cache(maxsize=4096)
def look(cell: str) -> Look:
    """A figure is a number or a date. A null marker counts as empty."""
    cell = cell.strip()
    if not cell or cell.lower() in NULL_MARKERS:
        return "empty"
    return "figure" if _FIGURE.fullmatch(cell) else "text"


def is_period(cell: str) -> bool:
    """A year or a date: a figure that often heads a column."""
    return bool(_PERIOD.fullmatch(cell.strip()))


def filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip()]


def is_blank(row: Row) -> bool:
    """Empty, or a rule drawn with dashes."""
    text = "".join(row).strip()
    return not text or (("---" in text or "===" in text or "___" in text) and not text.strip("-=_+:| "))


def cell_at(row: Row, position: int) -> str:
    return row[position].strip() if position < len(row) else ""


def figure_columns(rows: Sequence[Row]) -> set[int]:
    """The columns where figures are at least twice as common as text."""
    columns = ([*map(look, column)] for column in zip_longest(*rows, fillvalue=""))
    return {p for p, looks in enumerate(columns) if looks.count("figure") >= max(1, 2 * looks.count("text"))}


def words_over(row: Row, figures: set[int]) -> int:
    """How many cells of a row hold text in a column of figures."""
    return sum(look(cell_at(row, position)) == "text" for position in figures)


def are_labels(figures: Sequence[str], *, is_first: bool) -> bool:
    """Whether a column's figures name things, as years, codes and serial numbers do, and measure nothing."""
    figures = [figure.strip() for figure in figures]
    if not all(figure.isdecimal() and len(figure) < 19 for figure in figures):
        return all(map(is_period, figures))
    numbers = [int(figure) for figure in figures]
    if any(figure.startswith("0") and len(figure) > 1 for figure in figures):
        return True
    if all(number % 50 == 0 for number in numbers):
        return False
    is_serial = len(numbers) > 1 and all(0 < b - a <= 3 for a, b in pairwise(numbers))
    is_long = len({len(figure) for figure in figures}) == 1 and len(figures[0]) > 5
    is_code = is_long and len(figures) > 2 and sum(number % 10 > 0 for number in numbers) > len(numbers) / 2
    return (
        is_first
        or all(map(is_period, figures))
        or (is_serial and (numbers[0] == 1 or numbers[0] > 99))
        or (is_code and len({figure[:2] for figure in figures}) == 1)
    )
