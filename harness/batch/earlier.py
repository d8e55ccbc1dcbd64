"""What earlier runs left in an output folder, held against the run that begins."""

import logging
import tempfile
from collections.abc import Sequence, Set
from pathlib import Path

from harness.batch.resume import changed_inputs, differing, kept
from harness.config.settings import OPERATIONAL, anchored
from harness.data.tasks import Task, is_task
from runs import submission, vote
from runs.errors import HarnessError, RunError
from runs.events import Started
from runs.files import write_atomically
from runs.folder import Manifest, RunFolder
from runs.taskfile import Line, read_lines
from runs.trace import Trace

log = logging.getLogger("harness")

CHANGES_NAMED = 5
UNNEEDED = {"briefing": "", "prompts": {}, "notes": [], "warnings": []}


def data_of(task: Task) -> tuple[Path, ...]:
    """Equal for tasks that share their data. All those of a task file do."""
    return () if task.listed else tuple((p / "context" if is_task(p) else p).resolve() for p in task.paths)


class Earlier:
    def __init__(
        self,
        folder: RunFolder,
        tasks: Sequence[Task],
        manifest: Manifest,
        fresh: bool,
        inherited: Set[str] | None = None,
    ) -> None:
        """In a run on a base, `inherited` are the chosen tasks that are still the base's."""
        self.folder, self.manifest, self.fresh, self.inherited = folder, manifest, fresh, inherited
        self.chosen = {task.id: task for task in tasks}
        source = Path(manifest.input)
        self.lines = read_lines(source, Line) if (tasks[0].listed if tasks else source.is_file()) else {}
        try:
            self.prompts = folder.manifest().prompts
        except RunError:
            self.prompts = manifest.prompts
        self.starts: dict[str, list[Started]] = {}
        """Of the earlier attempts that still stand."""
        self.setups: dict[str, list[str]] = {}
        """How those were made otherwise than this run's would be, for each task where they were."""
        for name in folder.task_ids():
            if traces := [each for each in folder.traces(name) if kept(each) or each.answer]:
                self.starts[name] = [each.started.model_copy(update=UNNEEDED) for each in traces]
                changes = list(
                    dict.fromkeys(change for each in traces for change in self._setup_changes(each))
                )
                self.setups |= {name: changes} if changes else {}
        whole = fresh and self.lines and self.lines.keys() <= self.chosen.keys()
        self.strays = [name for name in folder.task_ids() if whole and name not in self.lines]
        """The tasks of another task file, which this one replaces."""
        self.stale = {n for n in self.to_replace if self.lines and self._task_changes(self.chosen[n])}
        """Answers to another question or on other data, which no new submission may hold."""

    @property
    def to_replace(self) -> list[str]:
        return [
            name
            for name in self.chosen
            if name in self.starts and (self.fresh or name in (self.inherited or ()))
        ]

    def check(self) -> None:
        """Refuse a run that would mix its answers with those to other questions, data or settings."""
        if self.lines and submission.is_foreign(self.folder):
            raise HarnessError(
                f"{self.folder.submission_path} is not as this run wrote it; move it, or use another --out."
            )
        if not self.fresh and (changes := self._chosen_changes()):
            remedy = "add --fresh, which replaces each chosen task's answer once it has been tried again"
            raise self._refusal("cannot resume", changes, remedy)
        if changes := self._other_changes():
            remedy = "add --fresh and choose every task" if self.lines or not self._listed() else ""
            raise self._refusal("would mix old answers with new", changes, remedy)

    def inputs(self) -> dict[tuple[Path, ...], dict[str, str]]:
        """The state of the data that this run goes on with, where earlier attempts have fixed it."""
        gone = {*self.to_replace, *self.strays}
        starts = (each for name, starts in self.starts.items() if name not in gone for each in starts)
        return {data_of(self.chosen.get(s.task_id) or _task(s)): s.inputs for s in starts if s.inputs}

    def replaced(self, task_id: str) -> None:
        """A task's record is now this run's."""
        self.stale.discard(task_id)
        gone = [task_id, *self.strays]
        if self.strays:
            self._set_aside()
        differed = bool(self.setups)
        for name in gone:
            self.starts.pop(name, None)
            self.setups.pop(name, None)
        if differed and not self.setups:
            self.write_manifest()

    def write_manifest(self) -> None:
        """It describes the earlier run for as long as an answer stands that was made in another way."""
        if not (self.folder.has_manifest() and self.setups and self.inherited is None):
            write_atomically(self.folder.manifest_path, self.manifest.model_dump_json(indent=2) + "\n")

    def _set_aside(self) -> None:
        old = self.folder
        new = RunFolder(Path(tempfile.mkdtemp(prefix=".earlier-", dir=old.records)))
        for path, copy in (
            (old.manifest_path, new.manifest_path),
            (old.submission_path, new.submission_path),
        ):
            if path.exists():
                write_atomically(copy, path.read_bytes())
        new.records.mkdir(exist_ok=True)
        for name in self.strays:
            if (prediction := old.prediction_path(name)).exists() and not vote.is_foreign(old, name):
                write_atomically(new.prediction_path(name), prediction.read_bytes())
                prediction.unlink()
            (old.records / name).rename(new.records / name)
        log.warning(f"The tasks that this task file lacks have moved to {new.out}.")
        self.strays = []

    def _listed(self) -> bool:
        return any(starts[0].listed for starts in self.starts.values())

    def _chosen_changes(self) -> list[str]:
        begun = [name for name in self.chosen if name in self.starts and name not in (self.inherited or ())]
        if self.inherited is None and self.setups and len(self.setups) == len(self.starts):
            return self.setups[next(iter(begun or self.setups))]
        return [
            f"{c} of {n}" for n in begun for c in self.setups.get(n) or self._task_changes(self.chosen[n])
        ]

    def _other_changes(self) -> list[str]:
        if self._listed() and not self.lines:
            return ["the input, which was a task file"]
        paths = {data_of(task): task.paths for task in self.chosen.values()}
        changes = []
        for name, (started, *_) in self.starts.items():
            if name in self.chosen or name in self.strays:
                continue
            found = (
                [f"the {what}" for what in self.lines[name].changes(started)] if name in self.lines else []
            )
            if self.fresh and self.lines and name not in self.lines:
                found.append("the task file")
            if shared := paths.get(data_of(_task(started))):
                found += self._file_changes(name, shared)
            changes += [f"{change} of {name}" for change in found]
        return changes

    def _setup_changes(self, trace: Trace) -> list[str]:
        """A prompt that the attempt never used may differ."""
        new, old = self.manifest, anchored(trace.started.settings, Path())
        settings = (name for name in differing(old, new.settings) if name in old and name not in OPERATIONAL)
        prompts = differing(trace.started.prompts or self.prompts, new.prompts)
        return [
            *(f"the setting {name} (was {old[name]}, now {new.settings.get(name)})" for name in settings),
            *(f"the {'prompt ' * name.endswith('.jinja')}{name}" for name in prompts if trace.used(name)),
        ]

    def _task_changes(self, task: Task) -> list[str]:
        asked = task.question, list(task.history), task.listed
        same = all((s.question, s.history, s.listed) == asked for s in self.starts[task.id])
        return ([] if same else ["the question"]) + self._file_changes(task.id, task.paths)

    def _file_changes(self, task_id: str, paths: Sequence[Path]) -> list[str]:
        states = {frozenset(started.inputs.items()): started for started in self.starts[task_id]}
        names = (name for started in states.values() for name in changed_inputs(started, paths))
        return [
            "a file" if self.manifest.settings["quiet"] else f"the file {n}" for n in dict.fromkeys(names)
        ]

    def _refusal(self, what: str, changes: list[str], remedy: str) -> HarnessError:
        more = len(changes) - CHANGES_NAMED
        named = ", ".join(changes[:CHANGES_NAMED]) + (f" and {more} more" if more > 0 else "")
        elsewhere = "--out and --records" if self.manifest.settings["records"] else "--out"
        return HarnessError(
            f"The run in {self.folder.out} {what}, since this has changed: {named}; "
            f"use another {elsewhere} to keep that run{remedy and ', or '}{remedy}."
        )


def _task(started: Started) -> Task:
    return Task(
        started.task_id,
        started.question,
        tuple(map(Path, started.paths)),
        listed=started.listed,
        history=tuple(started.history),
    )
