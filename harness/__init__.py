"""A data agent for small, fixed language models. What `__all__` lists is public, and is kept compatible."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from runs.errors import HarnessError

if TYPE_CHECKING:
    from harness.api.answering import ask, run
    from harness.api.chatting import chat
    from harness.api.data import load, open_data, open_session, scout
    from harness.api.jobs import explore, learn
    from harness.api.result import Result
    from harness.api.scoring import score
    from harness.models.base import Abilities, ContextOverflow, Model, Request, ServiceFailure
    from runs.events import Alternative, Call, Reply

__all__ = [
    "Abilities",
    "Alternative",
    "Call",
    "ContextOverflow",
    "HarnessError",
    "Model",
    "Reply",
    "Request",
    "Result",
    "ServiceFailure",
    "ask",
    "chat",
    "explore",
    "learn",
    "load",
    "open_data",
    "open_session",
    "run",
    "score",
    "scout",
]

_HOMES = {
    "harness.api.answering": ("ask", "run"),
    "harness.api.chatting": ("chat",),
    "harness.api.data": ("load", "open_data", "open_session", "scout"),
    "harness.api.jobs": ("explore", "learn"),
    "harness.api.result": ("Result",),
    "harness.api.scoring": ("score",),
    "harness.models.base": ("Abilities", "ContextOverflow", "Model", "Request", "ServiceFailure"),
    "runs.events": ("Alternative", "Call", "Reply"),
}


def __getattr__(name: str) -> Any:
    """Import late: the command's help and the session's worker both pass through this package."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'harness' has no attribute {name!r}")
