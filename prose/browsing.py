"""The modes that call no model: search and preview."""

import math
import time
from collections.abc import Sequence

import regex

from prose.budget import Allowance
from prose.document import Document
from prose.errors import ProseError
from prose.index import Chunk
from prose.library import Library, outline
from prose.text import excerpt

HITS = 8
NEAR_HITS = 3
HIT_CHARS = 260
SEARCH_SECONDS = 3
MAX_REPEATS = 100_000
PREVIEWED_DOCUMENTS = 5
PREVIEWED_HEADINGS = 20
PREVIEWED_PASSAGES = 4
SPENT = 'No more text can be shown in this attempt. Use mode="answer" or mode="table", which read it for you.'


def search(library: Library, documents: Sequence[Document], pattern: str, allowance: Allowance) -> str:
    hits = _hits(documents, _compiled(pattern))
    if hits:
        head = f"{len(hits)} passage(s) match" + (f"; the first {HITS}:" if len(hits) > HITS else ":")
    else:
        hits = [(chunk, 0) for chunk in library.index(documents).by_keywords(pattern)[:NEAR_HITS]]
        head = "Nothing matches." + (" The nearest by keywords:" if hits else "")
    lines = [f"[{chunk.place}] {excerpt(chunk.text, HIT_CHARS, at)}" for chunk, at in hits[:HITS]]
    return "\n".join([head, *_affordable(lines, allowance)])


def preview(library: Library, documents: Sequence[Document], allowance: Allowance) -> str:
    lines = []
    for document in documents[:PREVIEWED_DOCUMENTS]:
        body = [passage for passage in document.passages if passage.kind != "heading"]
        chunks = [
            Chunk(document.name, p, p.text) for p in body[: max(PREVIEWED_PASSAGES // len(documents), 1)]
        ]
        headings = outline(document, PREVIEWED_HEADINGS)
        shown = [f"Outline: {' | '.join(headings)}"] if headings else []
        shown += [f"[{chunk.place}] " + excerpt(chunk.text, HIT_CHARS, breaks="\n") for chunk in chunks]
        lines += [f"{document.name}: {library.summary(document)}", *_affordable(shown, allowance)]
    if len(documents) > PREVIEWED_DOCUMENTS:
        lines.append(f"And {len(documents) - PREVIEWED_DOCUMENTS} more documents; name one with doc=.")
    return "\n".join(lines)


def _compiled(pattern: str) -> regex.Pattern[str]:
    # Counted repeats are unrolled when compiling, which no time-out covers.
    if math.prod(max(int(count), 1) for count in regex.findall(r"\{(\d+)", pattern)) > MAX_REPEATS:
        raise ProseError("The pattern repeats too much; use + or * in place of large counts.")
    try:
        return regex.compile(pattern, regex.I | regex.M)
    except (regex.error, RecursionError):
        return regex.compile(regex.escape(pattern), regex.I)


def _hits(documents: Sequence[Document], pattern: regex.Pattern[str]) -> list[tuple[Chunk, int]]:
    deadline = time.monotonic() + SEARCH_SECONDS
    try:
        return [
            (Chunk(document.name, passage, passage.text), match.start())
            for document in documents
            for passage in document.passages
            if (
                match := pattern.search(
                    passage.text, timeout=max(deadline - time.monotonic(), 0), concurrent=True
                )
            )
        ]
    except TimeoutError:
        raise ProseError(f"The search took over {SEARCH_SECONDS} s; use a simpler pattern.") from None


def _affordable(lines: list[str], allowance: Allowance) -> list[str]:
    for count, line in enumerate(lines):
        if not allowance.take(line):
            return [*lines[:count], SPENT]
    return lines
