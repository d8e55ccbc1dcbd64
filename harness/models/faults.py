"""What a failed response means, from its status and the wordings that servers use."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from harness.models.replies import at, decoded, text_of


class Fault(Enum):
    UNREACHABLE = auto()
    TIMED_OUT = auto()
    OVERLOADED = auto()
    TRANSIENT = auto()
    KEY = auto()
    QUOTA = auto()
    MODEL = auto()
    ADDRESS = auto()
    OVERFLOW = auto()
    CROWDED = auto()
    """The requests in flight have filled a cache that they share."""
    IMAGES = auto()
    TOOLS = auto()
    REFUSED = auto()
    """This request, as it stands, will never succeed."""


@dataclass(frozen=True)
class Response:
    status: int
    body: str
    headers: dict[str, str] = field(default_factory=dict)
    """By lower-case name."""
    fault: Fault | None = None
    """Set, with status 0, when no HTTP response came."""


def _wording(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


OVERFLOW = _wording(
    r"maximum context length|context.length.exceeded|context.?window.?exceeded",  # OpenAI, vLLM, litellm
    r"maximum model length|max_model_len|max_tokens must be at least 1, got -|context length is only",  # vLLM
    r"exceed\w*.{0,40}context.(size|length|window|limit)",  # llama.cpp, Ollama, OpenAI, Anthropic
    r"context.(size|length|window).{0,20}exceeded|(longer|greater) than.{0,30}context",  # llama.cpp, SGLang
    r"(prompt|input|request)( is)? too long|request_too_large",  # Anthropic, Bedrock
    r"input token count.{0,30}exceeds|too large for model|max_new_tokens. must be <=",  # Gemini, Mistral, TGI
    r"reduce the length of the|input tokens exceed",
    r"context (the )?overflows|n_keep\W+\d+\W+>= n_ctx|(reached|larger) context length",  # LM Studio
)
CROWDED = _wording(r"context size has been exceeded|find a (memory|kv) slot|free space in the kv cache")
STATED_WINDOW = _wording(
    r"(?:(?:context|model).(?:length|size|len|window|limit)|n_ctx)(?: is| of| only|\W)*(\d{3,8})"
)
IMAGES = _wording(
    r"\b(image|vision|multi.?modal).{0,40}(not |n't |un|only )support",
    r"(not |n't )support.{0,20}(image|vision)|not a multi.?modal|at most 0 image",
)
KEY = _wording(
    r"(invalid|incorrect|missing|wrong|no).{0,10}api.?key|api.?key.{0,20}(not valid|invalid|must be set)",
    r"authentication.?error|unauthori[sz]ed",
)
QUOTA = _wording(r"insufficient.(quota|balance|credits)|credit balance is too low")
MODEL = _wording(
    r"\bmodel\b.{0,200}(not found|not exist)|model.not.found|provider not provided",
    r"(unknown|invalid|no such|not a valid) model",
)
TOOLS = _wording(r"\btools\b|\btool.(choice|use|calling|calls? (is|are))\b|function.calling")
REFUSAL = _wording(
    r"not? support|n't support|unsupported|unrecogni[sz]ed|unknown|unexpected|requires",
    r"not (permitted|allowed|enabled|available|implemented)|disabled|no endpoints",
)
BAD_SAMPLE = _wording(r"tool_use_failed|(failed to|error) pars\w+ tool.call")
"""The server could not read its own model's call. Another sample may do."""
ECHOED_REQUEST = re.compile(r"""["']input["']: ?\{""")
OVERLOADED = (429, 503, 529)
MAX_WORDING = 4000
MAX_RETRY_AFTER = 120


def classify(response: Response, optional: Collection[str] = ()) -> Fault:
    """`optional` names the parameters that the request could have done without."""
    if response.fault:
        return response.fault
    status, wording = response.status, _own_words(response)
    if status == 402 or QUOTA.search(wording):
        return Fault.QUOTA
    if status in OVERLOADED:
        return Fault.OVERLOADED
    if status == 401:
        return Fault.KEY
    if status != 400 and CROWDED.search(wording):
        return Fault.CROWDED
    if IMAGES.search(wording):
        return Fault.IMAGES
    if status == 413 or OVERFLOW.search(wording):
        return Fault.OVERFLOW
    if BAD_SAMPLE.search(wording):
        return Fault.TRANSIENT
    if REFUSAL.search(wording) and named_parameter(response, optional):
        return Fault.REFUSED
    if REFUSAL.search(wording) and TOOLS.search(wording):
        return Fault.TOOLS
    if status >= 500 or status < 300 or status in (408, 409, 425, 499):
        return Fault.TRANSIENT
    if status == 403 or KEY.search(wording):
        return Fault.KEY
    if MODEL.search(wording):
        return Fault.MODEL
    return Fault.ADDRESS if status < 400 or status in (404, 405, 407) else Fault.REFUSED


def named_parameter(response: Response, names: Collection[str]) -> str | None:
    """The first of `names` that the error mentions."""
    aliases = {"enable_thinking": "chat_template_kwargs", "json_schema": "response_format"}
    aliases |= dict.fromkeys(["think", "thinking"], "think" if "think" in names else "reasoning_effort")
    words = (aliases.get(word, word) for word in re.findall(r"\w+", _own_words(response).lower()))
    return next((word for word in words if word in names), None)


def stated_window(response: Response) -> int | None:
    """The context size that an overflow's message gives."""
    words = _own_words(response)
    return (
        int(found[1])
        if (found := re.search(r"\d > (\d{4,8})", words) or STATED_WINDOW.search(words))
        else None
    )


def explanation(response: Response) -> str:
    """The server's own message, without the JSON around it."""
    body = decoded(response.body)
    paths = (("error", "message"), ("error",), ("message",), ("detail",))
    message = next(filter(None, (text_of(at(body, *path)) for path in paths)), text_of(response.body))
    return f"HTTP {response.status}: {message or 'no reply'}" if response.status else message


def retry_after(response: Response) -> float:
    """The seconds that the server asks us to wait."""
    value = response.headers.get("retry-after", "0")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return 0
    return min(seconds, MAX_RETRY_AFTER) if seconds > 0 else 0


def _own_words(response: Response) -> str:
    """Validation errors go on to quote the whole request, which names every parameter."""
    return ECHOED_REQUEST.split(response.body[:MAX_WORDING])[0]
