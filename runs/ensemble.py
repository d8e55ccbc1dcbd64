"""Vote across the attempts of earlier runs, into a run folder of its own."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import repeat, zip_longest
from typing import Literal

from runs import fingerprint, submission
from runs.errors import RunError
from runs.events import Replied, Started
from runs.files import refuse_input, write_atomically
from runs.folder import Manifest, RunFolder, natural_order
from runs.trace import Trace, write
from runs.vote import Vote, ballot, is_foreign, publish, withdraw

PROFILE = "ensemble"
"""The profile in the manifest of a folder that `ensemble` wrote."""

Rule = Literal["count", "weigh", "likeliest"]
"""Each answer has one vote; or as much as its probability; or the likeliest wins outright."""


@dataclass(frozen=True)
class Rules:
    rule: Rule | None = None
    """With none, each attempt votes as it did in its own run."""
    first: int | None = None
    """Only so many of each run's attempts vote."""
    weights: Sequence[float] = ()
    """Of the runs."""


AS_RUN = Rules()


def ensemble(folders: Sequence[RunFolder], out: RunFolder, rules: Rules = AS_RUN) -> dict[str, Vote | None]:
    """Each task's vote. `out` is written only once every task has been found fit to vote on."""
    if rules.weights and len(rules.weights) != len(folders):
        raise RunError("The runs and their --weights differ in number; give one for each run, such as 2,1.")
    manifests = [folder.manifest() for folder in folders]
    _check_folders(folders, out)
    task_ids = sorted({task_id for folder in folders for task_id in folder.task_ids()}, key=natural_order)
    shared = [start for task_id in task_ids for start in _check_task(folders, task_id) if start[1].listed]
    _check_inputs(shared, "the task file")
    out.create()
    write_atomically(out.manifest_path, _manifest(folders, manifests).model_dump_json(indent=2) + "\n")
    out.keep_prompts(text for folder in folders for text in folder.prompts().values())
    votes = {task_id: _merge_task(folders, task_id, out, rules) for task_id in task_ids}
    for task_id in set(out.task_ids()) - votes.keys():  # of an earlier ensemble
        withdraw(out, task_id)
        shutil.rmtree(out.records / task_id)
    submission.write(out)
    if not shared:
        out.submission_path.unlink(missing_ok=True)
    return votes


def _check_folders(folders: Sequence[RunFolder], out: RunFolder) -> None:
    if len({folder.records.resolve() for folder in folders}) < len(folders):
        raise RunError("A run is named twice, which would count its votes twice; name each once.")
    for folder in folders:
        for source in (folder.out, folder.records):
            if any(target.resolve().is_relative_to(source.resolve()) for target in (out.out, out.records)):
                raise RunError(
                    f"The ensemble would be written into its input {source}; choose another folder."
                )
    sources = {path for folder in folders for path in folder.sources()}
    for target in (out.out, out.records):
        if target.exists() and not target.is_dir():
            raise RunError(f"{target} is a file; choose a new folder.")
        refuse_input(target, sources)
    other = out.manifest().profile != PROFILE if out.manifest_path.exists() else out.task_ids()
    if other or submission.is_foreign(out) or any(is_foreign(out, name) for name in out.predicted()):
        raise RunError(f"{out.out} or its records hold another run, or edited answers; choose a new folder.")


def _check_task(folders: Sequence[RunFolder], task_id: str) -> list[tuple[RunFolder, Started]]:
    starts = [(folder, trace.started) for folder in folders for trace in folder.traces(task_id)]
    for folder, started in starts:
        if started.question != starts[0][1].question:
            raise _mismatch(f"The question of {task_id}", starts[0][0], folder)
        if started.guidelines != starts[0][1].guidelines:
            raise _mismatch(f"The wording of the guidelines of {task_id}", starts[0][0], folder)
    _check_inputs(starts, task_id)
    return starts


def _check_inputs(starts: list[tuple[RunFolder, Started]], whose: str) -> None:
    # An attempt that could not read its files has no fingerprints of them.
    read = [(folder, started.inputs) for folder, started in starts if started.inputs]
    for folder, inputs in read:
        if changed := inputs.items() ^ read[0][1].items():
            raise _mismatch(f"The input {min(changed)[0]} of {whose}", read[0][0], folder)


def _mismatch(what: str, one: RunFolder, other: RunFolder) -> RunError:
    return RunError(f"{what} differs between {one.out} and {other.out}; combine runs of the same tasks only.")


def _manifest(folders: Sequence[RunFolder], manifests: list[Manifest]) -> Manifest:
    """The first run's settings and prompts, with the runs as the input."""
    runs = ", ".join(str(folder.out) for folder in folders)
    return manifests[0].model_copy(update={"time": datetime.now(UTC), "profile": PROFILE, "input": runs})


def voters(attempts: Sequence[list[Trace]], rules: Rules) -> list[Trace]:
    """From each run's attempts at a task. Every run's first comes before any second, for a fair mix."""
    runs = zip(attempts, rules.weights or repeat(1), strict=False)
    rounds = zip_longest(
        *([_weighed(each, rules.rule, weight) for each in run[: rules.first]] for run, weight in runs)
    )
    found = _each_once([trace for traces in rounds for trace in traces if trace])
    if rules.rule == "likeliest":  # each outweighs all that are less likely
        order = sorted(range(len(found)), key=lambda at: -ballot(found[at]).weight)
        found = [_weighed(trace, "count", 0.5 ** order.index(at)) for at, trace in enumerate(found)]
    return [trace.renumbered(number) for number, trace in enumerate(found, 1)]


def _weighed(trace: Trace, rule: Rule | None, factor: float) -> Trace:
    own = ballot(trace)
    weight = factor * (own.weight if rule is None else 1 if rule == "count" else own.probability)
    return Trace([trace.started.model_copy(update={"weight": weight}), *trace.events[1:]])


def _merge_task(folders: Sequence[RunFolder], task_id: str, out: RunFolder, rules: Rules) -> Vote | None:
    found = voters([folder.traces(task_id) for folder in folders], rules)
    traces = {out.trace_path(task_id, trace.started.attempt): trace for trace in found}
    if not any(trace.answer for trace in found):
        withdraw(out, task_id)
    for path, trace in traces.items():
        write(path, trace)
    for path in set(out.trace_paths(task_id)) - traces.keys():
        path.unlink()
    return publish(out, task_id, list(map(ballot, found)))


def _each_once(traces: list[Trace]) -> list[Trace]:
    """Attempts that say the same count as often as the model was asked, so not for a copy or a cache."""
    drawn = defaultdict(set)
    for trace in traces:
        if not any(each.reply.cached for each in trace.of(Replied) if each.purpose == "agent"):
            drawn[_content(trace)].add(trace.started.time)
    seen: Counter[str] = Counter()
    once = []
    for trace in traces:
        seen[content := _content(trace)] += 1
        if seen[content] <= max(len(drawn[content]), 1):
            once.append(trace)
    return once


def _content(trace: Trace) -> str:
    said = [(each.request, each.reply.model_dump(include={"content", "calls"})) for each in trace.of(Replied)]
    answer = trace.answer and trace.answer.fingerprint()
    return fingerprint.of_value([trace.started.model, trace.started.seed, said, answer])
