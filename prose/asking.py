"""The seam between this package and a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Prompt:
    messages: list[dict[str, str]]
    max_tokens: int
    json_schema: dict[str, Any] | None = None
    """Enforced by servers and by the embedded engine."""
    pattern: str | None = None
    """A regular expression in Rust's syntax. Only the embedded engine enforces it, and there it wins."""


Ask = Callable[[Prompt], str]
"""Sends a prompt at temperature 0 with reasoning off. Called from many threads at once."""
