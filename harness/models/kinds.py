"""Which kind of server this is, and what it says of its model."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.models.base import Abilities
from harness.models.replies import at, text_of

Body = dict[str, Any]
Look = Callable[[str, Body | None], object]
"""Takes a route from the server's root and perhaps a body to post. Gives the JSON reply, or None."""

SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x|e)?((?<=-)\d_\d|\d+(?:\.\d+)?)([bm])(?![a-z\d])")
LEAST_PARAMETERS = 5e7
"""A name's 1M is its context."""
CONTINUE = {"continue_final_message": True, "add_generation_prompt": False}


@dataclass(frozen=True)
class Kind:
    """How a kind of server is asked for what the OpenAI protocol lacks."""

    name: str = ""
    grammar: Callable[[str], Body] | None = None
    continuing: Body | None = None
    """The parameters with which it writes on from the start of a reply, if it can."""
    reasoning_key: str = "reasoning_content"
    reasoning_off: Body = field(default_factory=lambda: {"chat_template_kwargs": {"enable_thinking": False}})


OLLAMA = Kind("Ollama", reasoning_key="thinking", reasoning_off={"think": False})
BY_OWNER = {
    "llamacpp": Kind("llama.cpp", lambda gbnf: {"grammar": gbnf}, {}),
    "vllm": Kind("vLLM", lambda gbnf: {"structured_outputs": {"grammar": gbnf}}, CONTINUE, "reasoning"),
    "sglang": Kind("SGLang", lambda gbnf: {"ebnf": gbnf}, {"continue_final_message": True}),
    "organization_owner": Kind("LM Studio"),
}


def size_in(name: str) -> float | None:
    """The parameters that a name such as Qwen3-30B-A3B or llama3.2:1b states."""
    sizes = [
        int(experts or 1) * float(number.replace("_", ".")) * (1e9 if unit == "b" else 1e6)
        for experts, number, unit in SIZE.findall(name.lower().rstrip("/").rpartition("/")[2])
    ]
    return max((size for size in sizes if size >= LEAST_PARAMETERS), default=None)


def identify(listing: object, model: str, look: Look) -> tuple[Kind, Abilities]:
    """`listing` is the server's list of models."""
    entry = _entry(at(listing, "data"), "id", model, or_only=True)
    kind = BY_OWNER.get(text_of(at(entry, "owned_by")), Kind())
    window, tools, vision = at(entry, "max_model_len") or at(entry, "context_length"), None, None
    if kind.name == "llama.cpp":
        facts = look("/props", None)
        window = at(facts, "default_generation_settings", "n_ctx")
        template, vision = at(facts, "chat_template_caps"), at(facts, "modalities", "vision")
        # SmolLM3's and Granite's templates list the tools, but leave earlier calls out of the conversation.
        tools = at(template, "supports_tools") and at(template, "supports_tool_calls")
    elif kind.name == "LM Studio":
        window = at(_entry(at(look("/api/v0/models", None), "data"), "id", model), "loaded_context_length")
    elif at(listing, "data") and not kind.name and (abilities := of_ollama(model, look)):
        return OLLAMA, abilities
    size = at(entry, "meta", "n_params")
    return kind, Abilities(_count(size), _count(window), _flag(tools), _flag(vision), bool(kind.grammar))


def of_ollama(model: str, look: Look) -> Abilities | None:
    if not _entry(at(look("/api/tags", None), "models"), "name", model):
        return None
    shown = look("/api/show", {"model": model})
    facts, able = at(shown, "model_info"), at(shown, "capabilities")
    if not isinstance(able, list):
        return None
    window = at(facts, f"{at(facts, 'general.architecture')}.context_length")
    return Abilities(
        _count(at(facts, "general.parameter_count")), _count(window), "tools" in able, "vision" in able, False
    )


def _entry(entries: object, key: str, model: str, or_only: bool = False) -> object:
    """A server of one model may answer to any name."""
    listed = entries if isinstance(entries, list) else []
    named = [entry for entry in listed if at(entry, key) in (model, f"{model}:latest")]
    return next(iter(named or (listed if or_only and len(listed) == 1 else [])), None)


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _flag(value: object) -> bool | None:
    return value if isinstance(value, bool) else None
