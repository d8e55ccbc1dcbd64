"""Times of day, lengths of time and offsets from UTC."""

import re
from functools import cache, lru_cache

from scouting.notation.cldr import TIERS, folded, locale

CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?"
OFFSET = r"Z|UTC|GMT|(?:UTC|GMT)?[-+][0-9]{1,2}(?::?[0-5][0-9])?"

_ELAPSED = re.compile(r"([-−+]?)([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9]))?(\.[0-9]{1,9})?")
_TIME_OF_DAY = re.compile(rf"([^0-9]{{0,6}})({CLOCK})([^0-9]{{0,8}})")
_OFFSET = re.compile(r"([-+])([0-9]{1,2}?):?([0-9]{2})?$")


def elapsed_parts(text: str) -> tuple[str, ...] | None:
    """The sign, two or three numbers and the fraction of 9:30, -1:30:00 or 2:05.31, empty where absent."""
    match = _ELAPSED.fullmatch(text)
    return match.groups("") if match else None


def seconds(text: str) -> int | float | None:
    """The length of H:MM or H:MM:SS."""
    if not (parts := elapsed_parts(text)):
        return None
    sign, hours, minutes, rest, fraction = parts
    total = 3600 * int(hours) + 60 * int(minutes) + (float(rest + fraction) if fraction else int(rest or 0))
    return -total if sign in ("-", "−") else total


def clock_text(length: float, width: int = 2) -> str:
    """Seconds as HH:MM:SS, to the microsecond, with hours of at least `width` digits."""
    whole, micro = divmod(round(abs(length) * 10**6), 10**6)
    fraction = f".{micro:06}".rstrip("0") if micro else ""
    return f"{'-' * (length < 0)}{whole // 3600:0{width}}:{whole // 60 % 60:02}:{whole % 60:02}{fraction}"


@lru_cache(maxsize=2**17)
def time_of_day(text: str) -> str | None:
    """9:05, 9:05:30 p.m. or 下午9:05 as HH:MM:SS. Other words, such as at and Uhr, are passed over."""
    if not (match := _TIME_OF_DAY.fullmatch(text)):
        return None
    hour, minute, second, *_ = [*map(int, match[2].split(":")), 0]
    if hour <= 12 and (half := half_of_day(match[1], match[3])):
        hour = hour % 12 + 12 * (half == "pm")
    return f"{hour:02}:{minute:02}:{second:02}" if hour < 24 and max(minute, second) < 60 else None


@lru_cache(maxsize=256)
def half_of_day(before: str, after: str) -> str | None:
    """am or pm, if the words round a time say so. Only Asian scripts put them first."""
    letters = folded(after).replace(" ", "")
    if letters[:2] in ("am", "pm"):
        return letters[:2]
    if before.isascii() and not letters:
        return None
    halves = _halves()
    return halves.get(letters) or next(
        (half for word, half in halves.items() if not word.isascii() and folded(before).endswith(word)), None
    )


@cache
def _halves() -> dict[str, str]:
    return {
        folded(names[half]).replace(" ", ""): half
        for languages in TIERS
        for language in languages
        for names in [locale(language).day_periods["format"]["abbreviated"]]
        for half in ("am", "pm")
        if half in names
    }


def offset(zone: str) -> str | None:
    """A match of `OFFSET` as +HH:MM."""
    if not (match := _OFFSET.search(zone)):
        return "+00:00"
    hours, minutes = int(match[2]), int(match[3] or 0)
    return f"{match[1] if hours or minutes else '+'}{hours:02}:{minutes:02}" if hours < 15 else None
