"""Values of a category that are one thing spelt in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from scouting.briefing import Finding
from scouting.sample import ColumnSample
from scouting.spelling import literal
from scouting.values import CATEGORY, EXAMINED

SHOWN_GROUPS, SHOWN_SPELLINGS = 3, 4
ACCENTS = re.compile(r"[\u0300-\u036f]")
PUNCTUATION = re.compile(r"(?<=[^\W\d])[\s._-]+(?=[^\W\d])|\.$|(?<=\w\w)[市省]$")


def variants(column: ColumnSample, texts: list[str]) -> Iterator[Finding]:
    groups = defaultdict(list)
    is_category = len(column.counts) <= max(CATEGORY, column.known / 2)
    for text in texts[:EXAMINED] if is_category else ():
        groups[folded(text)].append(text)
    if alike := [group for key, group in groups.items() if key and len(group) > 1]:
        claim = f"variant spellings: {equations(alike)}"
        yield Finding(kind="variants", claim=claim, evidence=f"{len(alike)} of {len(groups)} values compared")
    elif padded := [text for text in texts if text.strip() not in (text, "")]:
        claim = f"some values have outer spaces, as {literal(padded[0])}: use trim()"
        yield Finding(kind="variants", claim=claim, evidence=f"{len(padded)} of {len(texts)} values")
    if len(groups) <= CATEGORY and (short := abbreviations(groups)):
        yield Finding(
            kind="variants", claim=f"perhaps the same: {equations(short)}", evidence="their initials"
        )


def folded(text: str) -> str:
    """Without case, accents, full-width forms, inner punctuation, or the 市 or 省 after a place's name."""
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text.strip()))
    return PUNCTUATION.sub("", plain).casefold()


def abbreviations(groups: dict[str, list[str]]) -> list[list[str]]:
    """UK beside United Kingdom. One letter proves little, so M and Male count only beside F and Female."""
    pairs = []
    for key, (text, *_) in groups.items():
        initials = "".join(word[0] for word in text.casefold().split() if word != "of")
        if initials != key and initials.isascii() and initials.isalpha() and initials in groups:
            pairs.append([groups[initials][0], text])
    letters = {short for short, _ in pairs if len(short) == 1}
    is_coded = len(letters) > 1 and len(letters) == sum(len(key) == 1 for key in groups)
    return [pair for pair in pairs if len(pair[0]) > 1 or is_coded]


def equations(groups: list[list[str]]) -> str:
    shown = "; ".join(" = ".join(map(literal, group[:SHOWN_SPELLINGS])) for group in groups[:SHOWN_GROUPS])
    return shown + "; ..." * (len(groups) > SHOWN_GROUPS)
