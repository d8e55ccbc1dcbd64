"""Ollama's own chat API. Only there can it be told the context size, and not to cut a prompt to fit."""

import json

from harness.models.kinds import Body
from harness.models.replies import at, decoded, text_of
from runs.events import Message

OPTIONS = ("temperature", "seed", "top_p", "top_k", "presence_penalty")
AS_THEY_ARE = ("model", "tools", "think", "logprobs", "top_logprobs")


def request(body: Body, context_window: int) -> Body:
    """From an OpenAI request. Ollama's own penalty on repetition would spoil code, which repeats names."""
    most = body.get("max_tokens") or body.get("max_completion_tokens") or -1
    options = {"num_ctx": context_window, "num_predict": most, "repeat_penalty": 1}
    schema = at(body, "response_format", "json_schema", "schema")
    return {
        **{name: body[name] for name in AS_THEY_ARE if name in body},
        **({"format": schema} if schema else {}),
        "messages": [_message(message) for message in body["messages"]],
        "options": options | {name: body[name] for name in OPTIONS if name in body},
        "stream": False,
        "truncate": False,
        "shift": False,
    }


def completion(reply: str) -> str:
    """To an OpenAI reply, if it is a reply at all."""
    given = decoded(reply)
    if not (isinstance(given, dict) and isinstance(message := given.get("message"), dict)):
        return reply
    choice = {
        "message": message | {"reasoning": message.get("thinking")},
        "finish_reason": given.get("done_reason"),
        "logprobs": {"content": given.get("logprobs")},
    }
    usage = {"prompt_tokens": given.get("prompt_eval_count"), "completion_tokens": given.get("eval_count")}
    return json.dumps({"choices": [choice], "usage": usage})


def _message(message: Message) -> Message:
    content = message.get("content")
    sent = message | {"content": text_of(content)}
    if isinstance(content, list):
        sent["images"] = [
            part["image_url"]["url"].partition(",")[2] for part in content if "image_url" in part
        ]
    if calls := message.get("tool_calls"):
        sent["tool_calls"] = [
            call | {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
            for call in calls
        ]
    return sent | ({"tool_name": "python"} if message["role"] == "tool" else {})
