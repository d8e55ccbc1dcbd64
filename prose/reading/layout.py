"""Words with their positions, from a PDF or from OCR, and the lines that they form. Y grows downwards."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from prose.reading.marks import raised
from prose.reading.wrapping import IS_UNSPACED

SPACE = 0.12
"""The narrowest gap that is a space, as a share of the font size."""
COLUMN_GAP = 0.9
WIDE_SPACE = 0.42
NUMBER = re.compile(r"[-−(]?\d[\d,.]*[%)]?")
THOUSANDS = re.compile(r"\d{3}(\D|$)")


class Rule(NamedTuple):
    at: float
    start: float
    end: float

    def covers(self, position: float, slack: float = 0) -> bool:
        return self.start - slack <= position <= self.end + slack


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    spaced: bool = False
    """A space character comes before it."""
    sideways: bool = False

    @property
    def middle(self) -> float:
        return self.baseline - self.size / 3


@dataclass
class Line:
    words: list[Word]
    place: str

    @cached_property
    def text(self) -> str:
        marks = _marks(self.words)
        texts = [
            raised(word.text) if mark else word.text for word, mark in zip(self.words, marks, strict=True)
        ]
        spaces = ["", *(" " * _is_spaced(*pair) for pair in pairwise(self.words))]
        return "".join(
            ("" if mark else space) + text for space, text, mark in zip(spaces, texts, marks, strict=True)
        )

    @cached_property
    def _main(self) -> Word:
        """A word in the commonest size stands for the line, since bullets and code are set differently."""
        words = [word for word, mark in zip(self.words, _marks(self.words), strict=True) if not mark]
        size = common_size(words)
        return next(word for word in words if word.size == size)

    @property
    def size(self) -> float:
        return self._main.size

    @property
    def baseline(self) -> float:
        return self._main.baseline

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @property
    def bold(self) -> bool:
        return all(
            word.bold for word in [word for word in self.words if word.text[0].isalpha()] or self.words
        )

    def pieces(self, gap: float = COLUMN_GAP) -> list["Line"]:
        """The parts between gaps too wide to be spaces."""
        pieces = [[self.words[0]]]
        for before, word in pairwise(self.words):
            if word.left - before.right > gap * max(word.size, before.size) or _are_two_figures(before, word):
                pieces.append([])
            pieces[-1].append(word)
        return [Line(words, self.place) for words in pieces] if len(pieces) > 1 else [self]


def common_size(texts: Iterable[Word | Line]) -> float:
    """The font size of most characters."""
    sizes: dict[float, int] = defaultdict(int)
    for item in texts:
        sizes[item.size] += len(item.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _are_two_figures(before: Word, word: Word) -> bool:
    """Figures stand closer than other cells. The space inside 1 234 is at most a digit wide."""
    if not NUMBER.fullmatch(word.text) or word.size != before.size:
        return False
    if before.text.endswith("...."):
        return True
    gap, digit = word.left - before.right, (word.right - word.left) / len(word.text)
    least = 1.15 * digit if THOUSANDS.match(word.text) else 0
    return bool(NUMBER.fullmatch(before.text)) and gap > max(least, WIDE_SPACE * word.size)


def _marks(words: list[Word]) -> list[bool]:
    """Which words are raised, as footnote marks are."""
    marks = [False] * len(words)
    for i, (before, word) in enumerate(pairwise(words)):
        gap = (word.left - before.right) / max(word.size, before.size)
        if gap < COLUMN_GAP and before.baseline != word.baseline:
            marks[i] |= _is_raised(before, word, gap)
            marks[i + 1] = _is_raised(word, before, gap)
        elif gap < WIDE_SPACE:
            marks[i + 1] = marks[i] and word.size == before.size
    return marks


def _is_raised(word: Word, beside: Word, gap: float) -> bool:
    is_slight = word.size < 0.9 * beside.size or (
        word.size == beside.size and gap < SPACE and len(word.text) <= min(2, len(beside.text))
    )
    return is_slight and word.baseline < beside.baseline - 0.15 * beside.size


def _is_spaced(before: Word, word: Word) -> bool:
    """A space character that takes no room does not count."""
    gap = (word.left - before.right) / word.size
    if IS_UNSPACED.match(before.text[-1]) and IS_UNSPACED.match(word.text):
        return gap > COLUMN_GAP
    leans = word.spaced and before.text[-1].isalpha()  # an f leans over the space after it
    return leans or gap > SPACE or gap < -0.5


def to_lines(words: Iterable[Word], place: str) -> list[Line]:
    """Lines in the order that the words come, which in a PDF follows the columns of a page."""
    lines: list[list[Word]] = []
    for word in words:
        if lines and _level(lines[-1][-1], word):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [Line(sorted(line, key=lambda word: word.left), place) for line in lines]


def top_down(words: Iterable[Word], place: str) -> list[Line]:
    return to_lines(sorted(words, key=lambda word: word.baseline), place)


def _level(a: Word, b: Word) -> bool:
    return abs(a.baseline - b.baseline) < (0.45 if a.size == b.size else 0.55) * max(a.size, b.size)
