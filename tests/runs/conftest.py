"""Run folders and suites, written through the product's own record types."""

import json
from datetime import UTC, datetime

import pytest

from runs import trace
from runs.answer import Answer
from runs.events import Answered, Finished, Ran, Repaired, Replied, Reply, Started
from runs.files import write_atomically
from runs.folder import Manifest, RunFolder
from runs.vote import ballot, publish

NOW = datetime(2030, 1, 2, tzinfo=UTC)


class Recorder(RunFolder):
    def __init__(self, out, records=None, prompts=None, **settings):
        super().__init__(out, records)
        self.model = settings.setdefault("model", "small")
        manifest = Manifest(
            version="1", time=NOW, input="in", profile="generic", settings=settings, prompts=prompts or {}
        )
        write_atomically(self.manifest_path, manifest.model_dump_json())

    def attempt(self, task_id, value, reason="answered", *, events=(), seconds=2, cached=False, **started):
        """Record the task's next attempt, which answers `value`: an Answer, one cell, or None for nothing."""
        number = len(self.traces(task_id)) + 1
        started = {"question": "How many?", "inputs": {"a.csv": "1"}, **started}
        start = Started(
            task_id=task_id,
            attempt=number,
            time=NOW,
            paths=[],
            model=self.model,
            seed=number - 1,
            temperature=0,
            **started,
        )
        events = [start, *events]
        if value is not None:
            answer = value if isinstance(value, Answer) else Answer(columns=["n"], rows=[[value]])
            reply = Reply(content="Here.", prompt_tokens=90, completion_tokens=10, cached=cached)
            events += [
                Replied(purpose="agent", request="", messages=[], reply=reply),
                Repaired(cells=["write_answer(df)"]),
                Answered(answer=answer, fingerprint=answer.fingerprint()),
                Ran(code="write_answer(df)", output="", failed=False, queries=["SELECT n FROM t"], seconds=0),
            ]
        if reason:
            events.append(Finished(reason=reason, seconds=seconds))
        path = self.trace_path(task_id, number)
        path.parent.mkdir(exist_ok=True)
        for event in events:
            trace.append(path, event)
        publish(self, task_id, list(map(ballot, self.traces(task_id))))


@pytest.fixture
def record(tmp_path):
    return lambda name="run", **options: Recorder(tmp_path / name, **options)


@pytest.fixture
def suite(tmp_path):
    """Write a suite from each task's gold CSV, all with the same config, and return its root."""

    def write(*golds, columns=None, ordered=False):
        root = tmp_path / "suite"
        for number, gold in enumerate(golds, 1):
            write_atomically(root / "output" / f"task_{number}" / "gold.csv", gold)
            if columns:
                config = json.dumps({"order_sensitive": ordered, "columns": columns})
                write_atomically(root / "evaluation" / "configs" / f"task_{number}.json", config)
        return root

    return write
