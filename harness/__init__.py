"""A data agent for small, fixed language models. What `__all__` lists is public, and is kept compatible."""

from typing import TYPE_CHECKING, Any

from harness.config.errors import HarnessError

if TYPE_CHECKING:
    from harness.api.answering import ask, open_data, open_session, run

__all__ = ["HarnessError", "ask", "open_data", "open_session", "run"]


def __getattr__(name: str) -> Any:
    """Import late: the command's help and the session's worker both pass through this package."""
    if name not in __all__:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    from harness.api import answering as api

    return getattr(api, name)
