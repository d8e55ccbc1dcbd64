"""Words and letters that multiply a number: K, million, Mrd., 万."""

import re
from collections import defaultdict
from functools import cache

from scouting.notation.cldr import ENGLISH, TIERS, folded, locale

_FINANCIAL = {"mn": 10**6, "mm": 10**6, "mln": 10**6, "bn": 10**9, "tn": 10**12}
"""Accountants' short forms, which CLDR leaves out."""
_CHINESE = {"千": 3, "万": 4, "wan": 4, "百万": 6, "千万": 7, "亿": 8, "yi": 8, "万亿": 12}
"""As powers of ten."""
_PATTERN = re.compile(r"(0+)\s*([^0\s]+)")


def scale_named(word: str) -> int | None:
    """None also for a word on which languages disagree. A letter such as m may well be a unit instead."""
    word = folded(word)
    if word in _FINANCIAL:
        return _FINANCIAL[word]
    if word in _CHINESE:
        return int(10 ** _CHINESE[word])
    for languages in TIERS:
        scales = _scales(languages)
        if found := scales.get(word) or (len(word) > 3 and scales.get(word.removesuffix("s"))):
            return min(found) if len(found) == 1 else None
        if len(word) == 1 and word.isascii():
            break
    return None


def is_english_scale(word: str) -> bool:
    return folded(word) in _FINANCIAL or folded(word) in _scales(ENGLISH)


@cache
def _scales(languages: tuple[str, ...]) -> dict[str, set[int]]:
    scales: defaultdict[str, set[int]] = defaultdict(set)
    for language in languages:
        for lengths in locale(language).compact_decimal_formats.values():
            for patterns in lengths.values():
                for magnitude, pattern in patterns.items():
                    if match := _PATTERN.fullmatch(pattern.pattern.replace("'", "")):
                        scales[folded(match[2])].add(int(magnitude) // 10 ** (len(match[1]) - 1))
    if languages == ENGLISH:
        scales.pop("l", None)  # India's lakh, and everyone's litre
    return dict(scales)
