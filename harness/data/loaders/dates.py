"""Reading dates and times in other spellings as ISO 8601, which SQLite compares and computes with."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import each_distinct, literal, only

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?: [0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?)?$"
_PARTS = re.compile(
    r"^(?P<day>.{6,32}?)(?:(?:T|,? +)(?P<clock>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)(?P<fraction>\.[0-9]+)?"
    r" ?(?P<half>[AaPp][Mm])? ?(?P<zone>Z|UTC|GMT|[-+][0-9]{2}(?::?[0-5][0-9])?)?)?$"
)
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.]|年)(\d\d?)(?:[-/.]|月)(\d\d?)日?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=/)\d\d)")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<month>[a-z]{3,9})\.?"
_NAMED = [
    re.compile(rf"{_WEEKDAY}{_DAY}\.?[- /]?{_MONTH},?[- /]?(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_WEEKDAY}{_MONTH}[- ]?{_DAY}(?:, ?|[- ])(?P<year>\d{{4}})"),
]
_CENTURY_PIVOT = 69


@dataclass(frozen=True)
class Dates:
    day_first: bool
    type = "TEXT"

    def fits(self, value: str) -> bool:
        parts = _PARTS.match(value)
        return bool(parts and _day(self.day_first, parts["day"]))

    def convert(self, text: pa.Array) -> pa.Array:
        if pc.all(pc.match_substring_regex(text, _ISO)).as_py():
            return text
        day, clock, fraction, half, zone = pc.extract_regex(text, _PARTS.pattern).flatten()
        clock = each_distinct(_concat(clock, half), _clock)
        moment = _concat(each_distinct(day, partial(_day, self.day_first)), clock)
        zoned = pc.not_equal(zone, literal(""))
        if pc.any(zoned).as_py():
            instants = _concat(only(moment, zoned), each_distinct(zone, _offset)).cast(
                pa.timestamp("s", "UTC")
            )
            moment = pc.if_else(zoned, instants.cast(pa.timestamp("s")).cast(pa.string()), moment)
        return _concat(moment, fraction)


def date_readings(sample: Sequence[str]) -> Iterator[Dates]:
    yield Dates(day_first=False)
    if any(map(has_year_last, sample)):
        yield Dates(day_first=True)


def has_year_last(value: str) -> bool:
    return bool(_YEAR_LAST.match(value))


def date_remarks(reading: Dates, sample: Sequence[str]) -> Iterator[str]:
    """What an example does not show."""
    parts = [match for value in sample if (match := _PARTS.match(value)) and reading.fits(value)]
    if any(has_year_last(part["day"]) for part in parts):
        yield "day first" if reading.day_first else "month first"
    if any(not re.search(r"\d{4}", part["day"]) for part in parts):
        yield f"two-digit years taken as 19{_CENTURY_PIVOT} to 20{_CENTURY_PIVOT - 1}"
    if any(part["zone"] for part in parts):
        yield "in UTC"


@lru_cache(maxsize=2**16)
def _day(day_first: bool, text: str) -> str | None:
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, match.groups())
    elif match := _YEAR_LAST.fullmatch(text):
        day, month = (int(match[1]), int(match[3]))[:: 1 if day_first else -1]
        year = _year(match[4])
    elif match := _NAMED[0].fullmatch(text.lower()) or _NAMED[1].fullmatch(text.lower()):
        month = next((n for n, name in enumerate(_MONTHS, 1) if name.startswith(match["month"])), 0)
        year, day = _year(match["year"]), int(match["day"])
    else:
        return None
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


def _year(text: str) -> int:
    return int(text) if len(text) > 2 else int(text) + (1900 if int(text) >= _CENTURY_PIVOT else 2000)


def _clock(text: str) -> str | None:
    if not text:
        return ""
    hour, minute, second, *_ = [*map(int, text.rstrip("AaPpMm").split(":")), 0]
    if text[-1] in "Mm":
        hour = hour % 12 + (12 if text[-2] in "Pp" else 0)
    return f" {hour:02}:{minute:02}:{second:02}" if hour < 24 and max(minute, second) < 60 else None


def _offset(zone: str) -> str | None:
    if not zone.startswith(("+", "-")):
        return "Z"
    return zone if int(zone[1:3]) < 24 else None


def _concat(left: pa.Array, right: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(left, right, literal(""))
