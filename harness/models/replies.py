"""Reads a chat completion, in all the shapes that servers give it."""

import json
import re
from collections.abc import Callable

from runs.events import Call, Reply

THINKING_PARTS = ("thinking", "reasoning")


def decoded(body: str) -> object:
    """The JSON value of `body`, or None."""
    try:
        return json.loads(body, strict=False)
    except (ValueError, RecursionError):
        return None


def at(value: object, *path: str) -> object:
    """What lies down `path`, or None. A list on the way stands for its first item."""
    for key in path:
        if isinstance(value, list) and value:
            value = value[0]
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(content: object) -> str:
    """The text of a string or a list of parts, with lone surrogates replaced so that it can be saved."""
    if isinstance(content, list):
        parts = (part for part in content if at(part, "type") not in THINKING_PARTS)
        return "".join(text_of(part if isinstance(part, str) else at(part, "text")) for part in parts)
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""


def parse_reply(completion: object, redact: Callable[[str], str]) -> Reply | None:
    """The reply in a decoded body, or None if it holds none."""
    message = at(completion, "choices", "message")
    finish_reason = text_of(at(completion, "choices", "finish_reason")) or "stop"
    if not isinstance(message, dict) or finish_reason in ("error", "abort"):
        return None
    return Reply(
        content=redact(text_of(message.get("content")) or text_of(message.get("refusal"))),
        reasoning=redact(_reasoning(message)),
        calls=[
            _call(call, redact) for call in _listed(message.get("tool_calls") or message.get("function_call"))
        ],
        finish_reason=redact(finish_reason),
        prompt_tokens=_count(at(completion, "usage", "prompt_tokens")),
        completion_tokens=_count(at(completion, "usage", "completion_tokens")),
    )


def has_thought(reply: Reply) -> bool:
    return bool(
        reply.reasoning.strip() or re.match(r"\s*<think>\s*+(?!</think>)|[^<]+</think>", reply.content)
    )


def is_cut_thought(reply: Reply) -> bool:
    """Reasoning has used up the reply."""
    return reply.finish_reason == "length" and has_thought(reply)


def _reasoning(message: dict[str, object]) -> str:
    parts = [part for part in _listed(message.get("content")) if at(part, "type") in THINKING_PARTS]
    in_parts = "".join(text_of(at(part, "thinking") or at(part, "text")) for part in parts)
    return text_of(message.get("reasoning_content")) or text_of(message.get("reasoning")) or in_parts


def _call(call: object, redact: Callable[[str], str]) -> Call:
    function = at(call, "function") or call
    arguments = at(function, "arguments")
    if arguments is not None and not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return Call(
        id=redact(text_of(at(call, "id"))),
        name=redact(text_of(at(function, "name"))),
        arguments=redact(text_of(arguments)),
    )


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if isinstance(value, dict) else []


def _count(value: object) -> int:
    return value if isinstance(value, int) else 0
