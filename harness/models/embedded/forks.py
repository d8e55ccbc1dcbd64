"""Other replies that the model nearly wrote.

Each leaves the first reply at one token where the model hesitated. The tokens before that are already read,
and those after it mostly repeat the first reply's, so it costs a fraction of a reply.
"""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from harness.models.base import Request
from harness.models.embedded.chat import Chat
from harness.models.embedded.decoder import Decoder
from harness.models.embedded.generate import Choice, Sampler, generate
from runs.events import Alternative

LEAST_ODDS = 0.1
MOST_TOKENS, LONGER = 110, 30
"""What the alternatives may be expected to take in all, and how much longer than the first one may be."""


def alternatives(
    chat: Chat,
    decoder: Decoder,
    prompt: list[int],
    first: list[Choice],
    request: Request,
    check: Callable[[], None],
) -> Iterator[Alternative]:
    tokens = [choice.token for choice in first]

    def is_open(at: int, token: int) -> bool:
        return not (request.settled and re.search(request.settled, chat.decode([*tokens[:at], token])))

    def parts(at: int, token: int) -> bool:
        """Other spaces and capitals make no other reply."""
        text = _squeezed(chat.decode([*tokens[:at], token]))
        is_end = token in chat.ends or "`" in chat.decode([token])
        return text != whole if is_end else not whole.startswith(text)

    whole = _squeezed(chat.decode(tokens))
    forks = [
        (share / choice.probability, at, token)
        for at, choice in enumerate(first)
        for token, share in choice.rivals.items()
        if share >= LEAST_ODDS * choice.probability
        and parts(at, token)
        and is_open(at, token)
        and is_open(at, choice.token)
    ]
    likeliest: list[tuple[float, int, int]] = []
    room = MOST_TOKENS
    for fork in sorted(forks, reverse=True):
        if len(likeliest) < request.alternatives and (cost := len(tokens) - fork[1]) <= room:
            likeliest.append(fork)
            room -= cost
    for odds, at, token in sorted(likeliest, key=lambda fork: -fork[1]):  # so that the decoder only rewinds
        written = [*tokens[:at], token]
        if token in chat.ends:
            written.pop()
        elif (most := min(request.max_tokens, len(tokens) + LONGER) - len(written)) > 0:
            if constraint := chat.constraint(request):
                constraint.consume_tokens(written)
            rest = generate(decoder, prompt + written, Sampler(0, 0, constraint, tokens), most, check)
            written += takewhile(lambda token: token not in chat.ends, rest)
            if len(written) >= min(request.max_tokens, len(tokens) + LONGER):
                continue
        yield Alternative(content=chat.decode(written), odds=odds)


def _squeezed(text: str) -> str:
    return re.sub(r"[\s;`]", "", text.lower())
