"""submission.jsonl: each task's winning answer as a string, with the code that made it."""

from collections.abc import Collection, Iterable

from runs import fingerprint
from runs.files import write_atomically
from runs.folder import RunFolder, natural_order
from runs.rendering import render
from runs.taskfile import Identified
from runs.trace import read
from runs.vote import read_vote

UNANSWERED = "No attempt wrote an answer."
RECEIPT = "submission.sha256"
"""Among the records: the fingerprints of the last submission and, in case of a kill, of the one before."""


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


def write(
    folder: RunFolder,
    expected: Iterable[str] = (),
    stale: Collection[str] = (),
    known: dict[str, Entry | None] | None = None,
) -> None:
    """The `expected` task ids get a line even with no attempt. The `stale` tasks' records are not used.

    `known` keeps the entries between calls. The caller removes those that have changed.
    """
    blanks = (Entry(task_id=task_id, agent_answer="", reasoning_trace=UNANSWERED) for task_id in expected)
    entries, known = {blank.folder: blank for blank in blanks}, {} if known is None else known
    names = [name for name in folder.task_ids() if name not in stale]
    known |= {name: entry(folder, name) for name in names if name not in known}
    entries |= {name: found for name in names if (found := known[name])}
    if not entries or is_foreign(folder):
        return
    path = folder.submission_path
    text = "".join(entries[name].model_dump_json() + "\n" for name in sorted(entries, key=natural_order))
    before = fingerprint.of_file(path) if path.exists() else ""
    write_atomically(folder.records / RECEIPT, f"{fingerprint.of_text(text)}\n{before}\n")
    write_atomically(path, text)


def is_foreign(folder: RunFolder) -> bool:
    """Whether a submission is there that these records did not give, or that has been edited."""
    if not folder.submission_path.exists():
        return False
    if (receipt := folder.records / RECEIPT).exists():
        return fingerprint.of_file(folder.submission_path).encode() not in receipt.read_bytes()
    starts = (each.started for name in folder.task_ids() for each in folder.traces(name))
    return not any(started.listed for started in starts)
