"""A run that starts as a copy of another, its base, which it leaves as it is."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from runs import submission, trace
from runs.errors import HarnessError
from runs.files import write_atomically
from runs.folder import Manifest, RunFolder


def check_apart(base: RunFolder, folder: RunFolder) -> None:
    base.manifest()  # refuses a folder that holds no run
    for own in (folder.out, folder.records):
        if any(own.resolve().is_relative_to(other.resolve()) for other in (base.out, base.records)):
            raise HarnessError(f"{own} is part of the base, which is never changed; name another folder.")


def lay_over(base: RunFolder, folder: RunFolder, manifest: Manifest, chosen: Iterable[str]) -> set[str]:
    """Copy the base, unless that has been done. Returns the chosen tasks that are still the base's."""
    mark, source = folder.records / "base", str(base.out.resolve())
    if not (mark.exists() and mark.read_text("utf-8") == source):
        if folder.task_ids() or folder.predicted() or folder.submission_path.exists():
            raise HarnessError(f"{folder.out} holds another run than one on {base.out}; use another --out.")
        write_atomically(mark, source)
    if not folder.manifest_path.exists():
        _copy(base, folder)
        write_atomically(folder.manifest_path, manifest.model_dump_json(indent=2) + "\n")
    return {name for name in chosen if _times(folder, name) & _times(base, name)}


def _times(run: RunFolder, task_id: str) -> set[object]:
    return {each.started.time for each in run.traces(task_id)}


def _copy(base: RunFolder, folder: RunFolder) -> None:
    prompts = base.manifest().prompts
    folder.keep_prompts(base.prompts().values())
    for name in base.task_ids():
        for each in base.traces(name):
            each.events[0] = each.started.model_copy(update={"prompts": each.started.prompts or prompts})
            trace.write(folder.trace_path(name, each.started.attempt), each)
        _copy_file(base.vote_path(name), folder.vote_path(name))
    for name in base.predicted():
        _copy_file(base.prediction_path(name), folder.prediction_path(name))
    submission.write(folder)


def _copy_file(source: Path, target: Path) -> None:
    if source.exists():
        target.parent.mkdir(exist_ok=True)
        shutil.copy(source, target)
