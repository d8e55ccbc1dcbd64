"""The data as the model gets it. None of these asks a question."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from harness.api.arguments import Paths, StrPath, configured, files
from harness.config import extras
from harness.data.database import write_database
from harness.data.loaders import Loaded
from scouting.briefing import Briefing

if TYPE_CHECKING:
    from harness.notebook.data import Data
    from harness.solvers.interactive import Interactive


@dataclass(frozen=True)
class Scouted:
    text: str
    """The briefing as the model reads it."""
    briefing: Briefing
    """Every finding, as data."""
    documents: list[str]
    warnings: list[str]


def load(
    paths: Paths, db: StrPath, *, force: bool = False, config: StrPath | None = None, **settings: object
) -> Loaded:
    """Write the SQLite database that the model would see. The result has its `tables` and any `warnings`."""
    chosen, _ = configured(settings, config)
    with TemporaryDirectory() as scratch:
        return write_database(files(paths, Path(scratch), chosen), Path(db), chosen, force)


def scout(paths: Paths, *, question: str = "", config: StrPath | None = None, **settings: object) -> Scouted:
    """The briefing, with first the tables that `question` touches: by default, a task folder's own."""
    from harness.data.prepare import prepare
    from harness.data.tasks import Task, is_task, read_task
    from harness.solvers.choosing import brief

    chosen, profile = configured({"profile": "generic"} | settings, config)
    with TemporaryDirectory() as scratch:
        prepared = prepare(found := files(paths, Path(scratch), chosen), chosen)
        question = question or (read_task(found[0]).question if is_task(found[0]) else "")
        text = brief(Task("", question, found), prepared, chosen, profile).text()
    names = [document.name for document in prepared.documents.read]
    return Scouted(text, prepared.briefing, names, prepared.warnings)


def open_session(
    paths: Paths,
    *,
    readings: Mapping[str, str] | None = None,
    config: StrPath | None = None,
    **settings: object,
) -> "Interactive":
    """The model's contained session on these files, as a context manager with `run(code)` and `answer`.

    `readings` holds what `prose_helper` returned in a recorded attempt. It then calls no model.
    """
    from harness.solvers.interactive import Interactive

    chosen, profile = configured(settings, config)
    with TemporaryDirectory() as scratch:
        return Interactive(files(paths, Path(scratch), chosen), chosen, profile, readings)


def open_data(
    paths: Paths,
    *,
    readings: Mapping[str, str] | None = None,
    config: StrPath | None = None,
    **settings: object,
) -> "Data":
    """A notebook's helpers on these files: `schema`, `sql`, `prose_helper`, `predict` and `forecast`.

    They run in this process, with your own rights. It also sets matplotlib's style, and a font for Chinese.
    """
    extras.require("explore")
    from harness.notebook.data import Data

    return Data(open_session(paths, readings=readings, config=config, **settings))
