"""Cutting a sentence between records, and a document into the parts that each go through the records once."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from prose.extraction.ids import Mention

MASK = "□"
REPEATS = 3
"""Without a heading, so many passages in a row about earlier records open a new part."""

_BREAKS = [
    re.compile(pattern)
    for pattern in (r"[;；]", r",? (?:while|whereas|but) |, and |，[而但]", r" and ", r", |，|: ", r" than ")
]
_LIST = re.compile(rf"(?<!{MASK}){MASK}+(?:(?:, {MASK}+)+,?)? and {MASK}")


def masked(sentence: str, mentions: Sequence[Mention]) -> str:
    for start, end, _ in mentions:
        sentence = sentence[:start] + MASK * (end - start) + sentence[end:]
    return sentence


def spans(sentence: str, mentions: Sequence[Mention]) -> Iterator[tuple[int, int, list[str]]]:
    """Each stretch with its records, cut at the strongest break between them. "A, B and C" stay together."""
    lists = [range(*found.span()) for found in _LIST.finditer(masked(sentence, mentions))]
    start, owners = 0, [mentions[0].id]
    for left, right in pairwise(mentions):
        if right.id in owners:
            continue
        between = (list(kind.finditer(sentence, left.end, right.start)) for kind in _BREAKS)
        breaks = next(filter(None, between), None)
        if breaks and not any(left.end in span for span in lists):
            yield start, breaks[-1].start(), owners
            start, owners = breaks[-1].end(), []
        owners.append(right.id)
    yield start, len(sentence), owners


def part_numbers(sections: Sequence[str], about: Sequence[set[str]]) -> Iterator[int]:
    """Each passage's part. A new one opens where the records of the present one begin to come round again."""
    number = 0
    seen: set[str] = set()
    for _, section in groupby(zip(sections, about, strict=True), key=lambda pair: pair[0]):
        passages = [ids for _, ids in section]
        everyone = set().union(*passages)
        if 2 * len(everyone & seen) > len(everyone):
            number, seen = number + 1, set()
        coming = [ids for ids in reversed(passages) if ids]
        for ids in passages:
            ahead = coming[-REPEATS:]
            again = set().union(*ahead)
            if len(ahead) == REPEATS <= len(again) and again <= seen:
                number, seen = number + 1, set()
            if ids:
                seen |= coming.pop()
            yield number
