"""Fetch every model that these settings would use, so that later runs need no network."""

from collections.abc import Iterator
from importlib.util import find_spec

from harness.config.settings import LOCAL, Settings
from harness.data.documents import reading_options
from harness.models.local import prepare_model
from prose import embedding, reading
from prose.errors import ProseError
from prose.reading.options import INSTALL_VIDEO
from runs.errors import HarnessError


def download_models(settings: Settings) -> Iterator[str]:
    """Yields a line about each model."""
    if settings.model.startswith(LOCAL):
        prepare_model(settings.model.removeprefix(LOCAL), settings.cache / "models")
        yield f"The language model {settings.model} is ready."
    try:
        if settings.embedding_model != "none" and not settings.embedding_model.startswith("server/"):
            embedding.download(settings.embedding_model)
            yield f"The embedding model {settings.embedding_model} is ready."
        if not find_spec("faster_whisper"):
            yield f"No speech model was fetched, since it needs the video extra: {INSTALL_VIDEO}"
        elif not settings.speech_api_base:
            reading.download(reading_options(settings))
            yield f"The speech model {settings.speech_model} is ready."
    except ProseError as error:
        raise HarnessError(str(error)) from None
