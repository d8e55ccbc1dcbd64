"""Words with their positions, from a PDF or from OCR, and the lines that they form. Y grows downwards."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from prose.reading.marks import raised
from prose.reading.wrapping import IS_UNSPACED

SPACE = 0.12
"""The narrowest gap that is a space, as a share of the font size."""
COLUMN_GAP = 0.9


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

    @property
    def middle(self) -> float:
        return self.baseline - self.size / 3


@dataclass
class Line:
    words: list[Word]
    place: str

    @cached_property
    def text(self) -> str:
        return self.words[0].text + "".join(_after(a, b) for a, b in pairwise(self.words))

    @cached_property
    def _main(self) -> Word:
        """A word in the commonest size stands for the line, since bullets and code are set differently."""
        size = common_size(self.words)
        return next(word for word in self.words if word.size == size)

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

    def pieces(self) -> list["Line"]:
        """The parts between gaps too wide to be spaces."""
        pieces = [[self.words[0]]]
        for before, word in pairwise(self.words):
            if word.left - before.right > COLUMN_GAP * word.size:
                pieces.append([])
            pieces[-1].append(word)
        return [Line(words, self.place) for words in pieces] if len(pieces) > 1 else [self]


def common_size(texts: Iterable[Word | Line]) -> float:
    """The font size of most characters."""
    sizes: dict[float, int] = defaultdict(int)
    for item in texts:
        sizes[item.size] += len(item.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _after(before: Word, word: Word) -> str:
    """The word as it follows another. A space character that takes no room is left out."""
    gap = (word.left - before.right) / word.size
    if gap < 0.5 and word.size < 0.9 * before.size and word.baseline < before.baseline - 0.2 * before.size:
        return raised(word.text)
    narrowest = SPACE
    if IS_UNSPACED.match(before.text[-1]) and IS_UNSPACED.match(word.text):
        narrowest = COLUMN_GAP
    elif word.spaced and before.text[-1].isalpha():
        return f" {word.text}"  # an f leans over the space after it
    return f" {word.text}" if gap > narrowest or gap < -0.5 else word.text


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
    return abs(a.baseline - b.baseline) < 0.55 * max(a.size, b.size)
