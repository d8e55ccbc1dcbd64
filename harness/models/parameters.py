"""The body of a request, without the parameters that this server has refused."""

from collections.abc import Set

from harness.models import gbnf
from harness.models.base import PYTHON_TOOL, Request
from harness.models.kinds import Body, Kind
from runs.events import Message

GRAMMARS = ("grammar", "structured_outputs", "ebnf")
REASONING = "reasoning_content"
"""The key of a message's reasoning, which is left out as a parameter is."""
RIVALS = 5

OPTIONAL = (
    *GRAMMARS,
    REASONING,
    "top_logprobs",
    "logprobs",
    "think",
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


def body_for(request: Request, kind: Kind, without: Set[str]) -> Body:
    """A model that reasons gets no grammar, which some servers would hold its reasoning to."""
    limit = "max_completion_tokens" if "max_tokens" in without else "max_tokens"
    body: Body = {
        "messages": [_message(message, kind, REASONING not in without) for message in request.messages],
        limit: request.max_tokens,
        "temperature": request.temperature,
        "seed": request.seed,
        **request.sampling,
    }
    if request.tools:
        body["tools"] = [PYTHON_TOOL]
    if request.messages[-1]["role"] == "assistant":
        body |= kind.continuing or {}
    if request.json_schema:
        schema = {"name": "reply", "schema": request.json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif (request.grammar or request.pattern) and not (request.reasoning or request.tools):
        body |= {"logprobs": True} | ({} if "logprobs" in without else {"top_logprobs": RIVALS})
        if kind.grammar:
            rules = (
                gbnf.from_lark(request.grammar)
                if request.grammar
                else gbnf.from_pattern(str(request.pattern))
            )
            body |= kind.grammar(rules)
    if not request.reasoning:
        body |= kind.reasoning_off
    return {name: value for name, value in body.items() if name not in without}


def parts_of(body: Body) -> set[str]:
    reasons = any(
        key in message for message in body["messages"] for key in (REASONING, "reasoning", "thinking")
    )
    return {*body, *[REASONING] * reasons}


def optional_in(body: Body) -> list[str]:
    parts = parts_of(body)
    return [name for name in OPTIONAL if name in parts]


def suspect(body: Body, accepted: Set[str]) -> str | None:
    """What to leave out next, after a refusal that names nothing: a grammar, or what has never worked."""
    suspects = parts_of(body) - (accepted - {*GRAMMARS})
    return next((name for name in (*OPTIONAL, "tools") if name in suspects), None)


def _message(message: Message, kind: Kind, with_reasoning: bool) -> Message:
    sent = {key: value for key, value in message.items() if key != REASONING}
    return (
        sent | {kind.reasoning_key: message[REASONING]} if with_reasoning and REASONING in message else sent
    )
