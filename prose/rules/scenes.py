"""The parts of a document that speak of a question's subject: cards, slides, sections and speech."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from typing import Literal

from prose.document import Document
from prose.text import sentences, stems, words

TITLE_LINES, NOTE_CHARS, MOST_SUBJECTS = 2, 120, 3
SAME_SUBJECT = 0.6
"""The share of the subject's weight that a line must have."""

How = Literal["shown", "said", "written"]


@dataclass(frozen=True)
class Scene:
    title: str
    lines: Sequence[str]
    place: str
    how: How
    note: str = ""
    """The slide's footnote."""
    are_tiles: bool = False
    is_aside: bool = False
    """It does not name the subject."""


@dataclass(frozen=True)
class Slide:
    """Or a section, whose cards are its paragraphs."""

    title: Sequence[str]
    cards: Sequence[Scene]
    speech: Scene | None

    @property
    def panels(self) -> list[Scene]:
        """The cards, with the tiles as one."""
        tiles = [
            card
            for card in self.cards
            if card.how == "shown" and len(card.lines) == 1 and " | " in card.lines[0]
        ]
        joined = [replace(tiles[0], lines=[tile.lines[0] for tile in tiles], are_tiles=True)] if tiles else []
        return [*joined, *(card for card in self.cards if card not in tiles)]


def slides(document: Document) -> list[Slide]:
    found = []
    for _, group in groupby(document.passages, key=lambda passage: passage.section):
        passages = list(group)
        title, how = [p.text for p in passages if p.kind == "heading"], "written"
        blocks = [
            (sentences(" ".join(p.text.split())), p.place) for p in passages if p.kind in ("text", "row")
        ]
        if shown := [p for p in passages if p.kind == "shown"]:
            first, *rest = (block.splitlines() for p in shown for block in p.text.split("\n\n") if block)
            title, how = first[:TITLE_LINES], "shown"
            blocks = [(_joined(lines), shown[0].place) for lines in (first[TITLE_LINES:], *rest) if lines]
        last = blocks[-1][0] if shown and blocks else []
        note = last[0] if len(last) == 1 and "|" not in last[0] and len(last[0]) <= NOTE_CHARS else ""
        heading = " - ".join(title)
        cards = [
            Scene(heading, lines, place, "shown" if how == "shown" else "written", note)
            for lines, place in blocks
        ]
        said = [p for p in passages if p.kind == "said"]
        speech = (
            Scene(heading, [s for p in said for s in sentences(p.text)], said[0].place, "said")
            if said
            else None
        )
        found.append(Slide(title, cards, speech))
    return found


def _joined(lines: list[str]) -> list[str]:
    """A tile's label and its value are one line."""
    return [" | ".join(lines)] if len(lines) == 2 and "|" not in "".join(lines) else lines


def weights(question: str, found: Sequence[Slide]) -> dict[str, float]:
    """Of the question's words. One that is on every slide, as the company's name is, has none."""
    asked = stems(question)
    users = Counter(word for slide in found for word in asked & stems(" ".join(_lines(slide))))
    everywhere = set.intersection(*(stems(" ".join(slide.title)) for slide in found)) if found[2:] else set()
    return {word: math.log(1 + len(found) / count) for word, count in users.items() if word not in everywhere}


def weight(text: str, weighed: dict[str, float]) -> float:
    return sum(weighed[word] for word in sorted(stems(text) & weighed.keys()))


def subjects(
    found: Sequence[Slide], question: str, weighed: dict[str, float], known: Collection[str]
) -> list[dict[str, float]]:
    """The likeliest first, each as the words that a line shares with the question and the data lacks.

    A short line beats a long one, and a phrase beats scattered words.
    """
    fresh = {word: weighed[word] for word in weighed if word not in known}
    scores: dict[frozenset[str], float] = {}
    for line in (line for slide in found for line in _lines(slide)):
        if shared := frozenset(stems(line) & fresh.keys()):
            phrases = len(_phrases(line) & _phrases(question))
            score = weight(line, fresh) * (1 + phrases) / (len(stems(line)) + 4) ** 0.5
            scores[shared] = max(score, scores.get(shared, 0))
    ranked = sorted(scores, key=lambda shared: -scores[shared])
    likely = [shared for shared in ranked[:MOST_SUBJECTS] if 2 * scores[shared] >= scores[ranked[0]]]
    return [{word: fresh[word] for word in sorted(shared)} for shared in likely]


def is_plain(found: Sequence[Slide], question: str, subject: dict[str, float]) -> bool:
    """Whether the question has a phrase of the subject as the document has it, or half of a title."""
    asked = {pair for pair in _phrases(question) if not subject.keys().isdisjoint(pair)}
    titles = (stems(line) for slide in found for line in slide.title)
    return any(asked & _phrases(line) for slide in found for line in _lines(slide)) or any(
        2 * len(subject.keys() & title) >= len(title) > 0 for title in titles
    )


def _phrases(text: str) -> set[tuple[str, str]]:
    return set(pairwise(root for word in words(text) for root in stems(word)))


def names(text: str, subject: dict[str, float]) -> bool:
    return weight(text, subject) >= SAME_SUBJECT * sum(subject.values())


def about(found: Sequence[Slide], subject: dict[str, float]) -> Iterator[Scene]:
    """In the document's order."""
    is_named = partial(names, subject=subject)
    for slide in found:
        own = [
            scene for card in slide.cards if (scene := _from_mention(card, list(map(is_named, card.lines))))
        ]
        is_titled = is_named(" ".join(slide.title))
        if is_titled and slide.cards and not any(scene.lines[1:] for scene in own):
            lines = [line for card in slide.cards for line in card.lines]
            own = [replace(slide.cards[0], lines=lines, note="")]
        yield from own or (replace(card, is_aside=True) for card in slide.cards if card.how == "shown")
        if slide.speech and (own or is_titled or any(map(is_named, slide.speech.lines))):
            yield slide.speech


def _from_mention(card: Scene, named: list[bool]) -> Scene | None:
    """From the line that names the subject to the card's end. In a list of notices, that line alone."""
    if not any(named):
        return None
    first = named.index(True)
    is_listed = first and card.how == "shown" and re.search(r"[|:：].", card.lines[first])
    lines = (
        [line for line, own in zip(card.lines, named, strict=True) if own]
        if is_listed
        else card.lines[first:]
    )
    return Scene(
        card.title,
        [*card.lines[: bool(first) and card.how == "shown"], *lines],
        card.place,
        card.how,
        card.note,
    )


def _lines(slide: Slide) -> Iterator[str]:
    yield from slide.title
    for scene in (*slide.cards, *([slide.speech] if slide.speech else [])):
        yield from scene.lines
