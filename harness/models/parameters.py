"""The body of a request, without the parameters that this server has refused."""

from collections.abc import Set
from typing import Any

from harness.models.base import PYTHON_TOOL, Request
from harness.models.faults import Response, named_parameter

Body = dict[str, Any]

OPTIONAL = (
    "chat_template_kwargs",
    "reasoning_effort",
    "response_format",
    "seed",
    "max_tokens",
    "temperature",
    "max_completion_tokens",
    "tools",
)
"""In the order in which they are suspected when a server refuses a request without saying why."""


def body_for(request: Request, reasoning_off: Body, without: Set[str]) -> Body:
    limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
    body: Body = {
        "messages": request.messages,
        limit: request.max_tokens,
        "temperature": request.temperature,
        "seed": request.seed,
    }
    if request.tools:
        body["tools"] = [PYTHON_TOOL]
    if request.json_schema:
        schema = {"name": "reply", "schema": request.json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if not request.reasoning:
        body |= reasoning_off
    return {name: value for name, value in body.items() if name not in without}


def suspect(body: Body, refusal: Response, accepted: Set[str]) -> str | None:
    """The parameter to leave out next: the one that the refusal names, else one that has never worked."""
    sent = [name for name in OPTIONAL if name in body]
    named = named_parameter(refusal, [name for name in sent if name != "tools"])
    if named or refusal.status >= 500:
        return named
    return next((name for name in sent if name not in accepted), None)
