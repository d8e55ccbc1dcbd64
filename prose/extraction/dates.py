"""Dates that name a day, a month and a year beyond doubt."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

MONTHS = re.findall(
    r"\w+", "january february march april may june july august september october november december"
)

_MONTH = "(?P<month>" + "|".join(f"{name}|{name[:3]}" for name in MONTHS) + r"|sept)\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_FORMS = [
    re.compile(form, re.I)
    for form in (
        r"(?<!\d)(?P<year>\d{4}) ?[-/年] ?(?P<month>\d{1,2}) ?[-/月] ?(?P<day>\d{1,2})(?!\d)日?",
        rf"\b{_DAY} (?:day )?(?:of )?{_MONTH},? (?:of |in )?(?P<year>\d{{4}})\b",
        rf"\b{_MONTH} (?:the )?{_DAY},? (?P<year>\d{{4}})\b",
    )
]
_SHORT_MONTHS = [name[:3] for name in MONTHS]


def dates(text: str) -> Iterator[tuple[re.Match[str], date]]:
    for form in _FORMS:
        for match in form.finditer(text):
            month = match["month"].lower()
            with suppress(ValueError):  # no such day
                number = int(month) if month.isdigit() else _SHORT_MONTHS.index(month[:3]) + 1
                yield match, date(int(match["year"]), number, int(match["day"]))
