"""An attempt's calls of the model: each is recorded, and counted against the attempt's time."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from harness.config.settings import SolverSettings
from harness.models.base import ContextOverflow, Model, ModelTimeout, Request, ServiceFailure, ToolsRefused
from harness.solvers.calls import reading_request, sharing_replies
from harness.solvers.conversation import Conversation
from prose.asking import Prompt
from runs.events import Event, Message, Purpose, Replied, Reply, Started

Sink = Callable[[Event], None]

OVERRUN = 2
"""A reply that is on its way may take an attempt this far past its share."""
TWO_TURNS = 2.5


@dataclass(frozen=True)
class Shape:
    """What is asked of the agent's reply, where the model can be constrained. `Request` has the meanings."""

    grammar: str | None = None
    alternatives: int = 0
    settled: str = ""


@dataclass(frozen=True)
class Share:
    """Of a run's time. It is in seconds, since a cluster's clocks differ."""

    seconds: float = math.inf
    left: float = math.inf
    """Until the run ends."""
    replies: Mapping[str, Reply] = field(default_factory=dict)
    """What the model said in the attempt's earlier shares, by request. They cost nothing again."""


WHOLE = Share()


class Paused(ModelTimeout):
    """The attempt's share is over."""


class Meter:
    def __init__(
        self,
        model: Model,
        settings: SolverSettings,
        sink: Sink,
        started: Started,
        disputed: bool = False,
        share: Share = WHOLE,
    ) -> None:
        self.model = model
        self.extractor = None if disputed else sharing_replies(model, settings)
        self.settings = settings
        self.sink = sink
        self.attempt, self.seed, self.temperature = started.attempt, started.seed, started.temperature
        self.began = time.monotonic()
        self.waited = 0.0
        self.sent: list[Message] = []
        self.share = share
        self.pace = 0.0
        """The seconds of the agent's last reply."""

    @property
    def spent(self) -> float:
        return time.monotonic() - self.began - self.waited

    @property
    def remaining(self) -> float:
        return min(self.settings.attempt_timeout - self.spent, self._of_share(OVERRUN))

    @property
    def for_a_cell(self) -> float:
        """It leaves time for one more reply."""
        return min(self.settings.cell_timeout, max(self.remaining - 1.5 * self.pace, self.remaining / 2, 1))

    @property
    def hurry(self) -> Literal["paused", "timeout"] | None:
        """Why the next turn must be the last, if there is no time for two."""
        needed = TWO_TURNS * self.pace
        if self.settings.attempt_timeout - self.spent < needed:
            return "timeout"
        return "paused" if self._of_share(1) < needed else None

    def _of_share(self, times: float) -> float:
        return min(times * self.share.seconds, self.share.left) - (time.monotonic() - self.began)

    def converse(self, conversation: Conversation, temperature: float, seed: int, shape: Shape) -> Reply:
        """The agent's next reply. The conversation gives up tools or length if the model demands it."""
        settings = self.settings
        conversation.fit(settings.context_window - settings.reply_tokens)
        while True:
            request = Request(
                conversation.messages(),
                settings.reply_tokens,
                temperature=temperature,
                seed=seed,
                sampling=settings.sampling,
                tools=conversation.tools,
                reasoning=settings.reasoning,
                **vars(shape),
            )
            try:
                return self._ask(request)
            except ToolsRefused:
                conversation.tools = False
            except ContextOverflow:
                if not conversation.fit(conversation.size() * 0.6):
                    raise

    def _ask(self, request: Request) -> Reply:
        request = replace(request, attempt=self.attempt)
        asked, key = self.spent, request.fingerprint()
        reply = self._complete(self.model, request)
        self.pace = 0 if reply is self.share.replies.get(key) else self.spent - asked
        layout = [self.sent.index(message) if message in self.sent else None for message in request.messages]
        new = [message for message, at in zip(request.messages, layout, strict=True) if at is None]
        self.sent = request.messages
        self.sink(
            Replied(
                purpose="agent",
                request=key,
                messages=new,
                layout=layout,
                tools=request.tools,
                reply=reply,
            )
        )
        return reply

    def consult(self, purpose: Purpose, request: Request) -> Reply:
        return self._aside(purpose, self.model, replace(request, attempt=self.attempt))

    def read(self, prompt: Prompt, extracting: bool) -> str:
        shared = self.extractor if extracting else None
        request = replace(reading_request(prompt), attempt=1 if shared else self.attempt)
        return self._aside("reading", shared or self.model, request).content

    def _aside(self, purpose: Purpose, model: Model, request: Request) -> Reply:
        reply = self._complete(model, request)
        self.sink(
            Replied(purpose=purpose, request=request.fingerprint(), messages=request.messages, reply=reply)
        )
        return reply

    def _complete(self, model: Model, request: Request) -> Reply:
        if self.share.replies and (known := self.share.replies.get(request.fingerprint())):
            self.waited -= known.seconds
            return known
        is_shared = self._of_share(OVERRUN) < self.settings.attempt_timeout - self.spent
        if self.remaining <= 0:
            raise (
                Paused
                if is_shared
                else ModelTimeout(f"the attempt used its {self.settings.attempt_timeout:g} s")
            )
        waited, asked = self.waited, time.monotonic()
        try:
            reply = model.complete(replace(request, timeout=self.remaining))
        except ServiceFailure:
            self.waited = waited + time.monotonic() - asked
            raise
        except ModelTimeout as error:
            if is_shared:
                raise Paused from None
            silent_throughout = self.settings.on_server and not self.sent
            raise (ServiceFailure(str(error)) if silent_throughout else error) from None
        self.waited = max(self.waited, waited + reply.waited)  # reading calls wait side by side
        return reply
