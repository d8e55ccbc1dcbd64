"""`prose_helper`, as one attempt sees it."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from prose import answering, browsing, labelling
from prose.asking import Ask
from prose.budget import Budget
from prose.document import Document
from prose.errors import ProseError
from prose.extraction.columns import columns_in, parse_columns
from prose.extraction.suggesting import suggest
from prose.extraction.tabulating import tabulate
from prose.library import Library, names
from prose.options import Options
from prose.reader import Reader
from prose.results import Result, Table
from prose.rules.offers import Attribute
from prose.rules.stating import Statement, read_statement

__all__ = ["Helper", "Options", "Result", "Table"]

MODES = ("answer", "table", "label", "search", "preview")
SYNONYMS = {"ask": "answer", "extract": "table", "classify": "label", "grep": "search", "outline": "preview"}
MAX_REQUEST_CHARS = 4_000
EXPLAINED_DOCUMENTS = 3


class Helper:
    def __init__(self, library: Library, ask: Ask, options: Options) -> None:
        self._library = library
        self._reader = Reader(ask, options)
        self._budget = Budget(options.context_window)

    def call(
        self,
        request: object = "",
        doc: object = None,
        mode: object = "answer",
        *,
        columns: object = None,
        name: object = None,
        rows: object = None,
        labels: object = None,
    ) -> Result:
        """Serve one call. A model wrote the arguments, so near misses pass; the rest raise ProseError."""
        request, mode = str(request or "").strip(), _mode(mode, columns, labels)
        if len(request) > MAX_REQUEST_CHARS:
            raise ProseError(f"The request is over {MAX_REQUEST_CHARS} characters; shorten it.")
        if mode == "label":
            return labelling.label(self._reader, request, rows, labels, _sql_name(name or "labels"))
        documents = self._library.select(doc)
        if not any(document.passages for document in documents):
            why = (f"{one.name}: {self._library.summary(one)}" for one in documents[:EXPLAINED_DOCUMENTS])
            raise ProseError(f"There is no text to read. {' '.join(why)}")
        if mode == "table":
            return self._table(request, documents, columns, name)
        if mode == "preview":
            return Result(browsing.preview(self._library, documents, self._budget.browsing))
        if not request:
            wanted = "a regular expression" if mode == "search" else "a question"
            raise ProseError(f'mode="{mode}" needs {wanted} as its first argument.')
        if mode == "search":
            return Result(browsing.search(self._library, documents, request, self._budget.browsing))
        index, question = self._library.index(documents), self._library.with_ids(request, documents)
        return Result(answering.answer(self._reader, index, question, self._budget.answers))

    def suggest_table(
        self,
        question: str,
        doc: str,
        *,
        notes: str = "",
        samples: Mapping[str, Collection[object]] | None = None,
    ) -> dict[str, str] | None:
        """The `columns` to extract from a document for a question, or None if it seems to need none.

        `notes` may define the question's terms. `samples` has values of the database's columns, by name:
        the key is named after the column that holds the same ids, so that the join is plain to see.
        """
        (document,) = self._library.select(doc)
        return suggest(self._reader, document, question, notes, samples or {})

    def statement(self, question: str, doc: str, attributes: Sequence[Attribute], names: str) -> Statement:
        """The rule on these attributes that a question refers to. `names` has those of all the data."""
        (document,) = self._library.select(doc)
        return read_statement(self._reader, document, question, attributes, names)

    def _table(self, request: str, documents: list[Document], columns: object, name: object) -> Result:
        document, *others = [one for one in documents if self._library.ids_in(one)] or documents
        if others:
            raise ProseError(f'mode="table" reads one document; pass doc= one of: {names(documents)}.')
        wanted = columns or columns_in(request) or suggest(self._reader, document, request, "", {})
        if not wanted:
            raise ProseError('Name the columns to extract, such as columns=["item_id", "name", "weight_kg"].')
        table = _sql_name(name or PurePosixPath(document.name).stem)
        return tabulate(self._reader, document, request, parse_columns(wanted, request), table, self._budget)


def _mode(mode: object, columns: object, labels: object) -> str:
    word = str(mode or "answer").strip().lower()
    word = SYNONYMS.get(word, word.removesuffix("s"))
    if word not in MODES:
        raise ProseError(f"There is no mode {mode!r}; choose one of: {', '.join(MODES)}.")
    if word == "answer" and (columns or labels):
        return "label" if labels else "table"
    return word


def _sql_name(name: object) -> str:
    """A name that needs no quotes."""
    plain = re.sub(r"\W+", "_", str(name)).strip("_") or "extracted"
    return f"t_{plain}" if plain[0].isdigit() else plain
