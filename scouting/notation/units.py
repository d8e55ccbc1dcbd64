"""Units and currencies. CLDR has their names in every language; their sizes are given here."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from scouting.notation.cldr import TIERS, folded, locale


@dataclass(frozen=True)
class Unit:
    name: str
    """CLDR's, such as kilogram, or a currency's code."""
    dimension: str
    """Units convert within a dimension. Each currency is its own, and months are not a number of days."""
    size: Fraction = Fraction(1)

    @property
    def is_currency(self) -> bool:
        return self.name == self.dimension


_SIZES = {
    ("concentr", "share"): "percent 1/100 permille 1/1000 permyriad 1/10000",
    ("length", "length"): "meter 1 kilometer 1e3 centimeter 1e-2 millimeter 1e-3 micrometer 1e-6"
    " mile 1609.344 yard 0.9144 foot 0.3048 inch 0.0254",
    ("mass", "mass"): "kilogram 1 gram 1e-3 milligram 1e-6 microgram 1e-9 tonne 1e3"
    " pound 0.45359237 ounce 0.028349523125",
    ("duration", "time"): "second 1 millisecond 1e-3 microsecond 1e-6 nanosecond 1e-9"
    " minute 60 hour 3600 day 86400 week 604800",
    ("duration", "months"): "month 1 year 12 decade 120",
    ("area", "area"): "square-meter 1 square-centimeter 1e-4 square-kilometer 1e6 hectare 1e4"
    " acre 4046.8564224 square-foot 0.09290304 square-mile 2589988.110336",
    ("volume", "volume"): "liter 1 milliliter 1e-3 centiliter 1e-2 deciliter 1e-1 hectoliter 1e2"
    " cubic-meter 1e3 cubic-centimeter 1e-3 gallon 3.785411784",
    ("power", "power"): "watt 1 kilowatt 1e3 megawatt 1e6 gigawatt 1e9 milliwatt 1e-3",
    ("energy", "energy"): "joule 1 kilojoule 1e3 kilocalorie 4184 kilowatt-hour 3.6e6",
    ("digital", "data"): "byte 1 kilobyte 1e3 megabyte 1e6 gigabyte 1e9 terabyte 1e12 petabyte 1e15",
    ("frequency", "frequency"): "hertz 1 kilohertz 1e3 megahertz 1e6 gigahertz 1e9",
    ("speed", "speed"): "kilometer-per-hour 1 meter-per-second 3.6 mile-per-hour 1.609344 knot 1.852",
    ("pressure", "pressure"): "pascal 1 hectopascal 1e2 kilopascal 1e3 megapascal 1e6 bar 1e5 millibar 1e2",
}
_SYMBOLS = {
    **{f"{prefix}Wh": Unit(f"{prefix}Wh", "energy", Fraction(3600 * 1000**n))
       for prefix, n in (("", 0), ("M", 2), ("G", 3), ("T", 4))},
    **{f"{prefix}iB": Unit(f"{prefix}iB", "data", Fraction(1024**n)) for n, prefix in enumerate("KMGT", 1)},
    "ratio": Unit("ratio", "share"),
    "mu": Unit("mu", "area", Fraction(2000, 3)),
    "jin": Unit("jin", "mass", Fraction(1, 2)),
    "megalitre": Unit("megalitre", "volume", Fraction(1_000_000)),
    "fortnight": Unit("fortnight", "time", Fraction(1_209_600)),
}  # fmt: skip
"""Units that CLDR lacks."""


@cache
def units_named(spelling: str) -> tuple[Unit, ...]:
    """What a word or sign may stand for, the likeliest first: m is a metre, a minute or a month."""
    if spelling in _SYMBOLS:
        return (_SYMBOLS[spelling],)
    plain = folded(spelling)
    for languages in TIERS:
        names = _names(languages)
        for name in (spelling, plain, plain.removesuffix("s") if len(plain) > 2 else plain):
            if name in names:
                return tuple(names[name])
    return (Unit(spelling, spelling),) if has_currency_sign(spelling) else ()


def has_currency_sign(spelling: str) -> bool:
    return any(unicodedata.category(char) == "Sc" for char in spelling)


@cache
def _names(languages: tuple[str, ...]) -> dict[str, dict[Unit, None]]:
    names: defaultdict[str, dict[Unit, None]] = defaultdict(dict)
    for language in languages:
        for spelling, unit in _measures(language):
            names[spelling][unit] = names[folded(spelling)][unit] = None
    for language in languages:
        for spelling, code in _currencies(language):
            names[spelling][Unit(code, code)] = None
    names.pop("", None)
    return dict(names)


def _measures(language: str) -> Iterator[tuple[str, Unit]]:
    patterns = locale(language)._data["unit_patterns"]  # Babel formats with these, but cannot list them
    for (category, dimension), sizes in _SIZES.items():
        words = sizes.split()
        for name, size in zip(words[::2], words[1::2], strict=True):
            unit = Unit(name, dimension, Fraction(size))
            for forms in patterns.get(f"{category}-{name}", {}).values():
                for pattern in forms.values():
                    if isinstance(pattern, str) and "{0}" in pattern:
                        yield pattern.replace("{0}", "").strip(), unit


def _currencies(language: str) -> Iterator[tuple[str, str]]:
    """Codes and symbols in their own case, since ALL and Ft are currencies where all and ft are not."""
    data = locale(language)
    for code in data.currencies:
        yield str(code), str(code)
    for code, symbol in data.currency_symbols.items():
        yield from ((symbol, code), (symbol.rstrip("."), code))
        if len(symbol) == 1 and has_currency_sign(symbol):  # and so it goes by its bare name: 5 dollars
            for name in data._data["currency_names_plural"].get(code, {}).values():
                yield from ((folded(name), code), (folded(name.split()[-1]), code))
