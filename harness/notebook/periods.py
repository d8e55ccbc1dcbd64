"""The period that a goal names."""

import calendar
import re
from dataclasses import dataclass

ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "一": 1, "二": 2, "三": 3, "四": 4}
MONTHS = {name: number for number, name in enumerate(calendar.month_name) if name}
QUARTER = re.compile(
    rf"(?i)(?<![a-z])q([1-4])(?!\d)|({'|'.join(ORDINALS)}|[1-4])(?:st|nd|rd|th)?[ -]?(?:quarter|季度)"
)


RANGE = re.compile(
    r"(?i)\b(since|before|after|until|till|from|to|through|between|except|excluding|without|above|below|over|under|than)"
    rf"\s+(the\s+)?(\d{{4}}|q[1-4]|{'|'.join([*MONTHS, *ORDINALS])})\b|以来|之前|之后|以前|以后"
)


@dataclass(frozen=True)
class Named:
    year: str
    period: str
    """year, quarter or month. Empty if the goal names none."""
    ending: str = ""
    """Of the period's label, as in 2017Q4 and 2017-03."""

    def matches(self, label: str) -> bool:
        return label.startswith(self.year) and label[4:].startswith(self.ending)


def named_in(goal: str) -> Named:
    year = "".join(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", goal)[-1:])
    if quarters := QUARTER.findall(goal):
        said = "".join(quarters[-1]).lower()
        return Named(year, "quarter", f"Q{ORDINALS.get(said, said)}")
    names = re.findall(rf"\b((?i:(?!may){'|'.join(MONTHS)})|May)\b", goal)
    months = [MONTHS[name.title()] for name in names] or re.findall(
        r"(?:(?<=\d{4}-)|(?=\d\d?月))(\d\d?)(?!\d)", goal
    )
    return Named(year, "month", f"-{int(months[-1]):02}") if months else Named(year, "year" * bool(year))


def is_about_one(goal: str) -> bool:
    """And not about the time since it, a span, or a comparison."""
    return not RANGE.search(goal) and max(len(re.findall(r"\d{4}", goal)), len(QUARTER.findall(goal))) < 2
