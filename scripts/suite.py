"""What the benchmarks share: a suite's reference queries as a scripted model, and a watched command."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from scripted_server import Json

from harness.data.tasks import find_tasks
from runs.folder import RunFolder
from runs.scoring import Gold, Scores, score_run
from runs.trace import Trace

HARNESS = [sys.executable, "-m", "harness"]
TIMED = 0.9
"""The share of a run's tasks that must be uncached for its seconds to mean something."""


def tasks_of(suite: Path) -> Path:
    return suite / "input" if (suite / "input").exists() else suite / "tasks.jsonl"


def reference_query(suite: Path) -> Callable[[Json], str]:
    """Gives the suite's reference query for a request's question."""
    queries: dict[str, str] = {}
    questions = {task.id: task.question for task in find_tasks(tasks_of(suite))}
    for line in (suite / "output" / "gold_sql.jsonl").read_bytes().splitlines():
        if "gold_sql" in (gold := json.loads(line)):
            queries[questions[gold["task_id"]].strip()] = gold["gold_sql"]

    def query(request: Json) -> str:
        asked = "".join(message["content"] for message in request["messages"] if message["role"] == "user")
        question = max((question for question in queries if question in asked), key=len)
        return queries[question]

    return query


def _configs(suite: Path) -> Path | None:
    return configs if (configs := suite / "evaluation" / "configs").exists() else None


def score(out: Path, suite: Path) -> Scores:
    return score_run(out, suite / "output", configs=_configs(suite))


def gold(suite: Path) -> Gold:
    return Gold(suite / "output", configs=_configs(suite))


def uncached(folder: RunFolder) -> list[list[Trace]]:
    """The attempts of each task that got no reply from a cache."""
    tasks = map(folder.traces, folder.task_ids())
    return [traces for traces in tasks if not any(trace.cached for trace in traces)]


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    """The summed proportional set size of the command and its children."""


def harness(*arguments: object, cache: Path | None = None, sample_every: float = 2) -> Measured:
    """Run the command, by default with nothing cached, and watch its memory."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"HARNESS_CACHE": str(cache or empty)}
        began, peak = time.monotonic(), 0
        with psutil.Popen([*HARNESS, *map(str, arguments)], env=environment, stdout=sys.stderr) as process:
            while True:
                with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                    code = process.wait(sample_every)
                    break
                peak = max(peak, sum(map(_memory, [process, *process.children(recursive=True)])))
        if code:
            raise SystemExit(f"harness {arguments[0]} exited with {code}")
        return Measured(time.monotonic() - began, peak / 1e6)


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        memory = process.memory_full_info()
        return int(getattr(memory, "pss", memory.uss))
    return 0
