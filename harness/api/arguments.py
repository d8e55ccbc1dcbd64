"""What the public functions are given: paths or DataFrames, text, and settings."""

import logging
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config.profile import Profile, configure
from harness.config.settings import NAMES_OR_PATHS, PATHS, Settings, anchored
from harness.data import servers
from harness.data.cache import writing
from harness.data.loaders.sources import broken_link, is_hidden
from harness.data.tasks import is_task, is_text
from harness.models.kinds import size_in
from harness.solvers.calls import size_of
from runs.errors import HarnessError

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("harness")

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath] | Mapping[str, "pd.DataFrame | StrPath"]
"""Files and folders, or tables by their names."""


def configured(
    given: Mapping[str, object], config: StrPath | None, asking: bool = False
) -> tuple[Settings, Profile]:
    """With paths that hold in other working directories: a cluster's workers', and a later replay's.

    With `asking`, the model may be asked for its size.
    """
    settings, profile = configure(given, optional(config), size_of if asking else lambda s: size_in(s.model))
    paths = anchored({name: getattr(settings, name) for name in PATHS | NAMES_OR_PATHS}, Path())
    paths |= {name: Path(paths[name]) for name in PATHS if paths[name]}
    return settings.model_copy(update=paths), profile


def announced(given: Mapping[str, object], config: StrPath | None) -> tuple[Settings, Profile]:
    settings, profile = configured(given, config, asking=True)
    log.info(f"Model {settings.model}, profile {profile.name}")
    return settings, profile


def optional(path: StrPath | None) -> Path | None:
    return Path(path) if path else None


def data_of_tasks(
    context: StrPath | None, given: Mapping[str, object], config: StrPath | None
) -> Path | None:
    return (
        servers.copy_of(str(context), configured(given, config)[0])
        if servers.is_url(context)
        else optional(context)
    )


def files(paths: Paths, folder: Path, settings: Settings) -> tuple[Path, ...]:
    """Tables that are given by name become files of that name in `folder`."""
    if isinstance(paths, Mapping):
        from harness.data.frames import save

        paths = [
            str(table) if servers.is_url(table) else save(name, table, folder)
            for name, table in paths.items()
        ]
    return _existing(paths, settings)


def new_record(settings: Settings, kind: str, paths: Paths) -> tuple[Path, tuple[Path, ...]]:
    """A new, dated folder in `records` or else in the cache, and the files. It keeps any DataFrames."""
    home = settings.records or settings.cache / kind
    listed = () if isinstance(paths, Mapping) else _existing(paths, settings)
    if settings.records:
        check_outside(home, listed)
    for path in listed:
        check_text("rename the file", str(path))
    with nullcontext() if settings.records else writing(home):
        home.mkdir(parents=True, exist_ok=True)
        record = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-", dir=home))
    return record, listed or files(paths, record / "tables", settings)


def check_question(question: str) -> None:
    if not question.strip():
        raise HarnessError("The question is empty; give it first, in quotes, and then the paths.")
    if servers.PASSWORD.search(question):
        raise HarnessError(
            "The question holds a URL with a password; give that among the paths, after the question."
        )
    check_text("retype the question", question)


def check_text(what: str, text: str) -> None:
    if not is_text(text):
        raise HarnessError(f"{text!a} is not valid UTF-8; {what}.")


def check_outside(folder: Path, paths: Iterable[Path]) -> None:
    for path in paths:
        data = (path / "context" if is_task(path) else path).resolve()
        inside = folder.resolve().is_relative_to(data)
        if inside and not any(map(is_hidden, folder.resolve().relative_to(data).parts)):
            raise HarnessError(
                f"{folder} would be read as part of the data in {path}; name a folder outside."
            )


def _existing(paths: StrPath | Iterable[StrPath], settings: Settings) -> tuple[Path, ...]:
    listed = [paths] if isinstance(paths, str | os.PathLike) or hasattr(paths, "columns") else list(paths)
    if not listed:
        raise HarnessError("No paths were given; name at least one file or folder.")
    found = []
    for path in listed:
        if not isinstance(path, str | os.PathLike):
            raise HarnessError(f"A {type(path).__name__} is no path; name each table: {{'orders': frame}}.")
        if servers.is_url(path):
            path = servers.copy_of(str(path), settings)
        if broken := broken_link(Path(path)):
            raise HarnessError(f"{path} cannot be read: {broken}.")
        if not Path(path).exists():
            shown = re.sub(r"(?s):.*@|(?<=password=).*", "***", str(path))  # it may be a mistyped URL
            raise HarnessError(f"{shown} does not exist; check the path.")
        found.append(Path(path).absolute())
    return tuple(found)
