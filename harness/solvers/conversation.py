"""The agent's history. It holds only repaired calls, and shrinks to fit the context."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from runs.events import Message
from scouting import tokens

SHRUNK_CHARS = 300
LEAST_SCALE = 1 / 16

Outcome = Literal["answered", "ran", "failed", "said", "malformed", "repeated"]
"""How a turn went. A reply that is `said` holds prose and no code."""


@dataclass
class Turn:
    text: str
    """What the model said beside its code."""
    cells: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    note: str = ""
    """What the harness says after the outputs."""
    reasoning: str = ""
    """Sent back beside native calls, as the templates of reasoning models expect within a tool loop."""

    def messages(self, number: int, tools: bool) -> list[Message]:
        return _native(self, number) if tools and self.cells else _fenced(self)


class Conversation:
    def __init__(self, opening: Callable[[bool, float], list[Message]], tools: bool, shrunk: str) -> None:
        """`opening` gives the first messages, with or without tools, at a share of their token budget."""
        self.opening = cache(opening)
        self.tools = tools
        self.shrunk = shrunk
        self.scale = 1.0
        self.turns: list[Turn] = []
        self.preface = ""
        """What the harness says before the first turn."""

    def tell(self, text: str) -> None:
        if self.turns:
            self.turns[-1].note = f"{self.turns[-1].note}\n{text}".strip()
        else:
            self.preface = text

    def messages(self) -> list[Message]:
        *messages, task = self.opening(self.tools, self.scale)
        messages.append(task | {"content": f"{task['content']}\n\n{self.preface}".strip()})
        for number, turn in enumerate(self.turns):
            messages += turn.messages(number, self.tools)
        return messages

    def size(self) -> int:
        return tokens.count(json.dumps(self.messages(), ensure_ascii=False))

    def fit(self, budget: float) -> bool:
        """Shrink to `budget` tokens, or as near as can be. Returns whether anything was given up."""
        shrank = False
        while self.size() > budget and self._shrink():
            shrank = True
        return shrank

    def _shrink(self) -> bool:
        """Give up the least useful: reasoning, old outputs and turns, the briefing, the last output."""
        if thinker := next((turn for turn in self.turns if turn.reasoning), None):
            thinker.reasoning = ""
            return True
        if any(self._cut_output(turn) for turn in self.turns[:-1]):
            return True
        if len(self.turns) > 1:
            del self.turns[0]
            return True
        if self.scale > LEAST_SCALE:
            self.scale /= 2
            return True
        return any(self._cut_output(turn) for turn in self.turns)

    def _cut_output(self, turn: Turn) -> bool:
        for index, output in enumerate(turn.outputs):
            short = f"{output[:SHRUNK_CHARS]}\n{self.shrunk}"
            if len(short) < len(output):
                turn.outputs[index] = short
                return True
        return False


def _native(turn: Turn, number: int) -> list[Message]:
    ids = [f"c{number:04}{index:04}" for index in range(len(turn.cells))]  # Mistral wants nine alphanumerics
    calls = [
        {"id": id, "type": "function", "function": {"name": "python", "arguments": _arguments(code)}}
        for id, code in zip(ids, turn.cells, strict=True)
    ]
    results = [
        {"role": "tool", "tool_call_id": id, "content": output}
        for id, output in zip(ids, turn.outputs, strict=True)
    ]
    if turn.note:  # some templates refuse a user's message straight after a tool's
        results[-1]["content"] += f"\n\n{turn.note}"
    thought = {"reasoning_content": turn.reasoning} if turn.reasoning else {}
    return [{"role": "assistant", "content": turn.text, "tool_calls": calls, **thought}, *results]


def _arguments(code: str) -> str:
    return json.dumps({"code": code}, ensure_ascii=False)


def _fenced(turn: Turn) -> list[Message]:
    said = [turn.text, *(f"```python\n{code}\n```" for code in turn.cells)]
    return [
        {"role": "assistant", "content": "\n\n".join(filter(None, said)) or "..."},
        {"role": "user", "content": "\n\n".join(filter(None, [*turn.outputs, turn.note]))},
    ]
