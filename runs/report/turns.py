"""An attempt's events, retold as turns of labelled steps. The terminal and the page both show these."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from runs.events import (
    Aided,
    Answered,
    Assessed,
    Event,
    FellBack,
    Given,
    Judged,
    Message,
    Planned,
    Ran,
    Ranked,
    Repaired,
    Replied,
    Reply,
    Skipped,
    Stated,
)
from runs.trace import Trace
from runs.wording import count, ending, size


@dataclass(frozen=True)
class Step:
    kind: Literal["prompt", "told", "reply", "repair", "code", "sql", "reading", "output", "error", "answer"]
    label: str
    text: str = ""
    minor: bool = False
    """Shown only on request."""


@dataclass(frozen=True)
class Turn:
    cost: str
    steps: list[Step]


def summary(trace: Trace) -> str:
    """An attempt in one line."""
    parts = [ending(trace), count(sum(map(_is_turn, trace.events)), "turn"), count(trace.tokens, "token")]
    if trace.finished:
        parts.append("cached" if trace.cached else f"{trace.finished.seconds:.1f} s")
    return " · ".join(parts)


def turns(trace: Trace) -> list[Turn]:
    """A turn runs from one reply of the agent to the next."""
    groups: list[list[Event]] = []
    for event in trace.events[1:]:
        if _is_turn(event) or (not groups and event.kind != "finished"):
            groups.append([])
        if groups:
            groups[-1].append(event)
    outputs = [ran.output for ran in trace.of(Ran)]
    return [_turn(Trace(events), outputs, first=not index) for index, events in enumerate(groups)]


def _is_turn(event: Event) -> bool:
    return isinstance(event, Replied) and event.purpose == "agent"


def _turn(events: Trace, outputs: list[str], *, first: bool) -> Turn:
    asked = events.events[0]
    if not (isinstance(asked, Replied) and _is_turn(asked)):
        return Turn("", list(_actions(events)))
    prompt = [Step("prompt", "prompt", _transcript(asked.messages), minor=True)]
    steps = prompt if first else list(_told(asked.messages, outputs))
    mended = any(repair.rules or repair.problem for repair in events.of(Repaired))
    plain_call = bool(events.of(Ran)) and not mended and not asked.reply.content
    return Turn(_cost(asked.reply), [*steps, *_reply(asked.reply, minor=plain_call), *_actions(events)])


def _told(messages: list[Message], outputs: list[str]) -> Iterator[Step]:
    """What the harness said to the model, besides the cells' own output."""
    for text in (_text(message) for message in messages if message.get("role") != "assistant"):
        if rest := min((text.removeprefix(output) for output in outputs), key=len, default=text).strip():
            yield Step("told", "told", rest)


def _reply(reply: Reply, *, minor: bool) -> Iterator[Step]:
    if reply.reasoning:
        yield Step("reply", "reasoning", reply.reasoning, minor=True)
    calls = [f"{call.name}({call.arguments})" for call in reply.calls]
    yield Step("reply", "raw reply", "\n".join([reply.content, *calls]).strip() or "(empty)", minor)


def _actions(events: Trace) -> Iterator[Step]:
    """A cell is recorded when it ends, after what it did; here its code comes first."""
    during: list[Step] = []
    for event in events.events:
        match event:
            case Repaired():
                if event.rules:
                    yield Step("repair", f"repaired: {', '.join(event.rules)}")
                if event.problem:
                    yield Step("error", "nothing to run", event.problem)
            case Ranked():
                lines = (f"result {c.group + 1}, weight {c.weight:.2f}: {c.sql}" for c in event.candidates)
                yield Step("repair", count(len(event.candidates), "candidate"), "\n".join(lines))
            case Assessed():
                label = f"{event.probability:.0%} likely" + f", but the data lacks {event.missing}" * bool(
                    event.missing
                )
                yield Step("told", label, "\n".join(event.reasons))
            case Aided():
                yield Step("repair", "query changed", "\n".join(event.changes))
            case Stated():
                yield Step(
                    "told", f"read from {event.document}", "\n".join([event.text, *event.doubts]).strip()
                )
            case Judged():
                label = f"{'doubted' if event.doubts else 'passed'} by the {event.by}"
                yield Step("repair", label, "\n".join(event.doubts), minor=not event.doubts)
            case Planned():
                yield Step("told", "plan", "\n".join(f"{n}. {step}" for n, step in enumerate(event.steps, 1)))
            case Given():
                yield Step("told", "a verified query" if event.example else "the user's query", event.example)
            case FellBack():
                yield Step("told", f"unsure, so the profile {event.profile} tries")
            case Skipped():
                yield Step("error", f"went on without {event.what}", event.why)
            case Replied(purpose="reading"):
                during.append(_side_call(event))
            case Replied() if event.purpose != "agent":
                yield _side_call(event)
            case Answered(answer=answer):
                during.append(Step("answer", f"wrote an answer: {size(answer)}"))
            case Ran():
                yield Step("code", "toolkit" if event.setup else "code", event.code, minor=event.setup)
                yield from (Step("sql", "SQL", query) for query in event.queries)
                yield from during
                during = []
                if event.output or event.failed:
                    kind: Literal["error", "output"] = "error" if event.failed else "output"
                    yield Step(kind, kind, event.output)
    yield from during


def _side_call(call: Replied) -> Step:
    text = f"{_transcript(call.messages)}\n\n[reply]\n{call.reply.content}".strip()
    return Step("reading", f"{call.purpose} call: {_cost(call.reply)}", text, minor=True)


def _cost(reply: Reply) -> str:
    parts = [f"{reply.prompt_tokens:,} tokens in, {reply.completion_tokens:,} out"]
    parts.append("cached" if reply.cached else f"{reply.seconds:.1f} s")
    if reply.retries:
        parts.append(f"retried {count(reply.retries, 'time')}")
    if reply.finish_reason == "length":
        parts.append("cut off")
    return " · ".join(parts)


def _transcript(messages: list[Message]) -> str:
    return "\n\n".join(f"[{message.get('role')}]\n{_text(message)}" for message in messages)


def _text(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text", f"({part.get('type')})") for part in content)
