"""A model on a server: the one place where requests are retried."""

import json
import random
import re
import threading
import time
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from harness.config.settings import ModelSettings
from harness.models import odds
from harness.models.base import (
    Abilities,
    ContextOverflow,
    ModelTimeout,
    ModelUnusable,
    Request,
    ServiceFailure,
    ToolsRefused,
)
from harness.models.faults import (
    Fault,
    Response,
    classify,
    explanation,
    named_parameter,
    retry_after,
    stated_window,
)
from harness.models.forks import Choice
from harness.models.kinds import Body
from harness.models.parameters import GRAMMARS, body_for, optional_in, parts_of, suspect
from harness.models.replies import decoded, is_cut_thought, parse_reply
from harness.models.throttle import Throttle
from harness.models.transports import Transport
from runs.events import Reply
from scouting import tokens

FIRST_BACKOFF = 0.1
MAX_BACKOFF = 20
FIRST_CONTACT_SECONDS = 1
"""How long a server that has never been reached is tried."""
MIN_PATIENCE = 30
SLOWDOWN = 4
"""A request is taken as lost once the longest reply would have come at this fraction of the slowest pace."""
MAX_EXPLANATION = 300
LEAST_REPLY = 256
THINKING_TOKENS = 4096
"""Added to the replies of a model that reasons though it is asked not to."""

REMEDIES = {
    Fault.UNREACHABLE: "Cannot reach {address} ({why}): start the server, or correct --api-base.",
    Fault.KEY: "{address} refused the key ({why}): set MODEL_API_KEY to a valid one.",
    Fault.QUOTA: "The account at {address} has no credit ({why}): add some, or choose another --model.",
    Fault.MODEL: "{address} has no model {model} ({why}): correct --model, or name its server in --api-base.",
    Fault.ADDRESS: "{address} serves no chat with {model} ({why}): correct --api-base or --model.",
}


@dataclass
class _Tries:
    """One request's progress."""

    max_tokens: int
    widened: bool
    """`max_tokens` has had room for reasoning."""
    named: set[str] = field(default_factory=set)
    """Parameters left out because the server named them."""
    guessed: set[str] = field(default_factory=set)
    """Parameters left out on suspicion."""
    last_refused: set[str] = field(default_factory=set)
    """The parameters of the last try that was refused."""
    limit: int = 1
    """How many requests could be in flight when it was last sent."""
    retries: int = 0
    seconds: float = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started


