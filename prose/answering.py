"""A short answer, with a quotation that code has found in the source."""

from collections.abc import Sequence

from prose.budget import Allowance
from prose.errors import ProseError
from prose.extraction.numbers import quantities
from prose.index import Chunk, Index
from prose.reader import NOTHING, Reader, field_in, json_in, says_nothing
from prose.results import Result, Table
from prose.text import excerpt, sentences, squeezed, stems

ANSWER_CHARS = 300
QUOTATION_CHARS = 400
LEAST_QUOTED_CHARS = 8
MAX_TOKENS = 300
COLUMNS = ["answer", "quotation", "place"]
FIELDS = {"answer": {"type": "string"}, "quotation": {"type": "string"}}
ANSWER_ALONE = r'\{"answer": "[^"{}\\\n]{1,200}"\}'
"""Copying a quotation out would take the embedded engine longer than answering."""


def answer(reader: Reader, index: Index, question: str, name: str, allowance: Allowance) -> Result:
    if allowance.passages < 1:
        raise ProseError(
            'This attempt has had all its answers; use mode="table" for facts about many records.'
        )
    chunks = index.retrieve(question, reader.options.passages, reader.options.reading_chars)
    row = _read(reader, chunks, question) if chunks else None
    if row is None:
        text = "The documents don't tell."
    else:
        text = '{}\nSource: "{}" ({})'.format(*row)
        if not allowance.take(text):
            row[1] = ""
            text = f"{row[0]}\nSource: {row[2]}"
            allowance.passages -= 1
    return Result(f"{text}\n{index.problem}".strip(), {name: Table(COLUMNS, [[*row]] if row else [])})


def _read(reader: Reader, chunks: Sequence[Chunk], question: str) -> list[str] | None:
    reply = reader.ask(
        "answer", MAX_TOKENS, FIELDS, ANSWER_ALONE, chunks=chunks, question=question, nothing=NOTHING
    )
    said = field_in(reply, "answer").strip()
    if says_nothing(said):
        return None
    fields = json_in(reply)
    quoted = str(fields.get("quotation") or fields.get("quote") or "") if isinstance(fields, dict) else ""
    source = _quoted(chunks, quoted, said) or _supporting(chunks, question, said)
    if not source:
        return None
    chunk, quotation = source
    around = max(quotation.casefold().find(said.casefold()), 0)
    return [excerpt(said, ANSWER_CHARS), excerpt(quotation, QUOTATION_CHARS, around), chunk.place]


def _quoted(chunks: Sequence[Chunk], quoted: str, said: str) -> tuple[Chunk, str] | None:
    """The source's own wording of the model's quotation, if it has the answer's figures."""
    wanted = squeezed(quoted)
    if len(wanted) < LEAST_QUOTED_CHARS:
        return None
    for chunk in chunks:
        if wanted in squeezed(chunk.text) and _figures(said) <= _figures(chunk.text):
            parts = [s for s in sentences(chunk.text) if wanted in squeezed(s) or squeezed(s) in wanted]
            found = " ".join(parts)
            return chunk, found if found and found in chunk.text else chunk.text
    return None


def _supporting(chunks: Sequence[Chunk], question: str, said: str) -> tuple[Chunk, str] | None:
    """The sentence that holds most of the answer and then of the question, in a chunk that bears it out."""
    asked = stems(question)
    figures = _figures(said) - _figures(question)
    claimed = {stem for stem in stems(said) - asked - {"yes"} if not stem.isdigit()}
    sources = [
        (chunk, sentence)
        for chunk in chunks
        if figures <= _figures(chunk.text)
        and (figures or 2 * len(claimed & stems(chunk.text)) >= len(claimed))
        for sentence in sentences(chunk.text)
    ]

    def fit(source: tuple[Chunk, str]) -> tuple[int, int, int]:
        held = stems(source[1])
        return len(figures & _figures(source[1])), len(claimed & held), len(asked & held)

    best = max(sources, key=fit, default=None)
    return best if best and any(fit(best)) else None


def _figures(text: str) -> set[object]:
    return {quantity.value for quantity in quantities(text)}
