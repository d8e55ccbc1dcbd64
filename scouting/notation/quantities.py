"""The quantities in a text, written in digits or in English or Chinese words, with their scales and units."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from scouting.notation.measures import RATE, SCALES, UNITS, unit_named
from scouting.notation.numbers import possible_points, read_digits
from scouting.notation.scales import scale_named
from scouting.notation.units import Unit

_SMALL = re.findall(
    r"\w+",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
)
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS = {word: n for n, word in enumerate(_SMALL)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_HAN_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}
_COMPOUNDS = {("years", "months"), ("hours", "minutes"), ("minutes", "seconds"), ("feet", "inches")}
HALF = Fraction(1, 2)
LONGEST_FIGURE = 200


def _either(spellings: Iterable[str]) -> str:
    ordered = sorted(spellings, key=len, reverse=True)
    return (
        "(?:"
        + "|".join(re.escape(s) + "(?![a-z])" * (s.isascii() and s[-1].isalpha()) for s in ordered)
        + ")"
    )


_LARGE = "(?:thousand|million|billion)"
_BELOW_100 = rf"(?:{_either(_TENS)}(?:[- ]{_either(_SMALL[1:10])})?|{_either(_SMALL)})"
_BELOW_1000 = rf"(?:(?:{_BELOW_100}|a)[- ]hundred(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_SPELT = rf"{_BELOW_1000}(?: point(?: {_either(_SMALL[:10])}){{1,9}})?"
_SINGLE = "(?:year|month|week|fortnight|decade|day|hour|hectare|acre|tonne|ton|mile|kilo|litre|liter)"
_UNIT = _either(spelling for spelling, unit in UNITS.items() if unit.name != "ratio")
_AND_A_PART = r"\ and\ (?:a\ half|a\ quarter|three[-\ ]quarters)"
_HAN_DIGIT = f"[{''.join(_HAN_DIGITS)}]"
_QUANTITY = re.compile(
    rf"""(?<![a-z0-9])(?<![a-z]-(?=\d))(?<!\d[.:/])(?<!第)
    (?P<minus>(?<![\d%])[-−](?=[\d$£€¥])|(?:minus|negative)\ |负)?
    (?:(?P<before>(?:us)?\$|[£€¥￥]|usd|eur|gbp|cny|rmb)\ ?|(?P<percent>百分之))?
    (?:(?P<digits>(?>\d{{1,3}}(?:\.\d{{3}}){{2,6}}(?:,\d{{1,9}})?(?!\d)|\d{{1,3}}\.\d{{3}},\d{{1,2}}(?!\d)
        |\d{{1,3}}(?:[,'’\u00a0\u202f]\d{{3}}){{1,6}}(?!\d)|(?<!\d,)\d{{1,9}},\d\d?(?!\d|,\d)|\d{{1,20}})
        (?>\.\d{{1,20}})?|(?<![^\s(])\.\d{{1,20}})
        (?!\d|[:/.]\d|(?:st|nd|rd|th|s)\b)
      |(?P<parts>(?:a|{_either(_SMALL[1:10])})[-\ ](?:{"|".join(_PARTS)})s?\b|half\b|半(?=年|个月|小时))
        (?:\ (?:of\ )?an?\b)?
      |(?P<words>(?-x:{_SPELT})|a\ dozen)
      |(?P<single>an?(?=\ (?:{_SINGLE}|{_LARGE})\b)|(?={_SINGLE}\ and\ a\ half))
      |(?P<han>(?:{_HAN_DIGIT}|十)(?:{_HAN_DIGIT}|[十百千]|万(?={_HAN_DIGIT})){{0,16}}(?:点{_HAN_DIGIT}{{1,9}})?))
    (?P<half>{_AND_A_PART})?(?P<dozen>\ dozen)?
    (?:\ ?(?!千[克米瓦])(?P<scale>{_either(SCALES)}|(?(before)(?:mm|[mbt])\b|(?!))))?
    (?:[-\ ]?(?P<unit>(?(before)(?!)|{RATE})|{_UNIT})(?P<late_half>{_AND_A_PART}|半)?)?
    """,
    re.I | re.X,
)
_RATE = re.compile(r"(\d|s|\b(once|twice|each))\s$", re.I)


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

    @property
    def like_a_year(self) -> bool:
        return bool(re.fullmatch(r"(1[5-9]|20)\d\d年?|[一二][〇零一二三四五六七八九]{3}年", self.text))


def quantities(text: str) -> list[Quantity]:
    found: list[Quantity] = []
    for match in _QUANTITY.finditer(text):
        if not match[0] or _is_idiom(match):
            continue
        scale = scale_named(match["scale"] or "") or 1
        part = (match["half"] or match["late_half"] or "").lower()
        part_size = Fraction(1 + 2 * ("three" in part), 4) if "quarter" in part else HALF * bool(part)
        value = (_number(match) + part_size) * scale * (12 if match["dozen"] else 1)
        spelling = "%" if match["percent"] else match["before"] or match["unit"] or ""
        unit = unit_named(spelling) or (UNITS["ratio"] if match["parts"] and scale == 1 else None)
        quantity = Quantity(match[0], match.start(), -value if match["minus"] else value, scale, unit)
        if found and (joined := _joined(found[-1], quantity, text)):
            found[-1] = joined
        else:
            found.append(quantity)
    return found


def _joined(head: Quantity, tail: Quantity, text: str) -> Quantity | None:
    """The one figure of "a million two hundred thousand", "1亿2000万" or "two years and six months"."""
    gap, written = text[head.end : tail.start], text[head.start : tail.end]
    if gap not in ("", " ", ", ", " and ") or tail.value < 0 or len(written) > LONGEST_FIGURE:
        return None
    if not head.unit and tail.value < head.scale > 1 and not (gap and re.search(r"\d", written)):
        is_tenths = head.text[-1] in "万亿" and len(tail.text.rstrip("元")) == 1  # 2万5 is 25,000
        rest = tail.value * (head.scale // 10 if is_tenths else 1)
        value = head.value + (-rest if head.value < 0 else rest)
        return Quantity(written, head.start, value, tail.scale, tail.unit)
    if head.unit and tail.unit and (head.unit.name, tail.unit.name) in _COMPOUNDS and gap != ", ":
        value = head.value * head.unit.size / tail.unit.size + tail.value
        return None if head.like_a_year else Quantity(written, head.start, value, 1, tail.unit)
    return None


def _is_idiom(match: re.Match[str]) -> bool:
    """ "Ten visits a week" holds no week, and a lone 一 is mostly an article."""
    if match["single"] and not match["late_half"]:
        lead = match.string[max(match.start() - 8, 0) : match.start()]
        return bool(_RATE.search(lead)) and not re.search(r"\b(is|was|has|as)\s$", lead)
    return match[0] == "一"


def _number(match: re.Match[str]) -> Fraction:
    if match["digits"]:
        digits = unicodedata.normalize("NFKC", match["digits"])
        return read_digits(digits, (*possible_points(digits), ".")[0])
    if match["parts"]:
        count, _, part = match["parts"].lower().replace("-", " ").rpartition(" ")
        return Fraction(_WORDS.get(count, 1), _PARTS.get(part.removesuffix("s"), 2))
    if match["words"]:
        return _english(match["words"].lower())
    return _chinese(match["han"]) if match["han"] else Fraction(1)


def _english(text: str) -> Fraction:
    integer, _, decimals = text.partition(" point ")
    group = 0
    for word in re.findall(r"\w+", integer):
        if word in ("hundred", "dozen"):
            group = (group or 1) * (100 if word == "hundred" else 12)
        else:
            group += _WORDS.get(word, 0)
    return group + Fraction("0." + "".join(str(_WORDS[word]) for word in decimals.split()) + "0")


def _chinese(text: str) -> Fraction:
    integer, _, decimals = text.partition("点")
    total = digits = 0
    for char in integer:
        if char == "万":
            total, digits = (total + digits) * SCALES[char], 0
        elif char in _HAN_POWERS:
            total, digits = total + (digits or 1) * _HAN_POWERS[char], 0
        else:
            digits = digits * 10 + _HAN_DIGITS[char]
    if digits and len(integer) > 2:  # 三百五 is 350
        digits *= (_HAN_POWERS | SCALES).get(integer[-2], 10) // 10
    return total + digits + Fraction("0." + "".join(str(_HAN_DIGITS[char]) for char in decimals) + "0")
