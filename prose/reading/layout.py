"""Words with their positions, from a PDF or from OCR, and the lines that they form. Y grows downwards."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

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

    @property
    def middle(self) -> float:
        return self.baseline - self.size / 3


@dataclass
class Line:
    words: list[Word]
    place: str

    @cached_property
    def text(self) -> str:
        return self.words[0].text + "".join(_gap(a, b) + b.text for a, b in pairwise(self.words))

    @cached_property
    def _main(self) -> Word:
        """The longest word stands for the line, since a bullet or a footnote mark is set differently."""
        return max(self.words, key=lambda word: len(word.text))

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
        return self._main.bold and all(word.bold for word in self.words if word.text[0].isalpha())

    def pieces(self) -> list["Line"]:
        """The parts between gaps too wide to be spaces."""
        pieces = [[self.words[0]]]
        for before, word in pairwise(self.words):
            if word.left - before.right > COLUMN_GAP * word.size:
                pieces.append([])
            pieces[-1].append(word)
        return [Line(words, self.place) for words in pieces] if len(pieces) > 1 else [self]


def _gap(before: Word, word: Word) -> str:
    """Only distance makes a space: a space character drawn under other text is not one."""
    gap = (word.left - before.right) / word.size
    unspaced = IS_UNSPACED.match(before.text[-1]) and IS_UNSPACED.match(word.text)
    return " " if gap > (COLUMN_GAP if unspaced else SPACE) or gap < -0.5 else ""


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
