"""A written number: its digits, and the signs, brackets, scale and unit that stand round them."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import Literal

from scouting.notation.scales import is_english_scale, scale_named
from scouting.notation.units import units_named

Point = Literal[".", ","]

SPACES = " \u00a0\u202f\u2009"
_EXPONENT = "(?:[eE][-+][0-9]{1,2})?"
PARTS = (
    r"^(?P<before>(?:[A-Za-zА-я/]\.|[^0-9.,]){0,12})"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,'’{SPACES}]*[0-9])?{_EXPONENT})(?P<after>.{{0,24}})$"
)
"""Any text with a number in it, cut before and after the number."""
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵖʳ"
FOOTNOTE = rf" ?(?:[*†‡§]{{1,3}}|(?:\[[a-z0-9 ]{{1,7}}\])+|\([a-zEPR]\)|⁽?[{_RAISED}][{_RAISED},˒]*[⁾)]?)"

_PARTS = re.compile(PARTS)
_FOOTNOTE = re.compile(rf"(?!(?<=[a-zм])[²³])(?:{FOOTNOTE})$")
_MINUS = "-−–‐‒△▲▼▽"
_BEFORE = re.compile(rf"[*†‡~≈]*\s*([+±{re.escape(_MINUS)}]?)\s*([^-+−\s()]*)\s*([-+−–]?)")
_AFTER = re.compile(r"(?:[.,](?:--?|[–—])|\.(?=\s|$))?\s*((?:[^\d\s()<>+,;:=_-]+\s*){0,3}?)([-−]?)")
_SQUARED = re.compile(r"(?<=m)[23]$")


@cache
def digits_pattern(point: Point) -> str:
    """Digits in groups, with this decimal mark. It admits no leading zero, which marks a code."""
    groups = rf"[{',' if point == '.' else '.'}'’{SPACES}]"
    whole = rf"0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:{groups}[0-9]{{3}}){{1,5}}"
    if point == ".":
        whole += r"|[1-9][0-9]?(?:,[0-9]{2}){1,5},[0-9]{3}"  # lakhs and crores
    return rf"(?:(?:{whole})(?:[{point}][0-9]+)?|[{point}][0-9]+){_EXPONENT}"


def possible_points(digits: str) -> tuple[Point, ...]:
    """The decimal marks under which digits are a number: one for 1,5 and 1.234.567, and both for 1,234."""
    points: tuple[Point, ...] = (".", ",")
    return tuple(point for point in points if re.fullmatch(digits_pattern(point), digits))


def read_digits(digits: str, point: Point) -> Fraction:
    return Fraction(re.sub(f"[^-+eE0-9{point}]", "", digits).replace(",", "."))


def split_number(text: str) -> tuple[str, str, str] | None:
    """What stands before the digits, the digits, and what stands after them."""
    match = _PARTS.match(text)
    return (match["before"], match["digits"], match["after"]) if match else None


@dataclass(frozen=True)
class Marks:
    sign: str
    """As written, and ( for an accountant's brackets."""
    prefix: str
    suffix: str
    footnote: bool

    @property
    def negative(self) -> bool:
        """Japanese accounts put △ or ▲ for a minus."""
        return bool(self.sign) and self.sign in f"({_MINUS}"


@lru_cache(maxsize=4096)
def read_marks(before: str, after: str) -> Marks | None:
    """None unless the text round a number has the shape of its decoration. No word is looked up."""
    bare = _FOOTNOTE.sub("", after)
    footnote = bare != after or before.startswith(("*", "†", "‡"))
    bracket = "(" * ("(" in before and ")" in bare)
    if bracket:
        before, bare = before.replace("(", "", 1), bare.replace(")", "", 1)
    bare = _SQUARED.sub(lambda power: "²" if power[0] == "2" else "³", bare.rstrip())
    head, tail = _BEFORE.fullmatch(before.strip()), _AFTER.fullmatch(bare)
    if not (head and tail):
        return None
    signs = [sign for sign in (bracket, head[1], head[3], tail[2]) if sign]
    if len(signs) > 1 or (head[3] and head[2][-1:].isalpha() and not before[-2:-1].isspace()):
        return None  # the hyphen of INV-204
    return Marks("".join(signs), head[2], " ".join(tail[1].split()), footnote)


@lru_cache(maxsize=4096)
def split_scale(suffix: str) -> tuple[int, str]:
    """The scale that starts a suffix, or 1, and the rest: Mio. € and 万元 have both, and 千克 is a unit."""
    if not any(map(str.isalpha, suffix)):
        return 1, suffix
    if not is_english_scale(suffix) and suffix.isalpha() and units_named(suffix):
        return 1, suffix
    for end in range(len(suffix), 0, -1):
        word, rest = suffix[:end], suffix[end:]
        is_cut = word[-1].isalpha() and rest[:1].isalpha() and word[-1] < "\u2e80"  # CJK has no spaces
        if not (is_cut or rest.startswith(("/", "²", "³"))) and (scale := scale_named(word)):
            return scale, rest.strip()
    return 1, suffix
