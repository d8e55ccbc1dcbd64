"""The tiles and panels of a dashboard. Read line by line, those that stand side by side would interleave."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from prose.reading.layout import Line, Word, top_down

LEAST_CONTRAST, EDGE_COLOURS = 6, 3
LEAST_SHARE = 0.005
"""Of the picture, that a card covers."""

Box = tuple[int, int, int, int]


def blocks(picture: Image, words: list[Word]) -> list[list[Line]]:
    """The lines of each card that has several, and the runs of other lines, from the top down."""
    boxes = sorted(_boxes(picture), key=lambda box: box[2] * box[3])
    held = defaultdict(list)
    for word in words:
        held[next((box for box in boxes if _holds(box, word)), None)].append(word)
    cards = {box: lines for box, own in held.items() if box and len(lines := top_down(own, "")) > 1}
    loose = [word for box, own in held.items() if box not in cards for word in own]
    placed: list[tuple[float, float, bool, list[Line]]] = [
        (line.words[0].baseline, 0, False, [line]) for line in top_down(loose, "")
    ]
    for box, lines in cards.items():
        level = min(other[1] for other in cards if abs(other[1] - box[1]) < box[3] / 4)
        placed.append((level, box[0], True, lines))
    found: list[list[Line]] = []
    was_card = True
    for *_, is_card, lines in sorted(placed, key=lambda each: each[:2]):
        if is_card or was_card:
            found.append([])
        found[-1] += lines
        was_card = is_card
    return found


def _boxes(picture: Image) -> list[Box]:
    """The large shapes that stand out from the page. Of the colours at the edges, its own parts the most."""
    pixels = np.asarray(picture.convert("RGB"), np.int16)
    edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colours, counts = np.unique(edges, axis=0, return_counts=True)
    usual = colours[np.argsort(-counts)[:EDGE_COLOURS]]
    return max((list(_shapes(np.abs(pixels - page).max(axis=2) > LEAST_CONTRAST)) for page in usual), key=len)


def _shapes(ink: NDArray[np.bool_]) -> Iterator[Box]:
    import cv2

    for left, top, width, height, _ in cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2][1:].tolist():
        if width * height > LEAST_SHARE * ink.size:
            yield left, top, width, height


def _holds(box: Box, word: Word) -> bool:
    left, top, width, height = box
    return left <= (word.left + word.right) / 2 <= left + width and top <= word.middle <= top + height
