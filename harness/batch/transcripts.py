"""Attempts as chats for fine-tuning. Each ends with the reply that the model should have written."""

from collections.abc import Iterator
from typing import Any

from harness.models.base import PYTHON_TOOL
from harness.solvers.conversation import Turn
from runs.attempts import last_request, scored
from runs.events import FellBack, Message, Ran, Repaired
from runs.folder import RunFolder
from runs.scoring import Gold
from runs.trace import Trace


def chats(folder: RunFolder, gold: Gold | None, only_right: bool) -> Iterator[dict[str, Any]]:
    for trace, score in scored(folder, gold):
        if (score == 1 or not only_right) and (asked := last_request(trace)):
            messages, call = asked
            tools = trace.started.settings.get("tools", True) if call.tools is None else call.tools
            about = {"task_id": trace.started.task_id, "attempt": trace.started.attempt, "score": score}
            last = _last_reply(trace, len(messages), tools) or {
                "role": "assistant",
                "content": call.reply.content,
            }
            yield about | {"messages": [*messages, last]} | ({"tools": [PYTHON_TOOL]} if tools else {})


def _last_reply(trace: Trace, number: int, tools: bool) -> Message | None:
    """The repaired call. Of a model that writes one query, the query that won."""
    cells = [ran.code for ran in trace.of(Ran) if ran.answer_query][-1:]
    if trace.started.settings.get("sql_only") and not (tools or trace.of(FellBack)) and cells:
        from harness.query.editing import answering_query

        query = answering_query(cells[0])
        return {
            "role": "assistant",
            "content": f"```sql\n{query}\n```" if query else f"```python\n{cells[0]}\n```",
        }
    cells = [cell for repaired in trace.of(Repaired)[-1:] for cell in repaired.cells]
    return Turn("", cells, [""] * len(cells)).messages(number, tools)[0] if cells else None
