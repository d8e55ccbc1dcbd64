"""An amount in several units, such as 1h 30m."""

import re
from fractions import Fraction
from itertools import pairwise

from scouting.notation.units import Unit, units_named

_PART = re.compile(r"([0-9]+(?:\.[0-9]+)?)\s*([^0-9\s,.]+)\.?,?\s*")
_ISO_DURATION = re.compile(r"P(?:([0-9]+)D)?T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+(?:\.[0-9]+)?)S)?")
_FOOT_AND_INCH = str.maketrans({"'": "′", "’": "′", '"': "″", "”": "″"})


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
