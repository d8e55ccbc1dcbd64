"""A short answer, with a quotation that code has found in the source."""

import re
from collections.abc import Sequence

from prose.budget import Allowance
from prose.errors import ProseError
from prose.extraction.names import Names
from prose.index import Chunk, Index
from prose.reader import Reader
from prose.replies import NOTHING, field, field_in, rows_in
from prose.text import excerpt, sentences, squeezed, stems
from scouting.notation.quantities import quantities

ANSWER_CHARS = 300
CHECKED_CHARS = 2_000
QUOTATION_CHARS = 400
LEAST_QUOTED_CHARS = 8
MAX_SOURCES = 3
MAX_TOKENS = 300
UNTOLD = "The documents don't tell."
FIELDS = {"answer": {"type": "string"}, "quotation": {"type": "string"}}
QUOTATION_FIELDS = ("quotation", "quote", "evidence", "source")
ANSWER_ALONE = r'\{"answer": "[^"{}\\\n]{1,200}"\}'
"""Copying a quotation out would take the embedded engine longer than answering."""

_CITATION = re.compile(
    rf" ?\[[^\]]*\]| ?\([^)]*\b(line|page|paragraph) \d[^)]*\)|\b({'|'.join(QUOTATION_FIELDS)})\W{{0,2}}:.*",
    re.I | re.S,
)

Source = tuple[Chunk, str]
"""A chunk, and the words quoted from it."""


def answer(reader: Reader, index: Index, question: str, allowance: Allowance) -> str:
    if allowance.passages < 1:
        raise ProseError(
            'This attempt has had all its answers; use mode="table" for facts about many records.'
        )
    chunks = index.retrieve(question, reader.options.passages, reader.options.reading_chars)
    said, sources = _read(reader, chunks, question) if chunks else ("", [])
    lines = [excerpt(said, ANSWER_CHARS) if sources else UNTOLD]
    for chunk, quotation in sources:
        around = max(quotation.casefold().find(said.casefold()), 0)
        line = f'Source: "{excerpt(quotation, QUOTATION_CHARS, around)}" ({chunk.place})'
        if not allowance.take(line):
            line = f"Source: {chunk.place}"
            allowance.passages -= 1
        lines.append(line)
    return "\n".join([*lines, index.problem]).strip()


def _read(reader: Reader, chunks: Sequence[Chunk], question: str) -> tuple[str, list[Source]]:
    reply = reader.ask(
        "answer", MAX_TOKENS, FIELDS, ANSWER_ALONE, chunks=chunks, question=question, nothing=NOTHING
    )
    said = field_in(reply, "answer")[:CHECKED_CHARS]
    said = _CITATION.sub("", said).strip() or said
    given = " ".join([question, *(f"{chunk.place} {chunk.passage.section} {chunk.text}" for chunk in chunks)])
    figures = _figures(said) - _figures(question)
    if not said or _invents_a_name(said, given):
        return "", []
    quoted = (field(row, name) for row in rows_in(reply, QUOTATION_FIELDS) for name in QUOTATION_FIELDS)
    source = _quoted(chunks, next(filter(None, quoted), ""), figures)
    return said, [source] if source else _supporting(chunks, question, said, figures)


def _invents_a_name(said: str, given: str) -> bool:
    """Only an English text can be expected to spell a name as an English answer does."""
    known, parts = stems(given), sentences(said)
    proper = Names(parts)
    names = [name for part in parts for name in proper.within(part) if name.sure or name.text == said]
    english = 2 * sum(map(str.isascii, known)) > len(known)
    return english and any(stems(name.text) - known - {"yes", "true", "fals"} for name in names)


def _quoted(chunks: Sequence[Chunk], quoted: str, figures: set[object]) -> Source | None:
    """The source's own wording of the model's quotation, if it has the answer's figures."""
    wanted = squeezed(quoted)
    for chunk in chunks if len(wanted) >= LEAST_QUOTED_CHARS else ():
        if wanted in squeezed(chunk.text):
            parts = [s for s in sentences(chunk.text) if wanted in squeezed(s) or squeezed(s) in wanted]
            found = " ".join(parts)
            found = found if found and found in chunk.text else chunk.text
            if figures <= _figures(found):
                return chunk, found
    return None


def _supporting(chunks: Sequence[Chunk], question: str, said: str, figures: set[object]) -> list[Source]:
    """The few sentences that hold all the answer's figures, or else the one with most of its words."""
    asked = stems(question)
    claimed = {stem for stem in stems(said) - asked - {"yes"} if not stem.isdigit()}
    offered = [
        (chunk, sentence)
        for chunk in chunks
        if figures or 2 * len(claimed & stems(chunk.text)) >= len(claimed)
        for sentence in sentences(chunk.text)
    ]
    wanting = set(figures)
    sources: list[Source] = []

    def fit(source: Source) -> tuple[int, int, int]:
        held = stems(source[1])
        return len(wanting & _figures(source[1])), len(claimed & held), len(asked & held)

    while len(sources) < MAX_SOURCES and (best := max(offered, key=fit, default=None)) and any(fit(best)):
        sources.append(best)
        wanting -= _figures(best[1])
        if not wanting:
            return sources
    return []


def _figures(text: str) -> set[object]:
    return {quantity.value for quantity in quantities(text)}
