"""A server's reply with its likelihood and its alternatives, from the probabilities of its tokens."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from harness.models.base import ContextOverflow, ModelTimeout, Request, ServiceFailure
from harness.models.forks import LONGER, Choice, forks
from harness.models.replies import at, text_of
from runs.events import Alternative, Reply

Ask = Callable[[Request], tuple[Reply, list[Choice[str]]]]

SAMPLED_AT = 0.7


def choices(completion: object) -> list[Choice[str]]:
    found = []
    for step in _steps(at(completion, "choices", "logprobs", "content")):
        rivals = {_token(each): _share(each) for each in _steps(at(step, "top_logprobs"))}
        rivals.pop(_token(step), None)
        found.append(Choice(_token(step), _share(step), rivals))
    return found


def weighed(request: Request, ask: Ask, continues: bool) -> Reply:
    """A server that cannot write on from a given start is sampled, as often as the model hesitated."""
    reply, first = ask(request)
    if not first or reply.reasoning:
        return reply
    if request.pattern and request.max_tokens == 1:
        return _among_allowed(reply, first[0], request.pattern)
    likelihood, others, replies = _likelihood(first), [], [reply]
    with suppress(ContextOverflow, ModelTimeout, ServiceFailure):
        for number, (written, odds) in enumerate(forks(first, request, "".join, [""]), 1):
            if "\ufffd" in written[-1] or not reply.content.lstrip().startswith(
                "".join(written[:-1]).lstrip()
            ):
                continue  # a character is split between tokens, or a key was hidden
            start = "".join(written) * continues
            left = request.timeout - sum(each.seconds for each in replies)
            asked = replace(request, timeout=left, max_tokens=min(request.max_tokens, len(first) + LONGER))
            if continues:
                messages = [*request.messages, {"role": "assistant", "content": start}]
                other, _ = ask(replace(asked, messages=messages, temperature=0, grammar=None, pattern=None))
            else:
                other, steps = ask(replace(asked, temperature=SAMPLED_AT, seed=request.seed + 100 * number))
                odds = min(_likelihood(steps) / likelihood, 1)
            replies.append(other)
            content = other.content if other.content.startswith(start.strip()) else start + other.content
            if other.finish_reason != "length" and content != reply.content:
                others.append(Alternative(content=content, odds=odds))
    # The tokens written stay the first reply's, since by them a cut is recognised.
    spent = {
        name: sum(getattr(each, name) for each in replies) for name in ("seconds", "waited", "prompt_tokens")
    }
    return reply.model_copy(update={"likelihood": likelihood, "alternatives": others, **spent})


def _among_allowed(reply: Reply, choice: Choice[str], pattern: str) -> Reply:
    """Servers give a token's probability before any constraint."""
    shares = choice.rivals | {choice.token: choice.probability}
    allowed = {token: share for token, share in shares.items() if re.fullmatch(pattern, token)}
    if not allowed:
        return reply
    best = max(allowed, key=allowed.__getitem__)
    return reply.model_copy(update={"content": best, "likelihood": allowed[best] / sum(allowed.values())})


def _likelihood(steps: list[Choice[str]]) -> float:
    return max(math.prod(step.probability for step in steps), 1e-300)


def _steps(given: object) -> list[object]:
    return (
        [step for step in given if isinstance(at(step, "logprob"), int | float)]
        if isinstance(given, list)
        else []
    )


def _token(step: object) -> str:
    return text_of(at(step, "token"))


def _share(step: object) -> float:
    return math.exp(min(max(float(str(at(step, "logprob"))), -50), 0))
