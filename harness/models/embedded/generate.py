"""Write a reply, token by token.

A step costs nearly the same for four tokens as for one, since memory sets the pace. So each step also
reads a guess at what follows, and keeps as much of it as the model would have written anyway.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from llguidance import LLMatcher

from harness.models.embedded.decoder import Decoder, Floats

PROMPT_STEP = 256
GUESSED = 3
LEAST_LIKELY = 0.02
"""Sampling passes over tokens with less than this share of the best one's probability."""


@dataclass(frozen=True)
class Choice:
    token: int
    probability: float
    """Among the tokens that the constraint allows."""
    rivals: dict[int, float]
    """The other likely tokens."""


class Sampler:
    def __init__(
        self, temperature: float, seed: int, constraint: LLMatcher | None, known: Sequence[int] = ()
    ) -> None:
        """`known` is text that the reply may well repeat."""
        self.temperature = temperature
        self.random = np.random.default_rng(seed)
        self.constraint = constraint
        self.known = list(known)
        self.choices: list[Choice] = []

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
        """What the constraint forces; else what followed the last time that these tokens were seen."""
        if self.constraint and (forced := self.constraint.compute_ff_tokens()):
            return forced
        for length in (4, 3, 2, 1):
            tail = tokens[-length:]
            for text in (self.known, tokens):
                for start in range(len(text) - length - 1, -1, -1):
                    if text[start] == tail[0] and text[start : start + length] == tail:
                        return text[start + length : start + length + GUESSED]
        return []


def generate(
    decoder: Decoder, prompt: list[int], sampler: Sampler, most: int, check: Callable[[], None]
) -> Iterator[int]:
    """Yield up to `most` tokens after `prompt`. `check` is called before each step, and may raise."""
    for start in range(decoder.reuse(prompt[:-1]), len(prompt), PROMPT_STEP):
        check()
        logits = decoder.feed(prompt[start : start + PROMPT_STEP])
    guessed: list[int] = []
    while True:
        for index, row in enumerate(logits):
            token = sampler.choose(row)
            yield token
            most -= 1
            if not most:
                return
            if guessed[index : index + 1] != [token]:
                decoder.forget(len(guessed) - index)
                break
        check()
        guessed = sampler.guess([*decoder.tokens, token])[: most - 1]
        logits = decoder.feed([token, *guessed], 1 + len(guessed))
