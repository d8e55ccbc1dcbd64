"""An attempt's calls of the model: each is recorded, and counted against the attempt's time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.config.settings import SolverSettings
from harness.models.base import ContextOverflow, Model, ModelTimeout, Request, ServiceFailure, ToolsRefused
from harness.solvers.calls import reading_request, sharing_replies
from harness.solvers.conversation import Conversation
from prose.asking import Prompt
from runs.events import Event, Message, Purpose, Replied, Reply, Started

Sink = Callable[[Event], None]


@dataclass(frozen=True)
class Shape:
    """What is asked of the agent's reply, where the model can be constrained. `Request` has the meanings."""

    grammar: str | None = None
    alternatives: int = 0
    settled: str = ""


class Meter:
    def __init__(
        self, model: Model, settings: SolverSettings, sink: Sink, started: Started, disputed: bool = False
    ) -> None:
        self.model = model
        self.extractor = None if disputed else sharing_replies(model, settings)
        self.settings = settings
        self.sink = sink
        self.attempt, self.seed, self.temperature = started.attempt, started.seed, started.temperature
        self.began = time.monotonic()
        self.waited = 0.0
        self.sent: list[Message] = []

    @property
    def spent(self) -> float:
        return time.monotonic() - self.began - self.waited

    @property
    def remaining(self) -> float:
        return self.settings.attempt_timeout - self.spent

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
        reply = self._complete(self.model, request)
        new = [message for message in request.messages if message not in self.sent]
        self.sent = request.messages
        self.sink(Replied(purpose="agent", request=request.fingerprint(), messages=new, reply=reply))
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
        if self.remaining <= 0:
            raise ModelTimeout(f"the attempt used its {self.settings.attempt_timeout:g} s")
        waited, asked = self.waited, time.monotonic()
        try:
            reply = model.complete(replace(request, timeout=self.remaining))
        except ServiceFailure:
            self.waited = waited + time.monotonic() - asked
            raise
        except ModelTimeout as error:
            silent_throughout = self.settings.on_server and not self.sent
            raise (ServiceFailure(str(error)) if silent_throughout else error) from None
        self.waited = max(self.waited, waited + reply.waited)  # reading calls wait side by side
        return reply
