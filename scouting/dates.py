"""Columns of dates: how they are spelt, and the range that they cover."""

import re
from collections.abc import Iterator
from itertools import islice

from scouting.briefing import Finding
from scouting.sample import ColumnSample
from scouting.spelling import literal, literals

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
YEAR, MONTH, DAY = r"(?P<y>\d{4})", r"(?P<m>0?[1-9]|1[0-2])", r"(?P<d>0?[1-9]|[12]\d|3[01])"
NAMED = rf"(?P<m>{'|'.join(MONTHS)})[a-z]*\.?"
CLOCK = r"(?:[ T,]+\d\d?:\d\d.{0,20})?"
ISO, COMPACT = "YYYY-MM-DD", "YYYYMMDD"
FORMATS = {
    name: re.compile(pattern + CLOCK, re.IGNORECASE)
    for name, pattern in {
        ISO: rf"{YEAR}-(?P<m>\d\d)(?:-(?P<d>\d\d))?",
        "YYYY/M/D": rf"{YEAR}[-/.]{MONTH}[-/.]{DAY}",
        "YYYY年M月D日": rf"{YEAR}年{MONTH}月(?:{DAY}日)?",
        "D/M/YYYY": rf"{DAY}[-/.]{MONTH}[-/.]{YEAR}",
        "M/D/YYYY": rf"{MONTH}[-/.]{DAY}[-/.]{YEAR}",
        "Month D, YYYY": rf"{NAMED} ?(?:{DAY}(?:, ?| ))?{YEAR}",
        "D Month YYYY": rf"{DAY}[- ]{NAMED}[- ]{YEAR}",
        COMPACT: r"(?P<y>(?:19|20)\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)?",
    }.items()
}
SHAPE = re.compile(r"\d{4}[-/.年]\d|(\d\d?[-/. ])?(\d\d?|[A-Za-z]{3,9}\.? ?\d{0,2})[-/., ]+\d{4}\b")
EPOCHS = {"seconds": 1, "milliseconds": 1000}
EPOCH_RANGE = (3e8, 4e9)  # 1979 to 2096


def formats_of(value: object) -> list[str]:
    return [name for name, pattern in FORMATS.items() if pattern.fullmatch(str(value))]


def holds_dates(column: ColumnSample) -> bool:
    """Judged by the first few values, most of which must be dates."""
    if not column.is_text and not (column.is_whole and column.says.is_time):
        return False
    first = [str(value) for value in islice(column.counts, 5)]
    likely = [text for text in first if column.says.is_time or SHAPE.match(text)]
    return 2 * sum(any(pattern.fullmatch(text) for pattern in FORMATS.values()) for text in likely) > len(
        first
    )


def is_time(column: ColumnSample) -> bool:
    return (column.says.is_time and not column.is_measure) or holds_dates(column)


def date_findings(column: ColumnSample) -> Iterator[Finding]:
    """Nothing for ISO dates, whose range shows their form and which SQL reads as they are."""
    if column.is_whole and column.says.is_time:
        yield from epochs(column)
    if not holds_dates(column):
        return
    texts = list(map(str, column.counts))
    if all(map(FORMATS[ISO].fullmatch, texts)):
        return
    fitting = [name for name, pattern in FORMATS.items() if all(map(pattern.fullmatch, texts))]
    evidence = f"{len(texts)} distinct values read"
    if len(fitting) == 1:
        days = sorted(map(day, filter(None, map(FORMATS[fitting[0]].fullmatch, texts))))
        form = fitting[0] if fitting[0] != COMPACT else COMPACT[: len(texts[0])]
        caution = "" if fitting[0] == COMPACT else "; they do not sort as dates"
        claim = f"dates as {form}, {days[0]} to {days[-1]}{caution}"
    elif fitting:
        claim, evidence = "dates that may be D/M/YYYY or M/D/YYYY", "no day is over 12"
    else:
        examples = {tuple(formats_of(text)[:1]): text for text in texts}
        claim = f"dates in mixed forms: {literals(examples.values())}"
    yield column.table.finding("dates", claim, evidence)


def day(match: re.Match[str]) -> str:
    month = int(match["m"]) if match["m"].isdecimal() else MONTHS.index(match["m"].casefold()) + 1
    return f"{match['y']}-{month:02}" + (f"-{int(match['d']):02}" if match["d"] else "")


def epochs(column: ColumnSample) -> Iterator[Finding]:
    low, high = min(column.counts), max(column.counts)
    for unit, scale in EPOCHS.items():
        if EPOCH_RANGE[0] * scale < low and high < EPOCH_RANGE[1] * scale:
            seconds = "x" if scale == 1 else f"x / {scale}"
            evidence = f"its name, and values from {literal(low)} to {literal(high)}"
            yield column.table.finding(
                "dates", f"Unix {unit}: use datetime({seconds}, 'unixepoch')", evidence
            )