class ServerModel:
    """Threads share what is learnt of the server through sets that only grow and flags that are only set."""

    def __init__(self, transport: Transport, settings: ModelSettings) -> None:
        """What stops a run is printed, so under `quiet` it lacks the server's words, which may quote data."""
        self._quiet = settings.quiet
        self._transport = transport
        self._address = transport.secrets.from_error(transport.address)
        self._retries = settings.retries
        self._throttle = Throttle(settings.in_flight)
        self._closed = threading.Event()
        self._accepted: set[str] = set()
        self._refused: set[str] = set()
        self._reached = False
        self._unusable = ""
        self._seconds_a_token = 0.0
        self._window = settings.context_window
        self._stated: int | None = None
        """The context size that an overflow gave."""
        self._thinks = False

    def complete(self, request: Request) -> Reply:
        if self.abilities().vision is False and any(isinstance(m["content"], list) for m in request.messages):
            raise ServiceFailure("The model sees no images.")  # Ollama would drop them in silence
        return odds.weighed(request, self._ask, self._transport.kind.continuing is not None)

    def abilities(self) -> Abilities:
        known = self._transport.abilities()
        return replace(
            known, context_window=min(filter(None, [known.context_window, self._stated]), default=None)
        )

    def _ask(self, request: Request) -> tuple[Reply, list[Choice[str]]]:
        tries = _Tries(self._reply_tokens(request), widened=self._thinks)
        while True:
            self._transport.prepare()
            left_out = self._refused.union(tries.named, tries.guessed, GRAMMARS if self._thinks else ())
            body = body_for(replace(request, max_tokens=tries.max_tokens), self._transport.kind, left_out)
            response = self._send(request, body, tries)
            completion = decoded(response.body) if 200 <= response.status < 300 else None
            if not (reply := parse_reply(completion, self._transport.secrets.from_reply)):
                self._recover(response, request, body, tries)
                continue
            reply = self._accept(reply, body, tries)
            if request.reasoning or tries.widened or not is_cut_thought(reply):
                return reply, odds.choices(completion)
            self._thinks = tries.widened = True
            tries.max_tokens = self._reply_tokens(request)

    def _reply_tokens(self, request: Request) -> int:
        stated = self.abilities().context_window
        if self._thinks and not request.reasoning:
            room = min(stated or self._window, self._window) // 2
            return min(request.max_tokens + THINKING_TOKENS, room)
        return min(request.max_tokens, max(stated // 4, LEAST_REPLY)) if stated else request.max_tokens

    def close(self) -> None:
        self._closed.set()
        self._transport.close()

    def _send(self, request: Request, body: Body, tries: _Tries) -> Response:
        with self._throttle:
            self._check(request)
            if tries.seconds >= request.timeout:
                raise ModelTimeout(f"No reply within {request.timeout:.0f} s.")
            sent, tries.limit = time.monotonic(), self._throttle.limit
            response = self._transport.send(body, self._patience(request, tries))
            tries.seconds += time.monotonic() - sent
        if response.fault is not Fault.UNREACHABLE:
            self._reached = True
        return response

    def _check(self, request: Request) -> None:
        """Raise at once what this or another request has already found out."""
        if self._unusable:
            raise ModelUnusable(self._unusable)
        if self._closed.is_set():
            raise ServiceFailure("The model was closed.")
        if request.tools and ("tools" in self._refused or self.abilities().tools is False):
            raise ToolsRefused("The server takes no tools.")

    def _patience(self, request: Request, tries: _Tries) -> float:
        """How long to wait for this try: all the time left, unless the server is known to be far quicker."""
        left = request.timeout - tries.seconds
        longest = MIN_PATIENCE + SLOWDOWN * self._seconds_a_token * tries.max_tokens
        patience = max(longest, 2 * tries.seconds)
        return patience if self._seconds_a_token and patience < left / 2 else left

    def _accept(self, reply: Reply, body: Body, tries: _Tries) -> Reply:
        self._throttle.succeeded()
        changed = tries.last_refused - parts_of(body)
        convicted = changed if len(changed) == 1 else set()  # another thread may have removed the true cause
        self._refused.update((tries.named | convicted) - self._accepted)
        self._accepted.update(parts_of(body))
        if "tools" in convicted:
            raise ToolsRefused("The server answers only without tools.")
        if not tries.retries:
            pace = tries.seconds / max(reply.completion_tokens, 1)
            self._seconds_a_token = max(self._seconds_a_token, pace)
        timing = {"seconds": tries.seconds, "waited": tries.elapsed - tries.seconds, "retries": tries.retries}
        is_cut = reply.completion_tokens >= tries.max_tokens  # not every server says so
        return reply.model_copy(
            update={**timing, "finish_reason": "length" if is_cut else reply.finish_reason}
        )

    def _recover(self, response: Response, request: Request, body: Body, tries: _Tries) -> None:
        """Make ready for the next try, or raise why there will be none."""
        fault, why = classify(response, optional_in(body)), self._why(response)
        if fault is Fault.TOOLS and response.status >= 500 and "tools" in self._accepted:
            fault = Fault.TRANSIENT  # a crash that happens to mention them
        if self._is_fatal(fault, response, tries):
            why = f"HTTP {response.status}" if self._quiet and response.status else why
            where = {"address": self._address, "model": self._transport.model}
            self._unusable = self._unusable or REMEDIES[fault].format(why=why, **where)
            raise ModelUnusable(self._unusable)
        if fault is Fault.CROWDED and tries.limit > 1:
            return self._throttle.crowded(tries.limit)
        if fault is Fault.CROWDED:  # by another client, if this request would fit alone
            fits = _size(request) + tries.max_tokens <= (self.abilities().context_window or 0)
            fault = Fault.TRANSIENT if fits or not tries.retries else Fault.OVERFLOW
        if fault is Fault.OVERFLOW:
            return self._shorten_the_reply(response, request, tries)
        if fault is Fault.IMAGES:
            raise ServiceFailure(why)
        if fault is Fault.TOOLS and request.tools:
            self._refused.add("tools")
            raise ToolsRefused(why)
        if fault in (Fault.REFUSED, Fault.TOOLS, Fault.KEY):
            return self._leave_out_a_parameter(response, body, tries)
        return self._back_off(fault, response, request, tries)

    def _shorten_the_reply(self, overflow: Response, request: Request, tries: _Tries) -> None:
        """Some servers count the longest reply against the context. If it is short, the prompt must give."""
        if (stated := stated_window(overflow)) and stated >= 2 * LEAST_REPLY:
            self._stated, shorter = stated, stated // 4
        else:
            shorter = max(tries.max_tokens // 2, _size(request) // 3)
        if max(shorter, LEAST_REPLY) >= tries.max_tokens:
            raise ContextOverflow(self._why(overflow))
        tries.max_tokens = max(shorter, LEAST_REPLY)

    def _leave_out_a_parameter(self, refusal: Response, body: Body, tries: _Tries) -> None:
        tries.last_refused = parts_of(body)
        if name := named_parameter(refusal, optional_in(body)):
            tries.named.add(name)
        elif name := suspect(body, self._accepted):
            tries.guessed.add(name)
        else:
            raise ServiceFailure(f"The server refused the request ({self._why(refusal)}).")

    def _back_off(self, fault: Fault, response: Response, request: Request, tries: _Tries) -> None:
        if fault in (Fault.OVERLOADED, Fault.TIMED_OUT):
            self._throttle.overloaded()
        if tries.seconds >= request.timeout:
            raise ModelTimeout(f"No reply within {request.timeout:.0f} s ({self._why(response)}).")
        if tries.retries >= self._retries:
            why = self._why(response)
            raise ServiceFailure(f"The server failed on try {tries.retries + 1} ({why}).")
        backoff = min(MAX_BACKOFF, FIRST_BACKOFF * 2 ** min(tries.retries, 20)) * random.uniform(0.5, 1)
        self._closed.wait(retry_after(response) + backoff)
        tries.retries += 1

    def _is_fatal(self, fault: Fault, response: Response, tries: _Tries) -> bool:
        """Whether the server is hopeless. One that has worked may be restarting, or dislike one prompt."""
        if fault is Fault.UNREACHABLE:
            exhausted = tries.elapsed > FIRST_CONTACT_SECONDS or tries.retries >= self._retries
            return exhausted and not self._reached
        if fault is Fault.ADDRESS or response.status == 403:
            return fault in REMEDIES and not self._accepted
        return fault in REMEDIES

    def _why(self, response: Response) -> str:
        """For the record, which holds neither a key nor an address."""
        words = " ".join(self._transport.secrets.from_error(explanation(response)).split()).rstrip(".")
        if host := urlsplit(self._transport.address).hostname:
            words = re.sub(
                rf"(?i)(\w+://\S*?)?(?<![\w.]){re.escape(host)}(?!\w)[\w:/.\]]*", "[server]", words
            )
        return words if len(words) <= MAX_EXPLANATION else f"{words[:MAX_EXPLANATION]}..."


def _size(request: Request) -> int:
    return tokens.count(json.dumps(request.messages, ensure_ascii=False))
