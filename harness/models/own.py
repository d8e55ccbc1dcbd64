"""A model that the user's program implements."""

from dataclasses import replace

from harness.models.base import Abilities, Model, ModelUnusable, Request, ToolsRefused
from runs.events import Reply


class OwnModel(Model):
    """It needs only `complete`, is offered tools only if it says that it takes them, and is never closed."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def complete(self, request: Request) -> Reply:
        if request.tools and not self.abilities().tools:
            raise ToolsRefused
        reply: object = self._model.complete(request)
        if not isinstance(reply, Reply):
            kind = type(reply).__name__
            raise ModelUnusable(
                f"The model's complete() returned a {kind}; return harness.Reply(content=...)."
            )
        return reply

    def abilities(self) -> Abilities:
        stated: Abilities = getattr(self._model, "abilities", Abilities)()
        return replace(stated, tools=bool(stated.tools))
