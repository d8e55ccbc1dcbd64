"""The dates of a document, which may give its year only once and has one order for day and month."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from scouting.notation.dates import MONTH, dates, month_number
from scouting.notation.ordinals import HAN_NUMBER, ORDINAL, whole_number
from scouting.notation.quantities import quantities

OPENING = 2
"""The passages, a title and a first paragraph, that may give the year of all the dates."""

_DAY, _HAN = rf"{ORDINAL}|\d{{1,2}}", rf"\d{{1,2}}|{HAN_NUMBER}"
_NAMED = rf"(?=(?-i:[A-Z]))(?P<month>{MONTH})"
_YEAR = r"(?:,? (?:of |in )?(?P<year>[12]\d{3}))?(?!\w)"
_SPELT = [
    re.compile(rf"\b(?P<day>{_DAY}) (?:of )?{_NAMED}{_YEAR}", re.I),
    re.compile(rf"\b{_NAMED} (?:the )?(?P<day>{_DAY})(?![.,]\d){_YEAR}", re.I),
    re.compile(rf"(?:(?P<year>\d{{4}}|{HAN_NUMBER})年)?(?P<month>{_HAN})月(?P<day>{_HAN})[日号]"),
    re.compile(r"(?<![\d.])(?P<year>[12]\d{3})\.(?P<month>\d\d?)\.(?P<day>\d\d?)(?!\d)"),
]
_DIGITS = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2([12]\d{3})(?!\d)")


@dataclass(frozen=True)
class Day:
    text: str
    start: int
    iso: str
    """Empty if its year, or which number is the month, cannot be told."""

    def covers(self, at: int) -> bool:
        return self.start <= at < self.start + len(self.text)


class Calendar:
    def __init__(self, passages: Sequence[str]) -> None:
        years = (self._years(text) for text in passages[:OPENING])
        named = next(filter(None, years), set())
        self._year = min(named) if len(named) == 1 else 0
        pairs = [(int(found[1]), int(found[3])) for text in passages for found in _DIGITS.finditer(text)]
        self._day_first = {first > 12 for first, second in pairs if max(first, second) > 12}

    def within(self, sentence: str) -> list[Day]:
        found: list[Day] = []
        for day in self._read(sentence):
            if not any(
                day.start < d.start + len(d.text) and d.start < day.start + len(day.text) for d in found
            ):
                found.append(day)
        return sorted(found, key=lambda day: day.start)

    def _read(self, text: str) -> Iterator[Day]:
        yield from (Day(match[0], match.start(), str(day)) for match, day in dates(text))
        for match in (match for pattern in _SPELT for match in pattern.finditer(text)):
            month = whole_number(match["month"]) or month_number(match["month"].rstrip("."), "en")
            year = whole_number(match["year"]) if match["year"] else self._year
            if month and (number := whole_number(match["day"])):
                yield Day(match[0].rstrip("."), match.start(), _iso(year or 0, month, number))
        for match in _DIGITS.finditer(text):
            first, second, year = int(match[1]), int(match[3]), int(match[4])
            readings = {True: _iso(year, second, first), False: _iso(year, first, second)}
            possible = {readings[order] for order in self._day_first or readings} - {""}
            yield Day(match[0], match.start(), min(possible) if len(possible) == 1 else "")

    @staticmethod
    def _years(text: str) -> set[int]:
        if re.search(r"\d{4} ?[-–/] ?\d\d", text):  # a season such as 2023/24 has two
            return {0, 1}
        return {int(found.value) for found in quantities(text) if found.like_a_year}


def _iso(year: int, month: int, day: int) -> str:
    with suppress(ValueError):
        return str(date(year, month, day))
    return ""
