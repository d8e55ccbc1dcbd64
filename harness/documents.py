"""A task's documents and video, each read once and cached by its content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from pydantic import SecretStr

from harness import cache
from harness.loaders import Source
from harness.settings import Settings
from prose import reading
from prose.document import Document
from prose.errors import ProseError
from prose.reading.text import decode
from runs import fingerprint

if TYPE_CHECKING:
    from prose.embedding import Embed
    from prose.library import Library

See = Callable[[bytes], str]
"""Has the language model read a PNG."""

KNOWLEDGE = "knowledge.md"
DOCUMENT = "document.json"


@dataclass
class Documents:
    read: list[Document] = field(default_factory=list)
    entries: list[Path] = field(default_factory=list)
    knowledge: str = ""
    """The text of knowledge.md."""
    warnings: list[str] = field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def with_data(self) -> list[Document]:
        """All but knowledge.md, whose tables describe the data and would only be decoys in the database."""
        return [document for document in self.read if not _is_knowledge(document.name)]

    def library(self, settings: Settings) -> "Library":
        return _library(tuple(self.entries), settings)


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def reading_options(settings: Settings, see: See | None = None) -> reading.Options:
    return reading.Options(
        speech_model=settings.speech_model,
        speech_api_base=settings.speech_api_base,
        speech_api_key=reveal(settings.speech_api_key),
        see=see,
        cache=settings.cache / "models",
    )


def read_documents(
    sources: Sequence[Source], inputs: dict[str, str], settings: Settings, see: See | None
) -> Documents:
    documents = Documents()
    for source in sources:
        if source.kind != "document":
            continue
        try:
            entry = _entry(source, inputs[source.name], settings, see)
        except ProseError as error:
            documents.warnings.append(str(error))
            continue
        document = _document(entry)
        documents.read.append(document)
        documents.entries.append(entry)
        documents.warnings += document.problems
        if _is_knowledge(source.name):
            documents.knowledge += decode(source.path)
    return documents


def _is_knowledge(name: str) -> bool:
    return PurePosixPath(name).name.lower() == KNOWLEDGE


def _entry(source: Source, content: str, settings: Settings, see: See | None) -> Path:
    def build(folder: Path) -> None:
        document = reading.read(source.path, source.name, reading_options(settings, see))
        (folder / DOCUMENT).write_text(document.model_dump_json(), encoding="utf-8")

    readers = [settings.speech_model, settings.speech_api_base, see and settings.model, _has_ocr()]
    key = fingerprint.of_value([cache.code_fingerprint("prose/reading"), source.name, content, readers])
    return cache.entry(settings.cache / "documents" / key, [DOCUMENT], build)


@lru_cache
def _has_ocr() -> bool:
    return find_spec("rapidocr") is not None


@lru_cache(maxsize=256)
def _document(entry: Path) -> Document:
    return Document.model_validate_json((entry / DOCUMENT).read_bytes())


@lru_cache(maxsize=32)
def _library(entries: tuple[Path, ...], settings: Settings) -> "Library":
    from prose.library import Library

    return Library([_document(entry) for entry in entries], _embedder(settings))


@lru_cache
def _embedder(settings: Settings) -> "Embed | None":
    from prose import embedding

    name = settings.embedding_model
    if name == "none":
        return None
    if name.startswith("server/") and settings.api_base:
        return embedding.server_embedder(
            settings.api_base, reveal(settings.api_key), name.removeprefix("server/")
        )
    return embedding.hub_embedder(name)
