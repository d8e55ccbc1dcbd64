"""Load, scout and read a task's files once; every attempt on the same content shares the result."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from harness.config.settings import DataSettings
from harness.data import database, loaders, upkeep
from harness.data.dataset import Example
from harness.data.documents import Documents, See, read_documents
from harness.data.holding import Hold
from harness.data.inputs import (
    Watch,
    code_fingerprint,
    dataset_of,
    fingerprint_inputs,
    keeps_spelling,
    read_steadily,
)
from harness.data.loaders.sources import broken_link
from harness.data.stated import add_stated, check_examples
from runs import fingerprint
from runs.events import Note
from scouting.briefing import Briefing

DATABASE = "data.sqlite"
SCOUTED = "scouted.json"


class Scouted(BaseModel):
    briefing: Briefing
    warnings: list[str]
    notes: list[Note]


@dataclass(frozen=True)
class Prepared:
    database: Path
    briefing: Briefing
    documents: Documents
    inputs: dict[str, str]
    warnings: list[str]
    """What could not be read, or may mislead."""
    notes: list[Note]
    hold: Hold
    """Keeps the database in the cache."""
    terms: Mapping[str, str]
    """The definitions of dataset.toml."""
    examples: Sequence[Example]


class _Moved(Exception):
    """A database was written to after its fingerprint was taken."""


def prepare(paths: Sequence[Path], settings: DataSettings, see: See | None = None) -> Prepared:
    return read_steadily(paths, partial(_prepare, paths, settings, see))


def _prepare(
    paths: Sequence[Path], settings: DataSettings, see: See | None, sources: list[loaders.Source]
) -> Prepared:
    watch = Watch(sources)
    dataset = dataset_of(paths, settings)
    inputs = fingerprint_inputs(sources, dataset.path if dataset else None)
    documents = read_documents(sources, settings, see)

    def build(folder: Path, keyed: bool) -> None:
        from scouting.scout import scout

        if keyed and watch.changed():
            raise _Moved
        loaded = database.load(paths, sources, documents, folder / DATABASE, settings, watch)
        if keyed and watch.changed():
            raise _Moved
        briefing = scout(folder / DATABASE, loaded.tables)
        if dataset:
            add_stated(dataset, briefing, folder / DATABASE)
        database.index_joins(folder / DATABASE, loaded.tables, briefing.joins)
        scouted = Scouted(
            briefing=briefing, warnings=loaded.warnings, notes=database.conversions(briefing.tables)
        )
        (folder / SCOUTED).write_text(scouted.model_dump_json(), encoding="utf-8")

    def entry(key: str, keyed: bool) -> Hold:
        folder = settings.cache / "data" / key
        return upkeep.entry(folder, [DATABASE, SCOUTED], partial(build, keyed=keyed), settings)

    drawn = [table.model_dump() for document in documents.with_data for table in document.tables]
    given = [(source.name, source.named, broken_link(source.path), inputs[source.name]) for source in sources]
    stated = dataset.parts.model_dump_json(exclude={"examples"}, exclude_unset=True) if dataset else "{}"
    code = code_fingerprint("harness/data", "prose", "runs", "scouting")
    try:
        hold = entry(
            fingerprint.of_value([code, keeps_spelling(paths, settings), given, stated, drawn]),
            keyed=True,
        )
    except _Moved:  # a busy database may never rest, so its snapshot gets a key that nothing else finds
        watch.check()
        hold = entry(secrets.token_hex(32), keyed=False)
    scouted = Scouted.model_validate_json((hold.folder / SCOUTED).read_bytes())
    path, warnings = hold.folder.resolve() / DATABASE, scouted.warnings + documents.warnings
    if dataset:
        check_examples(dataset, path)
    terms, examples = (
        (dataset.parts.definitions, [*{e.question: e for e in dataset.parts.examples}.values()])
        if dataset
        else ({}, [])
    )
    return Prepared(path, scouted.briefing, documents, inputs, warnings, scouted.notes, hold, terms, examples)
