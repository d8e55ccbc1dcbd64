"""A run's attempts as data: a row for each, or their conversations for fine-tuning."""

from collections.abc import Iterator

from runs.answer import Answer, Cell
from runs.events import Message, Repaired, Replied
from runs.folder import RunFolder
from runs.scoring import Gold
from runs.standing import assessment
from runs.trace import Trace
from runs.vote import read_vote

COLUMNS = [
    *("task_id", "attempt", "model", "seed", "stop_reason", "answered", "won", "score", "probability"),
    *("turns", "repaired", "prompt_tokens", "completion_tokens", "tokens", "seconds", "cached"),
]


def scored(folder: RunFolder, gold: Gold | None) -> Iterator[tuple[Trace, float | None]]:
    """Each attempt, with its own answer's score if the gold has its task."""
    folder.manifest()  # refuses a folder that holds no run
    known = set(gold.task_ids if gold else ())
    for task_id in folder.task_ids():
        key = gold.key(task_id) if gold and task_id in known else None
        for trace in folder.traces(task_id):
            answer, guidelines = trace.answer, trace.started.guidelines
            yield trace, None if key is None else key.judge(answer, guidelines).score if answer else 0


def table(folder: RunFolder, gold: Gold | None) -> Answer:
    return Answer(columns=COLUMNS, rows=[_row(folder, trace, score) for trace, score in scored(folder, gold)])


def _row(folder: RunFolder, trace: Trace, score: float | None) -> list[Cell]:
    started, finished, replies = trace.started, trace.finished, [each.reply for each in trace.of(Replied)]
    vote = read_vote(folder, started.task_id)
    return [
        *(started.task_id, started.attempt, started.model, started.seed),
        *(finished.reason if finished else "unfinished", bool(trace.answer)),
        *(bool(vote and vote.winner == started.attempt), score),
        round(assessment(trace).probability, 4) if trace.answer else None,
        *(len(trace.of(Repaired)), sum(each.was_mended for each in trace.of(Repaired))),
        *(sum(reply.prompt_tokens for reply in replies), sum(reply.completion_tokens for reply in replies)),
        *(trace.tokens, round(finished.seconds, 3) if finished else None, trace.cached),
    ]


def last_request(trace: Trace) -> tuple[list[Message], Replied] | None:
    """The agent's last call, whole. A record of format 1 lacks any message that repeated an earlier one."""
    messages: list[Message] = []
    calls = [call for call in trace.of(Replied) if call.purpose == "agent"]
    for call in calls:
        new = iter(call.messages)
        layout = call.layout or [*range(len(messages)), *[None] * len(call.messages)]
        messages = [next(new) if at is None else messages[at] for at in layout]
    return (messages, calls[-1]) if calls else None
