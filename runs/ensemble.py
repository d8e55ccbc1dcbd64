"""Vote across the attempts of earlier runs, into a run folder of its own."""

import shutil
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import zip_longest

from runs import submission
from runs.errors import RunError
from runs.files import write_atomically
from runs.folder import Manifest, RunFolder, natural_order
from runs.trace import write
from runs.vote import Vote, ballot, publish

PROFILE = "ensemble"
"""The profile in the manifest of a folder that `ensemble` wrote."""


def ensemble(folders: Sequence[RunFolder], out: RunFolder) -> dict[str, Vote | None]:
    """Each task's vote. `out` is written only once every task has been found fit to vote on."""
    manifests = [folder.manifest() for folder in folders]
    _check_folders(folders, out)
    task_ids = sorted({task_id for folder in folders for task_id in folder.task_ids()}, key=natural_order)
    for task_id in task_ids:
        _check_task(folders, task_id)
    _clear(out)
    write_atomically(out.manifest_path, _manifest(folders, manifests).model_dump_json(indent=2) + "\n")
    votes = {task_id: _merge_task(folders, task_id, out) for task_id in task_ids}
    submission.write(out)
    return votes


def _check_folders(folders: Sequence[RunFolder], out: RunFolder) -> None:
    sources = [folder.records.resolve() for folder in folders]
    if len(set(sources)) < len(sources):
        raise RunError("A run is named twice, which would count its votes twice; name each once.")
    for folder in folders:
        for source in (folder.out, folder.records):
            if any(target.resolve().is_relative_to(source.resolve()) for target in (out.out, out.records)):
                raise RunError(
                    f"The ensemble would be written into its input {source}; choose another folder."
                )
    if out.manifest_path.exists() and out.manifest().profile == PROFILE:
        return
    for target in (out.out, out.records):
        if target.exists() and not target.is_dir():
            raise RunError(f"{target} is a file; choose a new folder.")
    if out.manifest_path.exists() or out.task_ids() or any(out.out.glob("*/prediction.csv")):
        raise RunError(f"{out.out} or its records hold another run; choose a new folder.")


def _check_task(folders: Sequence[RunFolder], task_id: str) -> None:
    starts = [(folder, trace.started) for folder in folders for trace in folder.traces(task_id)]
    for folder, started in starts:
        if started.question != starts[0][1].question:
            raise _mismatch(f"The question of {task_id}", starts[0][0], folder)
    # An attempt that could not read its files has no fingerprints of them.
    read = [(folder, started.inputs) for folder, started in starts if started.inputs]
    for folder, inputs in read:
        if changed := inputs.items() ^ read[0][1].items():
            raise _mismatch(f"The input {min(changed)[0]} of {task_id}", read[0][0], folder)


def _mismatch(what: str, one: RunFolder, other: RunFolder) -> RunError:
    return RunError(f"{what} differs between {one.out} and {other.out}; combine runs of the same tasks only.")


def _clear(out: RunFolder) -> None:
    """Remove what an earlier ensemble wrote here."""
    out.submission_path.unlink(missing_ok=True)
    for task_id in out.task_ids():
        out.prediction_path(task_id).unlink(missing_ok=True)
        shutil.rmtree(out.records / task_id)


def _manifest(folders: Sequence[RunFolder], manifests: list[Manifest]) -> Manifest:
    """The first run's settings and prompts, with the runs as the input."""
    runs = ", ".join(str(folder.out) for folder in folders)
    return manifests[0].model_copy(update={"time": datetime.now(UTC), "profile": PROFILE, "input": runs})


def _merge_task(folders: Sequence[RunFolder], task_id: str, out: RunFolder) -> Vote | None:
    """Every run's first attempt comes before any second, so the first k attempts are a fair mix."""
    rounds = zip_longest(*(folder.traces(task_id) for folder in folders))
    found = [trace for traces in rounds for trace in traces if trace]
    traces = [trace.renumbered(number) for number, trace in enumerate(found, 1)]
    for trace in traces:
        write(out.trace_path(task_id, trace.started.attempt), trace)
    return publish(out, task_id, map(ballot, traces)) if traces else None
