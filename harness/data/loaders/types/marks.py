"""What the signs and words round a column's numbers mean: a minus, a scale, a unit or a currency."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from harness.data.loaders.wording import examples
from scouting.notation.numbers import read_marks, split_scale
from scouting.notation.scales import scale_named
from scouting.notation.units import Unit, has_currency_sign, units_named
from scouting.notes import Note

Parts = tuple[str, str, str]
"""What stands before a number's digits, the digits, and what stands after them."""
Words = tuple[str, str]
"""The same, less the digits, signs and footnotes."""

MOST_WORDS = 8
_SIDES = {"DR": -1, "CR": 1}
_OWN_UNIT = re.compile(r"[^\W\d_]{1,12}\.?(/\w{1,8})?|°[CF]?|[%‰％]")


@dataclass
class Meaning:
    factors: dict[Words, Fraction]
    unit: str = ""
    notes: list[Note] = field(default_factory=list)

    def factor(self, before: str, after: str) -> Fraction | None:
        """What the digits are multiplied by. None if these marks are not the column's."""
        marks = read_marks(before, after)
        factor = marks and self.factors.get((marks.prefix, marks.suffix))
        return factor * (-1 if marks.negative else 1) if marks and factor else None

    def has_footnote(self, before: str, after: str) -> bool:
        return bool((marks := read_marks(before, after)) and marks.footnote)


def read_meanings(numbers: Sequence[Parts]) -> Meaning | None:
    """None if they are codes, such as 12A and K7. No word is looked up unless it may be a unit."""
    marked = [(parts, marks) for parts in numbers if (marks := read_marks(parts[0], parts[2]))]
    counts = Counter((marks.prefix, marks.suffix) for _, marks in marked)
    if not counts or len(counts) > MOST_WORDS:
        return None
    is_figures = any(not digits.isdigit() for (_, digits, _), _ in marked)
    spaced = {(marks.prefix, marks.suffix) for parts, marks in marked if " " in "".join(parts)}
    has_debits = any(suffix.upper().rstrip(".") == "DR" for _, suffix in counts)
    is_decades = all(re.fullmatch(r"(\d\d)?\d0", digits) for (_, digits, _), _ in marked)
    scales, units = {}, {}
    for words in counts:
        prefix, suffix = words
        is_plain = is_figures or words in spaced
        side = _SIDES.get(suffix.upper().rstrip(".")) if has_debits else None
        is_letter = len(suffix) == 1 and suffix.isascii() and suffix.isalpha()
        is_cipher = is_letter and suffix.isupper() and suffix not in "KML" and not (is_plain or prefix)
        if (prefix and not _is_currency(prefix, is_figures, is_plain)) or len(suffix.split()) > 2:
            continue
        if (is_cipher and not {("", "K"), ("", "M")} & set(counts)) or (suffix == "s" and is_decades):
            continue
        scales[words], rest = (side, "") if side else split_scale(suffix)
        if prefix and rest and (scale := scale_named(rest)):
            scales[words], rest = scale, ""
        units[words] = prefix or rest
    _prefer_units(scales, units)
    return _in_one_unit(scales, units, counts, spaced)


def _is_currency(prefix: str, is_figures: bool, is_plain: bool) -> bool:
    if has_currency_sign(prefix):
        return True
    may_be = is_figures or (is_plain and len(prefix) == 3 and prefix.isupper())
    return may_be and any(unit.is_currency for unit in units_named(prefix))


def _prefer_units(scales: dict[Words, int], units: dict[Words, str]) -> None:
    """An m or a t alone is a metre or a tonne. It is a scale beside a currency or another scale."""
    letters = [words for words in scales if not words[0] and words[1] in ("m", "mm", "t", "b", "T")]
    if not any(scale > 1 for words, scale in scales.items() if words not in letters):
        for words in letters:
            scales[words], units[words] = 1, words[1]


def _in_one_unit(
    scales: dict[Words, int], units: dict[Words, str], counts: Counter[Words], spaced: set[Words]
) -> Meaning | None:
    used: Counter[str] = Counter()
    for words, unit in units.items():
        used[unit] += counts[words]
    bare = used.pop("", 0)
    meaning = Meaning({words: Fraction(scales[words]) for words in scales if not units[words]})
    meaning.factors.setdefault(("", ""), Fraction(1))
    if not used:
        return meaning
    main = used.most_common(1)[0][0]
    sizes = _sizes(list(used), main)
    if len(used) == 1 and not (has_currency_sign(main) or units_named(main)):
        is_set_off = any(units[words] == main for words in spaced & set(units)) or not main.isascii()
        is_name = main[0].isupper() and len(main) > 4
        if bare >= used[main] or not is_set_off or is_name or not _OWN_UNIT.fullmatch(main):
            return meaning
    elif len(used) > 1 and len(sizes) == 1 and not (has_currency_sign(main) or units_named(main)):
        return meaning
    meaning.unit = main
    meaning.factors |= {words: scales[words] * sizes[unit] for words, unit in units.items() if unit in sizes}
    if others := [unit for unit, size in sizes.items() if size != 1]:
        meaning.notes.append(Note("converted", f"other units were turned into {main}", examples(others)))
    if bare and (others or main in "%％"):
        meaning.notes.append(Note("guess", f"only some values carry a unit; the others were taken as {main}"))
    return meaning


def _sizes(spellings: list[str], main: str) -> dict[str, Fraction]:
    """Each spelling that converts to the main one, under the dimension that suits the most of them."""
    if len(spellings) == 1:
        return {main: Fraction(1)}

    def under(own: Unit) -> dict[str, Fraction]:
        return {
            spelling: unit.size / own.size
            for spelling in spellings
            for unit in reversed(units_named(spelling))
            if unit.dimension == own.dimension
        }

    return max(map(under, units_named(main)), key=len, default={main: Fraction(1)})
