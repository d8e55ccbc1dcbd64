"""Load, scout and read a task's files once; every attempt on the same content shares the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from harness.config.settings import Settings
from harness.data import cache, database, loaders
from harness.data.documents import Documents, See, read_documents
from harness.data.inputs import fingerprint_inputs, keeps_spelling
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


def prepare(paths: Sequence[Path], settings: Settings, see: See | None = None) -> Prepared:
    sources = loaders.discover(paths)
    inputs = fingerprint_inputs(sources)
    documents = read_documents(sources, settings, see)

    def build(folder: Path) -> None:
        from scouting.scout import scout

        loaded = database.load(paths, sources, documents, folder / DATABASE, settings)
        briefing = scout(folder / DATABASE, loaded.tables)
        database.index_joins(folder / DATABASE, loaded.tables, briefing.joins)
        scouted = Scouted(
            briefing=briefing, warnings=loaded.warnings, notes=database.conversions(loaded.tables)
        )
        (folder / SCOUTED).write_text(scouted.model_dump_json(), encoding="utf-8")

    drawn = [table.model_dump() for document in documents.with_data for table in document.tables]
    code = cache.code_fingerprint("harness/data/loaders", "scouting")
    key = fingerprint.of_value([code, keeps_spelling(paths, settings), list(inputs.items()), drawn])
    folder = cache.entry(settings.cache / "data" / key, [DATABASE, SCOUTED], build)
    scouted = Scouted.model_validate_json((folder / SCOUTED).read_bytes())
    warnings = scouted.warnings + documents.warnings
    return Prepared(folder.resolve() / DATABASE, scouted.briefing, documents, inputs, warnings, scouted.notes)
