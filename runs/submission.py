"""submission.jsonl: each task's winning answer as a string, with the code that made it."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from runs import fingerprint
from runs.files import replacing, write_atomically
from runs.folder import RunFolder, natural_order
from runs.rendering import render
from runs.taskfile import Identified
from runs.trace import read
from runs.vote import read_vote

UNANSWERED = "No attempt wrote an answer."
RECEIPT = "submission.sha256"
"""Among the records: the fingerprints of the last submission and, in case of a kill, of the one before."""

Places = dict[str, tuple[int, int]]
"""The offset and the hash of each task's line in the last submission."""


class Entry(Identified):
    agent_answer: str
    reasoning_trace: str = ""

    def fingerprint(self) -> str:
        return fingerprint.of_text(self.model_dump_json())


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
    folder: RunFolder, expected: Iterable[str] = (), stale: Collection[str] = (), known: Places | None = None
) -> None:
    """The `expected` task ids get a line even with no attempt. The `stale` tasks' records are not used.

    `known` spares making a line again in the next call. The caller removes the tasks that have changed.
    """
    lines = _lines(folder, expected, stale, {} if known is None else known)
    if is_foreign(folder) or not (first := next(lines, None)):
        return
    path = folder.submission_path
    before = fingerprint.of_file(path) if path.exists() else ""
    with replacing(path) as draft:
        with draft.open("wb") as file:
            file.writelines(chain([first], lines))
        write_atomically(folder.records / RECEIPT, f"{fingerprint.of_file(draft)}\n{before}\n")


def _lines(
    folder: RunFolder, expected: Iterable[str], stale: Collection[str], known: Places
) -> Iterator[bytes]:
    """One at a time, since a line may hold a whole table."""
    unanswered = (Entry(task_id=task_id, agent_answer="", reasoning_trace=UNANSWERED) for task_id in expected)
    blanks = {blank.folder: blank for blank in unanswered}
    attempted, offset = set(folder.task_ids()).difference(stale), 0
    for name in sorted(attempted | blanks.keys(), key=natural_order):
        line = b""
        if name in attempted:
            line = _last_written(folder, known.get(name)) or _encoded(entry(folder, name))
            known[name] = offset, hash(line)
        if line := line or _encoded(blanks.get(name)):
            offset += len(line)
            yield line


def _encoded(found: Entry | None) -> bytes:
    return f"{found.model_dump_json()}\n".encode() if found else b""


def _last_written(folder: RunFolder, place: tuple[int, int] | None) -> bytes:
    """Empty unless the line is still where it was."""
    if not place or not folder.submission_path.exists():
        return b""
    offset, mark = place
    with folder.submission_path.open("rb") as file:
        file.seek(offset)
        return line if hash(line := file.readline()) == mark else b""


def is_foreign(folder: RunFolder) -> bool:
    """Whether a submission is there that these records did not give, or that has been edited."""
    if not folder.submission_path.exists():
        return False
    if (receipt := folder.records / RECEIPT).exists():
        return fingerprint.of_file(folder.submission_path).encode() not in receipt.read_bytes()
    starts = (each.started for name in folder.task_ids() for each in folder.traces(name))
    return not any(started.listed for started in starts)
