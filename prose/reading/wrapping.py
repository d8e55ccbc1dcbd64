"""Rejoin lines that were broken only because they were full, and cut texts too long for a passage."""

import re
from collections.abc import Iterable, Iterator

PASSAGE_CHARACTERS = 4000
SOFT_HYPHEN = "\u00ad"
UNSPACED = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"
"""Chinese and Japanese characters and their punctuation, as a regex range."""

IS_UNSPACED = re.compile(f"[{UNSPACED}]")
SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)）]?$")
LIST_ITEM = re.compile(r"[•◦▪●■‣\uf0b7\uf0a7]|[-*–]\s|\(?\d{1,2}[.)]\s|\(?[a-z]\)\s|\d{1,2}、|（\d{1,2}）")


def join_lines(lines: Iterable[str]) -> str:
    """One text from wrapped lines, with no space in Chinese or after a hyphen."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts and _needs_space(parts[-1], line):
            parts.append(" ")
        parts.append(line)
    return "".join(parts).replace(SOFT_HYPHEN, "")


def _needs_space(before: str, after: str) -> bool:
    hyphenated = before[-1] in ("-", SOFT_HYPHEN) and before[-2:-1].isalnum()
    return not (hyphenated or IS_UNSPACED.match(before[-1]) or IS_UNSPACED.match(after))


def columns_wide(text: str) -> int:
    """Width in a fixed font, where a Chinese character takes two columns."""
    return len(text) if text.isascii() else len(text) + len(IS_UNSPACED.findall(text))


def cut(text: str) -> Iterator[str]:
    """Pieces of at most PASSAGE_CHARACTERS, ending at a line or a sentence where there is one."""
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS:
        limit = start + PASSAGE_CHARACTERS
        stops = (text.rfind(mark, start + PASSAGE_CHARACTERS // 2, limit) for mark in ("\n", ". ", "。", " "))
        end = next((stop + 1 for stop in stops if stop > 0), limit)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()
