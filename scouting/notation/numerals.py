"""A question's Chinese numerals, scales and dates, as a query spells them."""

import re
from collections.abc import Collection, Iterator
from fractions import Fraction
from itertools import accumulate

from scouting.notation.measures import SCALES
from scouting.notation.ordinals import HAN_NUMBER, whole_number
from scouting.notation.quantities import quantities
from scouting.notation.words import is_chinese, tagged

_PART = rf"\d{{1,4}}|{HAN_NUMBER}"
_DATE = re.compile(rf"(\d{{4}}|[一二][〇零一二三四五六七八九]{{3}})年({_PART})月(?:({_PART})[日号])?")
_QUOTED = re.compile(r"“[^”]*”|《[^》]*》|「[^」]*」|‘[^’]*’|\"[^\"]*\"|'[^']*'")
_DIGITS = "〇零一二两三四五六七八九"
_FIGURE = rf"[\d{_DIGITS}十](?:[\d{_DIGITS}十百万亿]|千(?![克米瓦])|[.,](?=\d)|点(?=[{_DIGITS}]))*"
_FIGURES = re.compile(rf"(负|百分之)?(?:({_FIGURE})([到至~～-]))?({_FIGURE})")


def in_digits(question: str, names: Collection[str] = ()) -> str:
    """Quotations and `names` stay as they are, as do words such as 三星 and 万达."""
    if not is_chinese(question):
        return question
    kept = [m.span() for name in names for m in re.finditer(re.escape(name), question)]
    kept += [match.span() for match in _QUOTED.finditer(question)]
    changes = []
    for start, end, text in [*_dates(question), *_numbers(question)]:
        if all(end <= first or last <= start for first, last in kept):
            kept.append((start, end))
            changes.append((start, end, text))
    for start, end, text in sorted(changes, reverse=True):
        question = question[:start] + text + question[end:]
    return question


def _dates(question: str) -> Iterator[tuple[int, int, str]]:
    for match in _DATE.finditer(question):
        parts = [whole_number(part) for part in match.groups() if part]
        if all(parts):
            yield *match.span(), "-".join(f"{part:02}" for part in parts)


def _numbers(question: str) -> Iterator[tuple[int, int, str]]:
    cut = [(word, tag.startswith(("m", "t"))) for word, tag in tagged(question)]  # numbers and times
    starts = accumulate((len(word) for word, _ in cut), initial=0)
    counted = {
        at
        for start, (word, counts) in zip(starts, cut, strict=False)
        if counts
        for at in range(start, start + len(word))
    }
    for match in _FIGURES.finditer(question):
        sign, low, between, high = match.groups("")
        is_number = sign or (low or high)[0].isdigit() or {match.start(2), match.start(4)} & counted
        if not is_number or match[0].isascii() or match[0] == "一" or _is_vague(match):
            continue
        values = [_value(text) for text in (low, high) if text]
        if None in values:
            continue
        numbers = [value for value in values if value is not None]
        if low and low[-1] not in "万亿" and (scale := SCALES.get(high[-1], 1)) * numbers[0] <= numbers[1]:
            numbers[0] *= scale if high[-1] in "万亿" else 1
        spelt = (
            f"{'-' * (sign == '负')}{float(number):.15g}{'%' * (sign == '百分之')}" for number in numbers
        )
        yield *match.span(), between.join(spelt)


def _is_vague(match: re.Match[str]) -> bool:
    """As are 三四个月, 数十万 and 两点五十分. 二〇二四年 is a year."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_run = re.search(f"[{_DIGITS}]{{2}}", match[0].replace("零", "十")) and not re.match(
        r"[一二]...$", match[0]
    )
    is_clock = "点" in match[0] and after.startswith("分")
    is_decimal = re.search(f"点[{_DIGITS}]+[万亿]?$", match[0]) and not is_clock
    is_part = after.startswith(("分之", "几")) or before.endswith(("分之", "几", "第"))
    is_some = before.endswith("数") and match[0].startswith("十")
    return bool((is_run and not is_decimal) or is_clock or is_part or is_some)


def _value(text: str) -> Fraction | None:
    return Fraction(1) if text == "一" else next((q.value for q in quantities(text) if q.text == text), None)
