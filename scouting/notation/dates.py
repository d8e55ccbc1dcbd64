"""Days, months and quarters, in digits or with a month's name in any language."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from typing import Literal

from scouting.notation.cldr import folded, locale
from scouting.notation.clocks import CLOCK, OFFSET

Order = Literal["dmy", "mdy", "ymd"]

MOMENT = (
    rf"^(?P<day>.{{5,48}}?)(?:(?P<lead>[^0-9]{{1,10}})(?P<clock>{CLOCK})(?P<fraction>[.,][0-9]+)?"
    rf"(?P<half> ?[^-+0-9]{{0,9}}?) ?(?P<offset>{OFFSET})?)?$"
)
"""Any text, cut into what may be a day, a time and an offset."""
YEARS_AHEAD = 25
"""How far into the future a year of two digits reaches, unless a style says otherwise."""

_NUMERIC = re.compile(
    r"(?:[^\W\d]{2,10}\.?,? )?([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})\.?(?: ?[гр]\.?)?"
)
_EASTERN = re.compile(r"([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월](?: ?([0-9]{1,2}) ?(?:[日일号]\D{0,5})?)?")
_TOKEN = re.compile(r"[0-9]+|[^0-9\s,./'’()-]+")
_YEAR_MONTH = re.compile(r"([12][0-9]{3})(?:[-/]|\. | ?M)([0-9]{1,2})\.?|([0-9]{1,2})[-/]([12][0-9]{3})")
_QUARTER = re.compile(
    r"(?:[QTK](?P<a>[1-4])|(?P<b>[1-4])\.? ?[QT])[-/ ]?(?P<late>[12][0-9]{3})"
    r"|(?P<early>[12][0-9]{3})(?:[-/ ]?Q(?P<c>[1-4])|年第?(?P<d>[1-4一二三四])季度)"
)
_SHORT_WORD = 3  # of, de, th, г.


MONTHS = [name.lower() for name in calendar.month_name[1:]]
MONTH = "(?:" + "|".join(f"{name}|{name[:3]}" for name in MONTHS) + r"|sept)\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_IN_TEXT = re.compile(
    r"(?<!\d)\d{4} ?[-/年] ?\d{1,2} ?[-/月] ?\d{1,2}(?!\d)日?"
    rf"|\b{_DAY} (?:day )?(?:of )?{MONTH},? (?:of |in )?\d{{4}}\b|\b{MONTH} (?:the )?{_DAY},? \d{{4}}\b",
    re.I,
)


@dataclass(frozen=True)
class Style:
    """What a date's own text may leave open."""

    order: Order = "dmy"
    language: str = "en"
    last_year: int | None = None
    """The latest that a year of two digits may be."""

    def year(self, digits: str) -> int:
        if len(digits) != 2:
            return int(digits) if len(digits) == 4 else 0
        last = self.last_year or date.today().year + YEARS_AHEAD
        return last - (last - int(digits)) % 100


def numeric_parts(text: str) -> tuple[str, str, str, str] | None:
    """The three numbers of 31/01/2024, and their separator."""
    match = _NUMERIC.fullmatch(text)
    return (match[1], match[3], match[4], match[2]) if match else None


def named_parts(text: str) -> tuple[list[str], list[str]]:
    """The numbers and the words of a text."""
    tokens = _TOKEN.findall(text)
    numbers = [token for token in tokens if "0" <= token[0] <= "9"]
    return numbers, [token for token in tokens if token not in numbers]


@lru_cache(maxsize=2**16)
def read_day(text: str, style: Style) -> date | None:
    if parts := numeric_parts(text):
        order = "ymd" if len(parts[0]) == 4 else style.order
        year, month, day = (parts[order.index(part)] for part in "ymd")
        return _day(style.year(year), int(month), day)
    if match := _EASTERN.fullmatch(text):
        return _day(int(match[1]), int(match[2]), match[3] or "0")
    numbers, words = named_parts(text)
    if len(numbers) != 2 or not (number := _month_among(words, style.language)):
        return None
    day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
    return _day(style.year(year), number, day)


def dates(text: str) -> Iterator[tuple[re.Match[str], date]]:
    """Those in running text that name a day, a month and a year beyond doubt."""
    for match in _IN_TEXT.finditer(text):
        if day := read_day(re.sub(" (?=[-/])", "", match[0]), Style()):
            yield match, day


def read_month(text: str, style: Style) -> date | None:
    """The first day of Mar 2024, Mar-24, 03/2024 or 2024年3月."""
    if match := _YEAR_MONTH.fullmatch(text):
        return _day(int(match[1] or match[4]), int(match[2] or match[3]), "1")
    if match := _EASTERN.fullmatch(text):
        return None if match[3] else _day(int(match[1]), int(match[2]), "1")
    numbers, words = named_parts(text)
    if len(numbers) != 1 or not (number := _month_among(words, style.language)):
        return None
    return _day(style.year(numbers[0]), number, "1")


def read_quarter(text: str) -> str | None:
    """Q1 2024, 1T2024 or 2024年第一季度 as 2024-Q1."""
    if not (match := _QUARTER.fullmatch(text)):
        return None
    number = next(filter(None, map(match.group, "abcd")))
    return f"{match['late'] or match['early']}-Q{'1234一二三四'.index(number) % 4 + 1}"


@lru_cache(maxsize=4096)
def month_number(word: str, language: str, *, loosely: bool = False) -> int | None:
    """By its name or the start of it. `loosely` also takes a few of its letters, as in Mrz."""
    word, names = folded(word), _months(language)
    if word in names or len(word) < _SHORT_WORD:
        return names.get(word)
    found = {number for name, number in names.items() if name.startswith(word)}
    if loosely and not found and len(word) == _SHORT_WORD:
        letters = re.compile(".*".join(map(re.escape, word)))
        found = {number for name, number in names.items() if letters.match(name)}
    return found.pop() if len(found) == 1 else None


def _month_among(words: list[str], language: str) -> int | None:
    """The other words must be short, or name a weekday, which comes first: mar, 5 ene is in January."""
    for loosely in (False, True)[: 1 + (language != "en")]:
        for word in reversed(words):
            if number := month_number(word, language, loosely=loosely):
                others = (folded(other) for other in words if other != word)
                known = all(len(other) <= _SHORT_WORD or other in _weekdays(language) for other in others)
                return number if known else None
    return None


def _day(year: int, month: int, day: str) -> date | None:
    try:
        return date(year, month, int(day)) if len(day) <= 2 else None
    except ValueError:
        return None


@cache
def _months(language: str) -> dict[str, int]:
    return {
        folded(name.split()[-1]): number
        for widths in locale(language).months.values()
        for width in ("wide", "abbreviated")
        for number, name in widths[width].items()
        if not any(map(str.isdigit, name))
    }


@cache
def _weekdays(language: str) -> set[str]:
    names = (name for widths in locale(language).days.values() for name in widths["wide"].values())
    words = {folded(word) for name in names for word in named_parts(name)[1]}
    return {word[:end] for word in words for end in range(len(word) + 1)}
