"""A task's documents and video, each read once and cached by its content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from harness.config.settings import DataSettings, reveal
from harness.data import upkeep
from harness.data.inputs import Watch, code_fingerprint, file_fingerprint
from harness.data.loaders import Source
from prose import reading
from prose.document import Document
from prose.errors import ProseError
from runs import fingerprint

if TYPE_CHECKING:
    from prose.embedding import Embed
    from prose.library import Library

See = Callable[[bytes], str]
"""Has the language model read a PNG."""

KNOWLEDGE = "knowledge.md"
DOCUMENT = "document.json"


@dataclass(frozen=True)
class _Reading:
    """Two readings with the same cache entry give the same document."""

    entry: Path
    source: Source = field(compare=False)
    watch: Watch = field(compare=False)
    settings: DataSettings = field(compare=False)
    see: See | None = field(compare=False)


@dataclass
class Documents:
    readings: list[_Reading] = field(default_factory=list)
    read: list[Document] = field(default_factory=list)
    knowledge: str = ""
    """The text of knowledge.md."""
    warnings: list[str] = field(default_factory=list)

    @property
    def with_data(self) -> list[Document]:
        """All but knowledge.md, whose tables describe the data and would only be decoys in the database."""
        return [document for document in self.read if not _is_knowledge(document.name)]

    def library(self, settings: DataSettings) -> "Library":
        return _library(tuple(self.readings), settings)


def reading_options(settings: DataSettings, see: See | None = None) -> reading.Options:
    return reading.Options(
        speech_model=settings.speech_model,
        speech_api_base=settings.speech_api_base,
        speech_api_key=reveal(settings.speech_api_key),
        see=see,
        cache=settings.cache / "models",
    )


def read_documents(sources: Sequence[Source], settings: DataSettings, see: See | None = None) -> Documents:
    documents = Documents()
    for source in sources:
        if source.kind != "document":
            continue
        watch = Watch([source])
        readers = [settings.speech_model, settings.speech_api_base, see and settings.model]
        code = code_fingerprint("prose", "scouting/notation")
        key = fingerprint.of_value([code, source.name, file_fingerprint(source.path), readers])
        wanted = _Reading(
            settings.cache / ("seen" if see else "documents") / key, source, watch, settings, see
        )
        try:
            document = _document(wanted)
        except ProseError as error:
            documents.warnings.append(str(error))
            continue
        documents.readings.append(wanted)
        documents.read.append(document)
        documents.warnings += [f"{source.name}: {problem}" for problem in document.problems]
        if _is_knowledge(source.name):
            documents.knowledge += f"{reading.decode(source.path)}\n"
    return documents


def _is_knowledge(name: str) -> bool:
    return PurePosixPath(name).name.lower() == KNOWLEDGE


class _Provisional(Exception):
    """Carries a document past the cache on disk."""


@lru_cache(maxsize=256)
def _document(wanted: _Reading) -> Document:
    def build(folder: Path) -> None:
        source, options = wanted.source, reading_options(wanted.settings, wanted.see)
        try:
            document = reading.read(source.path, source.name, options)
        finally:
            wanted.watch.check()
        if document.provisional:
            raise _Provisional(document)
        (folder / DOCUMENT).write_text(document.model_dump_json(), encoding="utf-8")

    try:
        hold = upkeep.entry(wanted.entry, [DOCUMENT], build, wanted.settings)
        return Document.model_validate_json((hold.folder / DOCUMENT).read_bytes())
    except _Provisional as provisional:
        document: Document = provisional.args[0]
        return document


@lru_cache(maxsize=32)
def _library(readings: tuple[_Reading, ...], settings: DataSettings) -> "Library":
    from prose.library import Library

    return Library([_document(wanted) for wanted in readings], embedder(settings, settings.embedding_model))


@lru_cache
def embedder(settings: DataSettings, name: str) -> "Embed | None":
    from prose import embedding

    if "none" in (name, settings.embedding_model):
        return None
    if name.startswith("server/") and settings.api_base:
        return embedding.server_embedder(
            settings.api_base, reveal(settings.api_key), name.removeprefix("server/")
        )
    return embedding.hub_embedder(name)
