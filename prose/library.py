"""The documents of one task, with their indexes. Shared by all attempts and threads."""

import re
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from prose.document import Document
from prose.embedding import Embed
from prose.errors import ProseError
from prose.extraction.ids import Ids, find_ids
from prose.extraction.records import MAX_RECORDS, Records
from prose.index import Index
from prose.text import excerpt, stems, whole

NAMES_IN_ERRORS = 20
HEADING_CHARS = 70
HEADINGS_LISTED = 12
LEAST_ENTRY_CHARS = 160
HITS_FOR_ALIASES = 3
MAX_PASSAGES_FOR_ALIASES = 5_000


class Library:
    def __init__(self, documents: Sequence[Document], embed: Embed | None = None) -> None:
        self.documents = list(documents)
        self._embed = embed
        self._indexes: dict[tuple[str, ...], Index] = {}
        self._ids: dict[str, Ids | None] = {}
        self._aliases: dict[str, dict[str, str]] = {}
        self._lock = threading.Lock()

    def select(self, doc: object) -> list[Document]:
        """The documents meant by a name, a path, a stem or a list of these; all of them if none is named."""
        if not self.documents:
            raise ProseError("There are no documents here; use sql() on the tables.")
        if not doc:
            return self.documents
        if isinstance(doc, list | tuple):
            return list({found.name: found for one in doc for found in self.select(one)}.values())
        return [self._find(str(doc))]

    def index(self, documents: Sequence[Document]) -> Index:
        names = tuple(document.name for document in documents)
        with self._lock:
            if names not in self._indexes:
                self._indexes[names] = Index(documents, self._embed)
            return self._indexes[names]

    def ranked(self, question: str) -> list[Document]:
        """The documents, those that bear most on the question first."""
        if len(self.documents) < 2:
            return self.documents
        hits = dict.fromkeys(chunk.document for chunk in self.index(self.documents).by_keywords(question))
        rank = {name: position for position, name in enumerate(hits)}
        asked = stems(question)
        return sorted(
            self.documents,
            key=lambda doc: (not asked & stems(PurePosixPath(doc.name).stem), rank.get(doc.name, len(rank))),
        )

    def listing(self, question: str, chars: int) -> str:
        """Each document with what it seems to hold and its outline, in at most `chars`."""
        documents = self.ranked(question)
        listed = documents[: max(chars // LEAST_ENTRY_CHARS, 1)]
        rest = [document.name for document in documents[len(listed) :]]
        last = [excerpt(f"- and {len(rest)} more: {', '.join(rest)}", chars // 4)] if rest else []
        left = chars - sum(map(len, last))
        lines = []
        for position, document in enumerate(listed):
            entry = f"- {document.name}: {self.summary(document)}"
            if headings := outline(document, HEADINGS_LISTED):
                entry += f" Outline: {' | '.join(headings)}"
            lines.append(excerpt(entry, max(left // (len(listed) - position) - 2, 0)))
            left -= len(lines[-1]) + 1
        return "\n".join(lines + last)[:chars]

    def summary(self, document: Document) -> str:
        """What a document seems to hold."""
        kinds = Counter(passage.kind for passage in document.passages)
        facts = [f"{kinds.total()} passages"]
        if kinds["shown"] or kinds["said"]:
            facts = [f"{kinds['shown']} slides and {kinds['said']} stretches of speech"]
        if ids := self.ids_in(document):
            facts.append(f"about {len(ids.found)} records with ids like {ids.found[0]}")
        if document.tables:
            facts.append(f"{len(document.tables)} drawn table(s)")
        problems = (excerpt(problem, LEAST_ENTRY_CHARS) for problem in document.problems[:2])
        return " ".join([", ".join(facts) + ".", *problems])

    def with_ids(self, question: str, documents: Sequence[Document]) -> str:
        """The question with each record's id after its name, since later sections often give only the id."""
        best = {chunk.document for chunk in self.index(documents).by_keywords(question)[:HITS_FOR_ALIASES]}
        for document in documents:
            for alias, id_ in self._aliases_in(document).items() if document.name in best else ():
                if id_ not in question and (found := re.search(whole(alias), question, re.I)):
                    question = f"{question[: found.end()]} ({id_}){question[found.end() :]}"
        return question

    def ids_in(self, document: Document) -> Ids | None:
        if document.name not in self._ids:
            self._ids[document.name] = find_ids(document)
        return self._ids[document.name]

    def _aliases_in(self, document: Document) -> dict[str, str]:
        if document.name not in self._aliases:
            ids = self.ids_in(document)
            small = (
                ids and len(ids.found) <= MAX_RECORDS and len(document.passages) <= MAX_PASSAGES_FOR_ALIASES
            )
            records = Records(document, ids).all if ids and small else []
            self._aliases[document.name] = {record.alias: record.id for record in records if record.alias}
        return self._aliases[document.name]

    def _find(self, doc: str) -> Document:
        asked = PurePosixPath(doc.strip().replace("\\", "/").casefold())
        paths = [(PurePosixPath(document.name.casefold()), document) for document in self.documents]
        for matches in (
            [document for document in self.documents if document.name == doc],
            [document for path, document in paths if asked.parts[-len(path.parts) :] == path.parts],
            [document for path, document in paths if path.name == asked.name],
            [document for path, document in paths if path.stem in (asked.stem, asked.name)],
            [document for path, document in paths if str(asked) in str(path)],
        ):
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise ProseError(f"{doc!r} could be several documents; choose one of: {names(matches)}.")
        raise ProseError(f"There is no document {doc!r}; choose one of: {names(self.documents)}.")


def names(documents: Sequence[Document]) -> str:
    more = len(documents) - NAMES_IN_ERRORS
    return ", ".join(document.name for document in documents[:NAMES_IN_ERRORS]) + f" and {more} more" * (
        more > 0
    )


def outline(document: Document, limit: int) -> list[str]:
    """The headings, or for a video the first line of each slide."""
    titles = (p.text.partition("\n")[0] for p in document.passages if p.kind in ("heading", "shown"))
    headings = list(dict.fromkeys(excerpt(title, HEADING_CHARS) for title in titles))
    return headings[:limit] + [f"({len(headings) - limit} more)"] * (len(headings) > limit)
