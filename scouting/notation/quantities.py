"""Quantities with their scales and units, as a whole text or found in a longer one."""

import re
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from scouting.notation.numbers import SPACES, Point, possible_points, read_digits, split_scale
from scouting.notation.units import Unit, has_currency_sign, units_named

_CJK = "\u2e80-\ud7af"
_NUMBER = re.compile(
    rf"(?<![^\W{_CJK}])(?<![0-9][.,:/])(?P<minus>(?<![\w%])[-−])?"
    r"(?:(?P<currency>[A-Z]{0,3}[^\w\s.,:;()\[\]\"'/+−-]|[A-Z]{3}) ?)?"
    rf"(?P<digits>[0-9]{{1,3}}(?:['’{SPACES}][0-9]{{3}}(?![0-9]))+(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*)"
    r"(?![0-9]|[:/][0-9])"
)
_WORD = re.compile(rf"[{SPACES}]?([^\W\d_]+(?:/[^\W\d_]+)?[²³]?|[^\w\s.,:;()\"'])")
_PART = re.compile(r"([0-9]+(?:\.[0-9]+)?)\s*([^0-9\s,.]+)\.?,?\s*")
_ISO_DURATION = re.compile(r"P(?:([0-9]+)D)?T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+(?:\.[0-9]+)?)S)?")
_LONGEST_CJK_WORD = 5
_FOOT_AND_INCH = str.maketrans({"'": "′", "’": "′", '"': "″", "”": "″"})


@dataclass(frozen=True)
class Quantity:
    text: str
    start: int
    value: Fraction
    """With its scale applied: 2.5 million is 2500000."""
    scale: int
    unit: Unit | None

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find_quantities(text: str, point: Point | None = None) -> list[Quantity]:
    """The numbers in digits. 1,234 is read by `point`, or else by the mark that the text's others prove."""
    matches = [(match, possible_points(match["digits"])) for match in _NUMBER.finditer(text)]
    proven = [points[0] for _, points in matches if len(points) == 1]
    point = point or ("," if proven.count(",") > proven.count(".") else ".")
    return [_quantity(match, point if point in points else points[0]) for match, points in matches if points]


def read_compound(text: str, wanted: str | None = None) -> tuple[Fraction, Unit] | None:
    """1h 30m, PT1H30M or 5 ft 11 in, as a number of its last unit. `wanted` is a dimension."""
    if match := _ISO_DURATION.fullmatch(text):
        text = " ".join(
            f"{number}{unit}" for number, unit in zip(match.groups(), "dhms", strict=True) if number
        )
    text = text.translate(_FOOT_AND_INCH)
    if not (parts := _PART.findall(text)) or _PART.sub("", text):
        return None
    choices = [{unit.dimension: unit for unit in reversed(units_named(word))} for _, word in parts]
    for dimension in [wanted] if wanted else reversed(choices[0]):
        units = [choice[dimension] for choice in choices if dimension in choice]
        if len(units) == len(parts) and all(one.size > other.size for one, other in pairwise(units)):
            total = sum(Fraction(number) * unit.size for (number, _), unit in zip(parts, units, strict=True))
            return total / units[-1].size, units[-1]
    return None


def _quantity(match: re.Match[str], point: Point) -> Quantity:
    text, start, end = match.string, match.start(), match.end()
    sign = match["currency"] or ""
    currencies = units_named(sign) if sign.isalpha() or has_currency_sign(sign) else ()
    unit = next((unit for unit in currencies if unit.is_currency), None)
    if sign and not unit:
        start = match.start("digits")
    scale = 1
    for word, stop in _words(text, end):
        size, rest = split_scale(word)
        is_unit = not unit and word.islower() and len(word) <= 2 and units_named(word)  # 5 m, but $5m
        if size > 1 and not rest and not is_unit:
            scale, end = size, stop
            break
    for word, stop in () if unit else _words(text, end):
        if (units := units_named(word)) and not (word == "in" and text[stop : stop + 1] == " "):
            unit, end = units[0], stop
            break
    value = read_digits(match["digits"], point) * scale
    negative = match["minus"] and start == match.start()
    return Quantity(text[start:end], start, -value if negative else value, scale, unit)


def _words(text: str, start: int) -> list[tuple[str, int]]:
    """What may be the next word, the longest first, and where it ends. Chinese sets no space after one."""
    if not (
        match := _WORD.match(text, start + (text[start : start + 2] == ". " and text[start - 1].isalpha()))
    ):
        return []
    word, at = match[1], match.start(1)
    if latin := re.match(rf"[^{_CJK}]+", word):
        return [(latin[0], at + latin.end())]
    return [(word[:size], at + size) for size in range(min(len(word), _LONGEST_CJK_WORD), 0, -1)]
