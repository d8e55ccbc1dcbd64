"""Finding the passages that bear on a question, by keywords and by meaning."""

import sqlite3
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from prose.document import Document, Passage
from prose.embedding import Embed
from prose.errors import ProseError
from prose.text import STOP_WORDS, pieces, words

CHUNK_CHARS = 900
MAX_EMBEDDED = 1_000
"""With more chunks than this, meaning only reorders the best keyword hits."""
KEYWORD_HITS = 200
MAX_KEYWORDS = 200


@dataclass(frozen=True)
class Chunk:
    """A passage, or a part of a long one."""

    document: str
    passage: Passage
    text: str

    @property
    def place(self) -> str:
        medium = f", {self.passage.kind}" if self.passage.kind in ("shown", "said") else ""
        return f"{self.document}, {self.passage.place}{medium}"


class Index:
    def __init__(self, documents: Sequence[Document], embed: Embed | None) -> None:
        self.problem = ""
        """Why retrieval is by keywords alone, once the embedder has failed."""
        self._embed = embed
        self._vectors: dict[str, Sequence[float]] = {}
        self._lock = threading.Lock()
        self._chunks = [
            Chunk(document.name, passage, text)
            for document in documents
            for passage in document.passages
            for text in pieces(passage.text, CHUNK_CHARS)
        ]
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._db.execute("CREATE VIRTUAL TABLE chunks USING fts5(text, section, content='', tokenize=porter)")
        self._db.executemany(
            "INSERT INTO chunks (rowid, text, section) VALUES (?, ?, ?)",
            (
                (number, _spaced(chunk.text), _spaced(chunk.passage.section))
                for number, chunk in enumerate(self._chunks)
            ),
        )

    def by_keywords(self, question: str) -> list[Chunk]:
        return [self._chunks[number] for number in self._matching(question)]

    def retrieve(self, question: str, count: int, chars: int) -> list[Chunk]:
        """The best chunks that fit, taken in turn from both rankings, in the documents' order."""
        matching = self._matching(question)
        everything = range(len(self._chunks))
        similar = self._similar(question, everything if len(everything) <= MAX_EMBEDDED else matching)
        rest = everything if len(everything) <= count else ()
        taken: list[int] = []
        for number in dict.fromkeys(chain(*zip_longest(matching, similar), rest)):
            if number is not None and len(taken) < count and (chars > 0 or not taken):
                taken.append(number)
                chars -= len(self._chunks[number].text)
        return [self._chunks[number] for number in sorted(taken)]

    def _matching(self, question: str) -> list[int]:
        keywords = [word for word in dict.fromkeys(words(question)) if word not in STOP_WORDS]
        query = " OR ".join(f'"{word}"' for word in keywords[:MAX_KEYWORDS])
        if not query:
            return []
        with self._lock:
            hits = self._db.execute(
                "SELECT rowid FROM chunks WHERE chunks MATCH ? ORDER BY bm25(chunks, 1, 0.3), rowid LIMIT ?",
                (query, KEYWORD_HITS),
            )
            return [number for (number,) in hits]

    def _similar(self, question: str, among: Sequence[int]) -> list[int]:
        if not self._embed or self.problem or not among:
            return []
        import numpy as np

        texts = [question, *(self._chunks[number].text for number in among)]
        with self._lock:
            new = sorted({text for text in texts if text not in self._vectors}, key=lambda t: (len(t), t))
            try:
                self._vectors.update(zip(new, np.array(self._embed(new), dtype=np.float32), strict=True))
            except ProseError as error:
                self.problem = f"Searched by keywords alone: {error}."
                return []
            vectors = np.array([self._vectors[text] for text in texts])
        scores = vectors[1:] @ vectors[0] / (np.linalg.norm(vectors[1:], axis=1) + 1e-9)
        return [among[position] for position in np.argsort(-scores, kind="stable")]


def _spaced(text: str) -> str:
    """SQLite finds English words by itself, and much faster."""
    return text if text.isascii() else " ".join(words(text))
