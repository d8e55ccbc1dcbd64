"""The model that teaches or reflects: calls in a fresh context, each kept in a record."""

from pathlib import Path

from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.models.base import ContextOverflow, ModelTimeout, Request, ServiceFailure
from harness.models.connect import open_model
from harness.solvers.calls import reading_request
from harness.solvers.consulting import fresh_request
from prose.asking import Prompt
from runs import trace
from runs.errors import HarnessError
from runs.events import Purpose, Replied


class Adviser:
    def __init__(self, settings: Settings, profile: Profile, record: Path) -> None:
        self.settings = settings
        self.profile = profile
        self.record = record
        self.model = open_model(settings)

    def ask(self, role: Purpose, pattern: str | None = None, **shown: object) -> str:
        prompt = self.profile.render(role, **shown)
        return self._complete(role, fresh_request(prompt, self.settings, pattern))

    def read(self, prompt: Prompt, _extracting: bool) -> str:
        return self._complete("reading", reading_request(prompt))

    def close(self) -> None:
        self.model.close()

    def _complete(self, purpose: Purpose, request: Request) -> str:
        try:
            reply = self.model.complete(request)
        except (ServiceFailure, ModelTimeout, ContextOverflow) as error:
            raise HarnessError(
                f"The model failed ({str(error).rstrip('.')}); mend that, and run again."
            ) from None
        called = Replied(
            purpose=purpose, request=request.fingerprint(), messages=request.messages, reply=reply
        )
        trace.append(self.record, called)
        return reply.content
