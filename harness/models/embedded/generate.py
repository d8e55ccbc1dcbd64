"""Write a reply, token by token.

A further token adds only a tenth to a step's cost, since memory sets the pace. So each step also
reads a guess at what follows, and keeps as much of it as the model would have written anyway.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile

import numpy as np
from llguidance import LLMatcher

from harness.models.base import Request
from harness.models.embedded.chat import Chat
from harness.models.embedded.decoder import Decoder, Floats
from harness.models.forks import LONGER, Choice, forks
from runs.events import Alternative

PROMPT_STEP = 256
MOST_GUESSED, WORTH_GUESSING = 10, 0.2
"""The second is the least chance that a guessed token, and all before it, are right."""
LONGEST_MATCH, UNSEEN, KNOWN_WEIGHT = 6, 0.3, 8
LEAST_LIKELY = 0.02
"""Sampling passes over tokens with less than this share of the best one's probability."""


class Sampler:
    def __init__(
        self, temperature: float, seed: int, constraint: LLMatcher | None, known: Sequence[int] = ()
    ) -> None:
        """`known` is text that the reply may well repeat."""
        self.temperature = temperature
        self.random = np.random.default_rng(seed)
        self.constraint = constraint
        self.known = list(known)
        self.choices: list[Choice[int]] = []
        """With probabilities among the tokens that the constraint allows."""

    def choose(self, logits: Floats) -> int:
        if self.constraint:
            allowed = np.frombuffer(self.constraint.compute_logit_bias(), np.uint8)[: len(logits)]
            logits = np.where(allowed, logits, -np.inf)
        shares = np.exp(logits - logits.max())
        likely = np.flatnonzero(shares >= LEAST_LIKELY)
        noise = self.random.gumbel(size=len(logits))[likely] * self.temperature if self.temperature else 0
        token = int(likely[(logits[likely] + noise).argmax()])
        rivals = dict(zip(likely.tolist(), (shares[likely] / shares.sum()).tolist(), strict=True))
        self.choices.append(Choice(token, rivals.pop(token), rivals))
        if self.constraint:
            self.constraint.consume_token(token)
        return token

    def guess(self, tokens: list[int]) -> list[int]:
        """What the constraint forces; else what has mostly followed such tokens, by length of match."""
        if self.constraint and (forced := self.constraint.compute_ff_tokens()):
            return forced
        text = np.array([*self.known, *tokens])
        tail, guessed, chance = tokens[-LONGEST_MATCH:], list[int](), 1.0
        while len(guessed) < MOST_GUESSED and len(places := np.flatnonzero(text[:-1] == tail[-1])):
            matching = [text[places - back] == token for back, token in enumerate(reversed(tail))]
            weights = 2.0 ** (np.cumprod(matching, axis=0).sum(axis=0) - 1)
            weights[places < len(self.known)] *= KNOWN_WEIGHT
            followers, which = np.unique(text[places + 1], return_inverse=True)
            votes = np.bincount(which, weights)
            if (chance := chance * votes.max() / (votes.sum() + UNSEEN)) < WORTH_GUESSING:
                break
            guessed.append(int(followers[votes.argmax()]))
            tail = [*tail, guessed[-1]][-LONGEST_MATCH:]
        return guessed


def generate(
    decoder: Decoder, prompt: list[int], sampler: Sampler, most: int, check: Callable[[], None]
) -> Iterator[int]:
    """Yield up to `most` tokens after `prompt`. `check` is called before each step, and may raise."""
    unread = prompt[decoder.reuse(prompt[:-1]) :]
    while len(unread) > PROMPT_STEP:
        check()
        decoder.feed(unread[:PROMPT_STEP])
        unread = unread[PROMPT_STEP:]
    while most:
        check()
        guessed = sampler.guess([*decoder.tokens, *unread])[: most - 1]
        for index, row in enumerate(decoder.feed([*unread, *guessed], 1 + len(guessed))):
            unread = [sampler.choose(row)]
            yield unread[0]
            most -= 1
            if guessed[index : index + 1] != unread:
                decoder.forget(len(guessed) - index)
                break


def alternatives(
    chat: Chat,
    decoder: Decoder,
    prompt: list[int],
    first: list[Choice[int]],
    request: Request,
    check: Callable[[], None],
) -> Iterator[Alternative]:
    """Each one's start is already read and its rest mostly repeats the first reply, so it costs little."""
    tokens = [choice.token for choice in first]
    longest = min(request.max_tokens, len(tokens) + LONGER)
    for written, odds in forks(first, request, chat.decode, chat.ends):
        if written[-1] in chat.ends:
            written.pop()
        elif (most := longest - len(written)) > 0:
            if constraint := chat.constraint(request):
                constraint.consume_tokens(written)
            rest = generate(decoder, prompt + written, Sampler(0, 0, constraint, tokens), most, check)
            written += takewhile(lambda token: token not in chat.ends, rest)
        if len(written) < longest:
            yield Alternative(content=chat.decode(written), odds=odds)
