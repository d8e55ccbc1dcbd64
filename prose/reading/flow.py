"""From positioned lines to paragraphs and headings."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from prose.reading.draft import CAPTION, Draft
from prose.reading.layout import Line, common_size
from prose.reading.wrapping import IS_UNSPACED, LIST_ITEM, SENTENCE_END, SOFT_HYPHEN, columns_wide, join_lines

HEADING_SIZE = 1.12
SMALLEST_BOLD_HEADING = 0.8
SAME_SIZE = 1.08
USUAL_LEADING = 1.3
PARAGRAPH_GAP = 0.22
INDENT = 0.8
"""These are all multiples of the font size."""
HEADING_COLUMNS = 160
NEARBY_LINES = 12
BROKEN_WORD = re.compile(r"([^\W\d]+)-$")
WORD = re.compile(r"[^\W\d]+")


class Flow:
    """Learns a document's usual font, line spacing and words from all its lines, and judges each by them."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._size = common_size(lines)
        self._bold = sum(len(line.text) * (1 if line.bold else -1) for line in lines) > 0
        self._words = {word for line in lines for word in WORD.findall(line.text.lower())}
        steps = [
            (below.baseline - line.baseline) / line.size
            for line, below in pairwise(lines)
            if line.size == below.size and _runs_on(line, below) and not _jumps(line, below)
        ]
        self._leading = median_low(steps) if steps else USUAL_LEADING

    def add(self, lines: Sequence[Line], draft: Draft) -> None:
        for runs in self._blocks(lines):
            block = [line for run in runs for line in run]
            text = "\n".join(map(self._text, runs))
            if self._is_heading(block, text):
                draft.heading(self._text(block), block[0].place)
            else:
                draft.paragraph(text, block[0].place)

    def _blocks(self, lines: Sequence[Line]) -> Iterator[list[list[Line]]]:
        """Each paragraph, as runs of wrapped lines. A run ends where the writer broke the line."""
        runs = [[line] for line in lines[:1]]
        for index, (line, below) in enumerate(pairwise(lines)):
            full = _is_full(line, below, lines[max(0, index - NEARBY_LINES) : index + NEARBY_LINES])
            if self._parts(runs[0][0], line, below, full):
                yield runs
                runs = [[below]]
            elif full or _runs_on(line, below):
                runs[-1].append(below)
            else:
                runs.append([below])
        if runs:
            yield runs

    def _parts(self, first: Line, line: Line, below: Line, full: bool) -> bool:
        ended = bool(SENTENCE_END.search(line.text[-2:]))
        if max(line.size, below.size) > SAME_SIZE * min(line.size, below.size):
            return True
        if line.bold != below.bold and (ended or not full):
            return True
        if LIST_ITEM.match(below.text) and (ended or not full or LIST_ITEM.match(first.text)):
            return True
        if _jumps(line, below):
            indented = line.place != below.place and INDENT < (below.left - line.left) / line.size < 4
            return (ended and indented) or not (full or _runs_on(line, below))
        if (
            below.baseline - line.baseline
            > (max(self._leading, USUAL_LEADING * line.bold) + PARAGRAPH_GAP) * line.size
        ):
            return True
        indented = below.left - line.left > INDENT * line.size and not LIST_ITEM.match(line.text)
        return ended and (indented or not full)

    def _is_heading(self, block: list[Line], text: str) -> bool:
        larger = block[0].size >= HEADING_SIZE * self._size
        bolder = (
            not self._bold
            and all(line.bold for line in block)
            and block[0].size > SMALLEST_BOLD_HEADING * self._size
        )
        titled = (
            columns_wide(text) <= HEADING_COLUMNS
            and not text.endswith((".", "。", ","))
            and WORD.search(text)
        )
        return bool((larger or bolder) and titled and not CAPTION.match(text))

    def _text(self, lines: list[Line]) -> str:
        return join_lines([*(self._dehyphenated(*pair) for pair in pairwise(lines)), lines[-1].text])

    def _dehyphenated(self, line: Line, below: Line) -> str:
        """The hyphen goes if the document has the word whole elsewhere."""
        start = BROKEN_WORD.search(line.text[-40:]) if line.text.endswith("-") else None
        rest = WORD.match(below.text)
        whole = start and rest and (start[1] + rest[0]).lower() in self._words
        return line.text[:-1] + SOFT_HYPHEN if whole else line.text


def _jumps(line: Line, below: Line) -> bool:
    """To another page or column."""
    return line.place != below.place or below.baseline < line.baseline


def _runs_on(line: Line, below: Line) -> bool:
    if SENTENCE_END.search(line.text[-2:]) or LIST_ITEM.match(below.text):
        return False
    if IS_UNSPACED.match(below.text):
        return len(line.text) > 20
    return below.text[0].islower() and len(line.words) > 3 and not below.words[0].text.endswith(":")


def _is_full(line: Line, below: Line, nearby: Sequence[Line]) -> bool:
    """Whether the next word would not have fitted, going by the lines that start where this one does."""
    edge = max(other.right for other in nearby if abs(other.left - line.left) < 4 * line.size)
    word = below.words[0]
    needed = word.size if IS_UNSPACED.search(word.text) else word.right - word.left
    return edge - line.left > 10 * line.size and line.right + needed + line.size > edge
