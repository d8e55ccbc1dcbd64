"""The body of a request, without the parameters that this server has refused."""

from collections.abc import Set
from typing import Any

from harness.models.base import PYTHON_TOOL, Request

Body = dict[str, Any]

OPTIONAL = (
    "chat_template_kwargs",
    "reasoning_effort",
    "response_format",
    "top_k",
    "presence_penalty",
    "top_p",
    "seed",
    "max_tokens",
    "temperature",
    "max_completion_tokens",
)
"""In the order in which they are suspected when a server refuses a request without saying why."""


def body_for(request: Request, reasoning_off: Body, without: Set[str]) -> Body:
    limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
    body: Body = {
        "messages": request.messages,
        limit: request.max_tokens,
        "temperature": request.temperature,
        "seed": request.seed,
        **request.sampling,
    }
    if request.tools:
        body["tools"] = [PYTHON_TOOL]
    if request.json_schema:
        schema = {"name": "reply", "schema": request.json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if not request.reasoning:
        body |= reasoning_off
    return {name: value for name, value in body.items() if name not in without}


def optional_in(body: Body) -> list[str]:
    return [name for name in OPTIONAL if name in body]


def suspect(body: Body, accepted: Set[str]) -> str | None:
    """What to leave out next, after a refusal that names nothing: something that has never worked."""
    return next((name for name in (*OPTIONAL, "tools") if name in body and name not in accepted), None)
