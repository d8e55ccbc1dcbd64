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
        for name in (settings.embedding_model, settings.multilingual_model):
            if "none" not in (name, settings.embedding_model) and not name.startswith("server/"):
                embedding.download(name)
                yield f"The embedding model {name} is ready."
        if not find_spec("faster_whisper"):
            yield f"No speech model was fetched, since it needs the video extra: {INSTALL_VIDEO}"
        elif not settings.speech_api_base:
            reading.download(reading_options(settings))
            yield f"The speech model {settings.speech_model} is ready."
    except ProseError as error:
        raise HarnessError(str(error)) from None
