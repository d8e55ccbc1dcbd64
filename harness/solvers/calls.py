"""How the harness reaches its model, for the agent and for reading."""

import base64

from harness.config.profile import Profile
from harness.config.settings import ModelSettings, reveal
from harness.data.documents import See
from harness.models.base import Model, Request
from harness.models.cache import CachedModel
from harness.models.connect import connect
from prose.asking import Prompt

IMAGE_TOKENS = 1500


def open_model(settings: ModelSettings) -> Model:
    return connect(
        settings.model,
        api_base=settings.api_base,
        api_key=reveal(settings.api_key),
        context_window=settings.context_window,
        workers=settings.in_flight,
        retries=settings.retries,
        reply_cache=settings.reply_cache,
        model_cache=settings.cache / "models",
        quiet=settings.quiet,
    )


def sharing_replies(model: Model, settings: ModelSettings) -> Model:
    """For extractions, which attempts share. Sharing the replies, not the table, keeps each record whole."""
    return CachedModel(model, settings.cache / "extractions", f"{settings.model} at {settings.api_base}")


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
