"""How the harness reaches its model, for the agent and for reading."""

import base64
from contextlib import closing
from typing import TypeVar

from harness.config.profile import Profile
from harness.config.settings import LEAST_WINDOW, ModelSettings, SolverSettings
from harness.data.documents import See
from harness.models.base import Model, Request
from harness.models.cache import CachedModel
from harness.models.connect import open_model
from harness.models.kinds import size_in
from prose.asking import Prompt

Fitted = TypeVar("Fitted", bound=SolverSettings)

IMAGE_TOKENS = 1500


def sharing_replies(model: Model, settings: ModelSettings) -> Model:
    """For extractions, which attempts share. Sharing the replies, not the table, keeps each record whole."""
    if settings.own_model is not None:  # its class's name does not say which model it is
        return model
    return CachedModel(model, settings.cache / "extractions", f"{settings.model} at {settings.api_base}")


def within_abilities(settings: Fitted, model: Model) -> Fitted:
    """Without what the model says that it lacks."""
    able = model.abilities()
    window = min(settings.context_window, max(able.context_window or settings.context_window, LEAST_WINDOW))
    lacking = {name: False for name in ("tools", "vision") if getattr(able, name) is False}
    return settings.model_copy(update={"context_window": window, **lacking})


def size_of(settings: ModelSettings) -> float | None:
    """From the model's name if that gives it, and else from the model."""
    if stated := size_in(settings.model):
        return stated
    with closing(open_model(settings)) as model:
        return model.abilities().parameters


def reading_request(prompt: Prompt) -> Request:
    return Request(
        prompt.messages,
        prompt.max_tokens,
        reasoning=False,
        json_schema=prompt.json_schema,
        pattern=prompt.pattern,
    )


def image_reader(model: Model, settings: ModelSettings, profile: Profile) -> See | None:
    def see(png: bytes) -> str:
        image = {"url": f"data:image/png;base64,{base64.b64encode(png).decode()}"}
        content = [
            {"type": "image_url", "image_url": image},
            {"type": "text", "text": profile.render("image")},
        ]
        return model.complete(
            Request([{"role": "user", "content": content}], IMAGE_TOKENS, reasoning=False)
        ).content

    return see if settings.vision else None
