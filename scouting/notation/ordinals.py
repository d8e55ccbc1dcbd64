"""Ordinals in running text: 7th, twenty-first, 第七."""

import re
from collections.abc import Iterator

from scouting.notation.quantities import quantities

_IRREGULAR = {
    **{"first": "one", "second": "two", "third": "three", "fifth": "five"},
    **{"eighth": "eight", "ninth": "nine", "twelfth": "twelve"},
}
HAN_NUMBER = "[〇零一二三四五六七八九十百]{1,5}"
ORDINAL = r"\d{1,3}(?:st|nd|rd|th)|(?:[a-z]{3,5}ty[- ])?(?:first|second|third|[a-z]{3,9}th)"
_IN_TEXT = re.compile(rf"\b(?:{ORDINAL})\b|第(?:{HAN_NUMBER}|\d{{1,3}})", re.I)


def ordinals(text: str) -> Iterator[tuple[re.Match[str], int]]:
    return ((match, number) for match in _IN_TEXT.finditer(text) if (number := whole_number(match[0])))


def whole_number(text: str) -> int | None:
    """An ordinal or a cardinal that makes up the text."""
    plain = re.sub(f"({'|'.join(_IRREGULAR)})$", lambda word: _IRREGULAR[word[0]], text.lower())
    plain = re.sub(r"^第|(?<=\d)(st|nd|rd)$|th$", "", re.sub("ieth$", "y", plain))
    if plain == "一":
        return 1
    return next((int(found.value) for found in quantities(plain) if found.text == plain), None)
