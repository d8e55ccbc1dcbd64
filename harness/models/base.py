"""The seam between the harness and a model."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from runs import fingerprint
from runs.errors import HarnessError
from runs.events import Message, Reply

PYTHON_TOOL = {
    "type": "function",
    "function": {
        "name": "python",
        "description": "Run Python in the persistent session, and see what it prints.",
        "parameters": {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]},
    },
}


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    max_tokens: int
    temperature: float = 0
    seed: int = 0
    sampling: dict[str, float] = field(default_factory=dict)
    """Further parameters for a server, such as `top_p`."""
    tools: bool = False
    """Whether `PYTHON_TOOL` is offered."""
    reasoning: bool = True
    """False switches reasoning off; True leaves the model's default."""
    json_schema: dict[str, Any] | None = None
    """Constrains the reply, where the model can be constrained."""
    pattern: str | None = None
    """A regular expression that the reply should match."""
    grammar: str | None = None
    """The same, as a Lark grammar."""
    alternatives: int = 0
    """How many other likely replies the model may add."""
    settled: str = ""
    """A regular expression. No alternative parts from the reply where its text so far matches."""
    attempt: int = 1
    """Never sent. It keeps one attempt's cached replies from another's."""
    timeout: float = 600
    """Seconds that the model may take, not counting `Reply.waited`."""

    def fingerprint(self) -> str:
        unused = {"timeout"} if self.alternatives else {"timeout", "alternatives", "settled"}
        return fingerprint.of_value({name: value for name, value in vars(self).items() if name not in unused})


@dataclass(frozen=True)
class Abilities:
    """What a model is known to do. None is not known."""

    parameters: float | None = None
    """How many weights it has. The size chooses its profile."""
    context_window: int | None = None
    tools: bool | None = None
    vision: bool | None = None
    grammar: bool | None = None


class Model(Protocol):
    """Called from as many threads at once as there are workers."""

    def complete(self, request: Request) -> Reply: ...

    def abilities(self) -> Abilities:
        return Abilities()

    def close(self) -> None:
        """Called on the models that the harness has opened itself."""
        return


class ModelUnusable(HarnessError):
    """No request can succeed: a refused key, an unknown model, a server never reached. It stops the run."""


class ServiceFailure(Exception):
    """This request failed after its retries. It ends the attempt, which is not counted as wrong."""


class ModelTimeout(Exception):
    """The model used up `Request.timeout`."""


class ContextOverflow(Exception):
    """The prompt is too long for the model."""


class ToolsRefused(Exception):
    """The server takes no tools. The caller asks again for fenced code."""


def recordable(error: Exception) -> str:
    """What stops a run names the server's address, which no record may hold."""
    said = "the model's server cannot be used" if isinstance(error, ModelUnusable) else error
    return f"{type(error).__name__}: {said}"
