"""The date functions of other dialects. A date is text, and keeps the clock of its own zone."""

import calendar
import re
from contextlib import suppress
from datetime import datetime, timedelta

Value = int | float | str | bytes | None

YEAR_FIRST = re.compile(
    r"(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?))?[月日]?(?:[ T]*(\d\d?):(\d\d)(?::(\d\d))?)?)?"
)
EPOCH = datetime(1970, 1, 1)
FIRST_EPOCH_SECOND = 10**8
"""A smaller number is a year, or a date such as 20240301."""
FIRST_EPOCH_MILLISECOND = 10**11
SPELLINGS = ("%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %Y", "%B %Y")
MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
SECONDS_IN = {"week": 604_800, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
SHORT_UNITS = {
    "year": "yy yyyy yr",
    "quarter": "qq q",
    "month": "mm m mon",
    "week": "wk ww isoweek",
    "day": "dd d dayofmonth",
    "hour": "hh hr",
    "minute": "mi n min",
    "second": "ss s sec",
    "dow": "",
    "isodow": "",
    "dayofweek": "dw weekday",
    "doy": "dy dayofyear",
    "isoyear": "",
    "epoch": "",
}
UNITS = {name: unit for unit, names in SHORT_UNITS.items() for name in [unit, f"{unit}s", *names.split()]}
PATTERNS = {
    "to_char": "YYYY %Y IYYY %G YY %y MONTH %B MON %b MM %m DDD %j DD %d DAY %A DY %a HH24 %H HH12 %I HH %I"
    " MI %M SS %S AM %p PM %p IW %V WW %W ID %u Q %q",
    "format": "yyyy %Y yy %y MMMM %B MMM %b MM %m M %-m dddd %A ddd %a dd %d d %-d HH %H H %-H hh %I mm %M"
    " ss %S tt %p",
    "mysql": "%M %B %c %-m %e %-d %h %I %i %M %s %S %u %W %v %V %x %G %k %-H %l %-I %W %A",
}
"""Each dialect's codes, the longest first, and C's for each."""


def moment(value: Value) -> datetime | None:
    """A year-first date or a Unix time. Day-first and month-first are ambiguous."""
    text = str(value).strip()
    with suppress(ValueError, OverflowError):
        if isinstance(value, int | float) and value >= FIRST_EPOCH_SECOND:
            return EPOCH + timedelta(seconds=value / 1000 if value >= FIRST_EPOCH_MILLISECOND else value)
        if match := re.fullmatch(r"(\d{4})-?Q([1-4])", text):
            return datetime(int(match[1]), 3 * int(match[2]) - 2, 1)
        if match := YEAR_FIRST.fullmatch(text):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            return datetime(year, month if match[2] else 1, day if match[3] else 1, hour, minute, second)
        return datetime.fromisoformat(text).replace(tzinfo=None)
    return None


def iso(text: str, most: int) -> str | None:
    """A date as precisely as it was written, less a start of a period that `most` characters do not reach."""
    when, length = moment(text), 19
    if match := YEAR_FIRST.fullmatch(text):
        length = 19 if match[4] else 10 if match[3] else 7 if match[2] else 4
    elif when is None:
        found = {_parsed(text, pattern) for pattern in SPELLINGS} - {None}
        when, length = (
            found.pop() if len(found) == 1 else None,
            10 if len(re.findall(r"\w+", text)) > 2 else 7,
        )
    elif ":" not in text:
        length = 10
    if when is None:
        return text if re.fullmatch(r"\d{4}-\d\d-\d\d.*", text) else None  # 31 June still bounds a month
    spelt = str(when) if length == 19 else str(when)[:length]
    return spelt[:most] if re.fullmatch("(-01)?( 00:00:00)?", spelt[most:]) else spelt


def _parsed(text: str, pattern: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(re.sub("[-./, ]+", " ", text), pattern)
    return None


def time_to_sec(value: Value) -> float | None:
    """Of a length of time, or of a time of day since midnight."""
    match = re.search(r"(?i)(^-)?(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?", str(value))
    if not match:
        return None
    hours = int(match[2]) % 12 + 12 * (match[5].lower() == "pm") if match[5] else int(match[2])
    total = 3600 * hours + 60 * int(match[3]) + float(match[4] or 0)
    return (int(total) if total.is_integer() else total) * (-1 if match[1] else 1)


def unit_of(name: str) -> str:
    return UNITS[name.lower()]


def date_part(name: str, value: Value) -> int | None:
    unit, when = unit_of(name), moment(value)
    if when is None and unit in ("hour", "minute", "second") and re.fullmatch(r"\d+(:\d\d){1,2}", str(value)):
        return int([*str(value).split(":"), "0"][("hour", "minute", "second").index(unit)])
    if when is None:
        return None
    if unit == "epoch":
        return (when - EPOCH) // timedelta(seconds=1)
    if hasattr(when, unit):
        return int(getattr(when, unit))
    year, week, day = when.isocalendar()
    parts = {"week": week, "isoyear": year, "isodow": day, "dow": day % 7, "dayofweek": day % 7 + 1}
    return (parts | {"quarter": (when.month + 2) // 3, "doy": when.timetuple().tm_yday})[unit]


def ordinal(unit: str, when: datetime) -> int:
    """How many whole units lie between the year 1, which began on a Monday, and `when`."""
    if unit in MONTHS_IN:
        return ((when.year - 1) * 12 + when.month - 1) // MONTHS_IN[unit]
    return (when - datetime.min) // timedelta(seconds=SECONDS_IN[unit])


def date_trunc(name: str, value: Value) -> str | None:
    unit, when = unit_of(name), moment(value)
    if when is None:
        return None
    if unit in MONTHS_IN:
        years, months = divmod(ordinal(unit, when) * MONTHS_IN[unit], 12)
        return f"{years + 1:04}-{months + 1:02}-01"
    start = datetime.min + timedelta(seconds=ordinal(unit, when) * SECONDS_IN[unit])
    return str(start.date() if unit in ("week", "day") else start)


def date_diff(*arguments: Value) -> int | None:
    """(end, start) in days, as in MySQL; or (unit, start, end) in boundaries crossed, as in DuckDB."""
    name, first, last = arguments if len(arguments) == 3 else ("day", arguments[1], arguments[0])
    unit, start, end = unit_of(str(name)), moment(first), moment(last)
    return ordinal(unit, end) - ordinal(unit, start) if start and end else None


def timestamp_diff(name: str, first: Value, last: Value) -> int | None:
    """In whole units passed, as an age is counted."""
    unit, start, end = unit_of(name), moment(first), moment(last)
    if not start or not end:
        return None
    if unit in SECONDS_IN:
        return int((end - start) / timedelta(seconds=SECONDS_IN[unit]))
    early, late = sorted([start, end])
    months = ordinal("month", late) - ordinal("month", early)
    months -= (late.day, late.time()) < (early.day, early.time())
    return months // MONTHS_IN[unit] * (1 if start <= end else -1)


def date_add(value: Value, amount: float, name: str) -> str | None:
    """A month after 31 January is the last of February. A day stays a day unless hours are added."""
    unit, when = unit_of(name), moment(value)
    if when is None:
        return None
    if unit in MONTHS_IN:
        year, month = divmod(when.year * 12 + when.month - 1 + int(float(amount) * MONTHS_IN[unit]), 12)
        when = when.replace(year, month + 1, min(when.day, calendar.monthrange(year, month + 1)[1]))
    else:
        when += timedelta(seconds=float(amount) * SECONDS_IN[unit])
    has_time = ":" in str(value) or unit in ("hour", "minute", "second")
    return str(when if has_time else when.date())


def last_day(value: Value, months_on: int = 0) -> str | None:
    return date_add(date_add(date_trunc("month", value), months_on + 1, "month"), -1, "day")


def c_format(dialect: str, pattern: str) -> str:
    """A dialect's pattern for dates, in the codes of C's strftime. Text in double quotes is kept."""
    words = PATTERNS[dialect].split()
    codes = dict(zip(words[::2], words[1::2], strict=True))
    if dialect != "to_char":
        return re.sub("|".join(codes), lambda code: codes[code[0]], pattern)

    def translated(code: re.Match[str]) -> str:
        found = codes[code[3].upper()] if code[3] else code[1]
        return found.replace("%", "%-") if code[2] and code[3].upper() in ("MM", "DD") else found

    return re.sub(f'(?i)"([^"]*)"|(FM)?({"|".join(codes)})', translated, pattern)


def format_date(pattern: str, value: Value) -> str | None:
    """C's codes on any system, with %q for the quarter and %-d for no leading zero."""
    if (when := moment(value)) is None:
        return None

    def filled(code: re.Match[str]) -> str:
        text = str((when.month + 2) // 3) if code[2] in "qQ" else when.strftime(f"%{code[2]}")
        return (text.lstrip("0 ") or "0") if code[1] else text

    return re.sub(r"%(-?)(.)", filled, pattern)


def to_timestamp(value: Value, pattern: str = "") -> str | None:
    """The loaders have read most dates already, so one that does not fit the pattern is taken as it is."""
    with suppress(ValueError):
        return str(datetime.strptime(str(value), pattern.replace("%-", "%")))
    return str(when) if (when := moment(value)) else None
