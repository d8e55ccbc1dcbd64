"""Columns of dates, months, quarters and times, respelt so that they sort and compute in SQLite."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import each_distinct, joined, matching
from harness.data.loaders.tables import Column
from harness.data.loaders.types.reading import Ambiguous, Conventions, Reading
from harness.data.loaders.wording import examples
from scouting.notation import clocks
from scouting.notation.cldr import OTHERS
from scouting.notation.dates import (
    MOMENT,
    Order,
    Style,
    named_parts,
    numeric_parts,
    read_day,
    read_month,
    read_quarter,
)
from scouting.notes import Note

ISO = r"[0-9]{4}-[01][0-9]-[0-3][0-9](?: [0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?)?|-?infinity"
MOST_DAYS = 40_000
LEAST_IN_ORDER = 5
TIGHTER = 10
"""A year comes first only if that brings the dates this many times closer together."""

_MOMENT = re.compile(MOMENT)
_BIRTH = re.compile(r"(?i)birth|born|\bdob\b|geb|naiss|nacim|nasc|出生")
_MONTH_AND_YEAR = re.compile(
    r".*(?<![0-9])(1[89]|2[01])[0-9]{2}(?![0-9]).*|[^\W\d]{3,9}\.?( ?['’]|-)[0-9]{2}"
)
_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


def date_readings(sample: Sequence[str], column: Column, conventions: Conventions) -> Iterator[Reading]:
    """Raises `Ambiguous`."""
    if any(re.fullmatch(ISO, value) for value in sample):
        yield Reading("datetime", "TEXT", re.compile(ISO).fullmatch, partial(matching, pattern=ISO), "dates")
    days = [match["day"] for match in map(_MOMENT.match, sample) if match and _may_be_day(match["day"])]
    if 2 * len(days) >= len(sample):
        yield from _days(days, column, conventions)
    months = [value for value in sample if _MONTH_AND_YEAR.fullmatch(value) and len(value.split()) < 5]
    if 2 * len(months) >= len(sample):
        yield Reading.by_value("quarter", "quarters", read_quarter)
        for style in _languages(months, read_month):
            yield Reading.by_value("month", "months", partial(_month, style))
    if 2 * sum(":" in value for value in sample) >= len(sample):
        yield from _times(sample)


def _may_be_day(text: str) -> bool:
    """By its shape, which spares a look at the months of every language. 1.2.10 is a version."""
    if parts := numeric_parts(text):
        return parts[3] == "/" or len(text) > 7
    numbers, words = named_parts(text)
    sizes = sorted(map(len, numbers))
    return 0 < len(words) < 5 and (sizes[-1:] == [4] or sizes[1:] == [2]) and 1 < len(sizes) < 4


def _languages(values: list[str], read: Callable[[str, Style], date | None]) -> Iterator[Style]:
    """The first that reads most of the values. English comes first, and may spare loading the others."""
    best, most = Style(), 0
    has_words = any(named_parts(value)[1] for value in values)
    for style in (Style(language=language) for language in ("en", *OTHERS * has_words)):
        count = sum(bool(read(value, style)) for value in values)
        best, most = (style, count) if count > most else (best, most)
        if most == len(values):
            break
    yield from [best] * bool(most)


def _days(days: list[str], column: Column, conventions: Conventions) -> Iterator[Reading]:
    proven, remarks = None, []
    open_ended = [day for day in days if (parts := numeric_parts(day)) and len(parts[0]) < 3]
    style = Style() if open_ended else next(_languages(days, read_day), None)
    if style is None:
        return
    if open_ended or not all(re.search("[0-9]{4}", day) for day in days):
        every = _distinct_days(column)
        if open_ended:
            order, is_proven = _order(every, column, conventions)
            style, proven = replace(style, order=order), order if is_proven else None
            remarks.append(_WORDS[order])
        style = _with_century(style, every, column.name)
        remarks += [f"two-digit years up to {style.last_year}"] * bool(style.last_year)

    def fits(value: str) -> bool:
        return bool((match := _MOMENT.match(value)) and read_day(match["day"], style))

    described = f"dates ({', '.join(remarks)})" if remarks else "dates"
    yield Reading("datetime", "TEXT", fits, partial(_convert, style=style), described, order=proven)


def _distinct_days(column: Column) -> list[str]:
    """In the order of the rows."""
    days: dict[str, None] = {}
    for array in column.arrays():
        parts = pc.extract_regex(pc.utf8_trim_whitespace(array.unique()), MOMENT).flatten()
        days.update(dict.fromkeys(parts[0].drop_null().unique().to_pylist()[:MOST_DAYS]))
        if len(days) > MOST_DAYS:
            break
    return list(days)


def _order(days: list[str], column: Column, conventions: Conventions) -> tuple[Order, bool]:
    """The order of day, month and year, and whether the column itself proves it."""
    if stated := conventions.options.dates:
        return stated, False
    orders: tuple[Order, ...] = ("dmy", "mdy", "ymd")
    read = {order: _read(days, _with_century(Style(order), days, column.name)) for order in orders}
    best = [order for order in orders if len(read[order]) == max(map(len, read.values()))]
    if len(best) > 1 and best[-1] == "ymd" and read["ymd"]:
        spans = [(max(read[order]) - min(read[order])).days for order in best]
        best = best[-1:] if TIGHTER * spans[-1] < min(spans[:-1]) else best[:-1]
    if len(best) == 1 or read[best[0]] == read[best[1]]:
        return best[0], len(best) == 1
    if conventions.order in best:
        return conventions.order, False
    in_order = [order for order in best if sorted(read[order]) in (read[order], read[order][::-1])]
    if len(in_order) == 1 and len(days) >= LEAST_IN_ORDER:
        return in_order[0], False
    if conventions.delimiter == ";" or all("." in day for day in days):  # no one writes the month first so
        return "dmy", False
    remedy = conventions.options.remedy("dates", value="dmy")
    detail = f'{examples(days)}; {remedy} (or "mdy")'
    raise Ambiguous(
        Note("guess", "dates kept as text, since either the day or the month may be first", detail)
    )


def _read(days: Iterable[str], style: Style) -> list[date]:
    return [found for day in days if (found := read_day(day, style))]


def _with_century(style: Style, days: list[str], name: str) -> Style:
    """Years of two digits are put as close together as they can be, and births in the past."""
    years = sorted(
        {day.year % 100 for day in _read((d for d in days if not re.search("[0-9]{4}", d)), style)}
    )
    if not years:
        return style
    latest, _ = max(pairwise([*years, years[0] + 100]), key=lambda pair: pair[1] - pair[0])
    born = Style(last_year=date.today().year) if _BIRTH.search(name.replace("_", " ")) else None
    return replace(style, last_year=(born or style).year(f"{latest:02}"))


def _convert(text: pa.Array, style: Style) -> pa.Array:
    """Each time keeps its own clock, and its offset after it."""
    day, lead, clock, fraction, half, offset = pc.extract_regex(text, MOMENT).flatten()
    timed = joined(pc.replace_substring_regex(lead, r"^[\x00-\x7f]+$", ""), clock, half)
    return joined(
        each_distinct(day, lambda each: found.isoformat() if (found := read_day(each, style)) else None),
        each_distinct(timed, lambda each: each and (time := clocks.time_of_day(each)) and f" {time}"),
        pc.replace_substring_regex(pc.replace_substring(fraction, ",", "."), r"^\.0+$", ""),
        each_distinct(offset, lambda each: each and clocks.offset(each)),
    )


def _month(style: Style, text: str) -> str | None:
    month = read_month(text, style)
    return month.isoformat()[:7] if month else None


def _times(sample: Sequence[str]) -> Iterator[Reading]:
    def padded(text: str) -> str | None:
        parts = clocks.elapsed_parts(text)
        return (
            text.zfill(len(text) + 2 - len(parts[1]))
            if parts and not parts[0] and int(parts[1]) < 24
            else None
        )

    def of_day(text: str) -> str | None:
        time = clocks.time_of_day(text) if not re.search(r"[^\W\d_]{5}|[-−+]", text) else None
        return time if time is None or has_seconds else time.removesuffix(":00")

    has_seconds = any(value.count(":") > 1 for value in sample)
    yield Reading.by_value("time", "times", padded)
    yield Reading.by_value(
        "duration", "lengths of time", lambda text: text if clocks.elapsed_parts(text) else None
    )
    yield Reading.by_value("time", "times of day", of_day)
