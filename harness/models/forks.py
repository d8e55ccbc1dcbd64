"""Where a model nearly wrote another reply: one token at which it hesitated."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from harness.models.base import Request

Token = TypeVar("Token")

LEAST_ODDS = 0.1
MOST_TOKENS, LONGER = 110, 30
"""What the alternatives may be expected to take in all, and how much longer than the first one may be."""


@dataclass(frozen=True)
class Choice(Generic[Token]):
    token: Token
    probability: float
    rivals: dict[Token, float]
    """The other likely tokens."""


def forks(
    first: Sequence[Choice[Token]],
    request: Request,
    decode: Callable[[list[Token]], str],
    ends: Collection[Token],
) -> list[tuple[list[Token], float]]:
    """The starts of the likeliest other replies and their odds, the longest first: caches only rewind."""
    tokens = [choice.token for choice in first]
    whole = _squeezed(decode(tokens))

    def is_open(at: int, token: Token) -> bool:
        return not (request.settled and re.search(request.settled, decode([*tokens[:at], token])))

    def parts(at: int, token: Token) -> bool:
        """Other spaces and capitals make no other reply."""
        text = _squeezed(decode([*tokens[:at], token]))
        is_end = token in ends or "`" in decode([token])
        return text != whole if is_end else not whole.startswith(text)

    found = [
        (share / choice.probability, at, token)
        for at, choice in enumerate(first)
        for token, share in choice.rivals.items()
        if share >= LEAST_ODDS * choice.probability
        and parts(at, token)
        and is_open(at, token)
        and is_open(at, choice.token)
    ]
    likeliest: list[tuple[list[Token], float]] = []
    room = MOST_TOKENS
    for odds, at, token in sorted(found, key=lambda fork: fork[:2], reverse=True):
        if len(likeliest) < request.alternatives and (cost := len(tokens) - at) <= room:
            likeliest.append(([*tokens[:at], token], odds))
            room -= cost
    return sorted(likeliest, key=lambda fork: -len(fork[0]))


def _squeezed(text: str) -> str:
    return re.sub(r"[\s;`]", "", text.lower())
