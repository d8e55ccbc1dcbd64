"""submission.jsonl: each task's winning answer as a string, with the code that made it."""

from collections.abc import Iterable

from runs.files import write_atomically
from runs.folder import RunFolder, natural_order
from runs.rendering import render
from runs.taskfile import Identified
from runs.trace import read
from runs.vote import read_vote

UNANSWERED = "No attempt wrote an answer."


class Entry(Identified):
    agent_answer: str
    reasoning_trace: str = ""


def entry(folder: RunFolder, name: str) -> Entry | None:
    """None unless the task has a record, and came from a task file."""
    vote = read_vote(folder, name)
    paths = [folder.trace_path(name, vote.winner)] if vote else folder.trace_paths(name)[:1]
    trace = next(
        (trace for trace in map(read, filter(lambda path: path.exists(), paths)) if trace.events), None
    )
    if trace is None or (listed := trace.started.listed) is None:
        return None
    if trace.answer is None:
        return Entry(task_id=listed.task_id, agent_answer="", reasoning_trace=UNANSWERED)
    text = render(trace.answer, listed.guidelines, trace.started.question)
    return Entry(task_id=listed.task_id, agent_answer=text, reasoning_trace=trace.code)


def write(folder: RunFolder, expected: Iterable[str] = ()) -> None:
    """The `expected` task ids get a line even if they have not been attempted."""
    blanks = (Entry(task_id=task_id, agent_answer="", reasoning_trace=UNANSWERED) for task_id in expected)
    entries = {blank.folder: blank for blank in blanks}
    entries |= {name: found for name in folder.task_ids() if (found := entry(folder, name))}
    if entries:
        lines = (entries[name].model_dump_json() + "\n" for name in sorted(entries, key=natural_order))
        write_atomically(folder.submission_path, "".join(lines))
