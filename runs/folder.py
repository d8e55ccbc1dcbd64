"""Where a run keeps its predictions and records."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runs import fingerprint, trace
from runs.errors import RunError
from runs.events import FORMAT, Record
from runs.files import write_atomically
from runs.trace import Trace

PROMPTS = "prompts.json"


class Manifest(Record):
    """What a run was started with. It never holds a key."""

    format: int = FORMAT
    version: str
    time: datetime
    input: str
    profile: str
    settings: dict[str, Any]
    prompts: dict[str, str]
    """The fingerprint of each prompt file, by name."""


def natural_order(name: str) -> list[str | int]:
    """A sort key under which task_2 comes before task_10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]


class RunFolder:
    def __init__(self, out: Path, records: Path | None = None) -> None:
        self.out = out
        self.records = records or out / ".records"
        self.manifest_path = self.records / "run.json"
        self.submission_path = out / "submission.jsonl"

    def create(self) -> None:
        """Records quote the data, which may be private, so a new folder for them is its owner's alone."""
        self.out.mkdir(parents=True, exist_ok=True)
        self.records.mkdir(mode=0o700, parents=True, exist_ok=True)

    def prediction_path(self, task_id: str) -> Path:
        return self.out / task_id / "prediction.csv"

    def trace_path(self, task_id: str, attempt: int) -> Path:
        return self.records / task_id / f"attempt_{attempt}.jsonl"

    def trace_paths(self, task_id: str) -> list[Path]:
        return sorted((self.records / task_id).glob("attempt_*.jsonl"), key=lambda p: natural_order(p.name))

    def vote_path(self, task_id: str) -> Path:
        return self.records / task_id / "vote.json"

    def manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json(self.manifest_path.read_bytes())
        except FileNotFoundError:
            raise RunError(
                f"{self.records} holds no run's records; give a run's output folder, and its --records."
            ) from None
        except ValidationError:
            raise RunError(f"{self.manifest_path} is damaged; resume the run to write it again.") from None

    def has_manifest(self) -> bool:
        with suppress(RunError):
            return bool(self.manifest())
        return False

    def prompts(self) -> dict[str, str]:
        """The text of the prompts that its attempts had, by fingerprint. An old record has none."""
        with suppress(OSError, ValueError):
            return dict(json.loads((self.records / PROMPTS).read_bytes()))
        return {}

    def keep_prompts(self, texts: Iterable[str]) -> None:
        known = self.prompts()
        if (kept := known | {fingerprint.of_text(text): text for text in texts}) != known:
            write_atomically(self.records / PROMPTS, json.dumps(kept))

    def task_ids(self) -> list[str]:
        """The tasks that have a record."""
        return sorted(
            {path.parent.name for path in self.records.glob("*/attempt_*.jsonl")}, key=natural_order
        )

    def predicted(self) -> set[str]:
        """The tasks that have a prediction."""
        return {path.parent.name for path in self.out.glob("*/prediction.csv")}

    def sources(self) -> set[Path]:
        """The data that the run's attempts read."""
        starts = (each.started for task_id in self.task_ids() for each in self.traces(task_id))
        return {Path(path) for started in starts for path in started.paths}

    def traces(self, task_id: str) -> list[Trace]:
        """A task's attempts in order, finished or not."""
        return [found for found in map(trace.read, self.trace_paths(task_id)) if found.events]
