"""From a model's name to the model."""

from collections.abc import Callable
from pathlib import Path

from harness.models.base import Model
from harness.models.cache import CachedModel
from harness.models.manual import ManualModel
from harness.models.server import ServerModel
from harness.models.transports import Direct, LiteLLM, Transport

LOCAL = "local/"
OLLAMA = ("ollama/", "ollama_chat/")
BACK_ENDS: dict[str, Callable[[str], Model]] = {"manual": lambda _: ManualModel()}
"""Those that need only their name, by what it starts with."""


def connect(
    name: str,
    *,
    api_base: str | None,
    api_key: str | None,
    context_window: int,
    workers: int,
    retries: int,
    reply_cache: Path | None,
    model_cache: Path,
    quiet: bool = False,
) -> Model:
    """The model that `name` stands for. Nothing is loaded or contacted until its first request."""
    model: Model
    source = name
    prefix, _, rest = name.partition("/")
    if prefix in BACK_ENDS:
        model = BACK_ENDS[prefix](rest)
    elif name.startswith(LOCAL):
        from harness.models.local import LocalModel

        model = LocalModel(name.removeprefix(LOCAL), context_window=context_window, cache=model_cache)
    else:
        transport = _transport(name, (api_base or "").strip(), (api_key or "").strip(), context_window)
        model = ServerModel(transport, workers=workers, retries=retries, quiet=quiet)
        source = f"{name} at {transport.address}"
    return CachedModel(model, reply_cache, source) if reply_cache else model


def _transport(name: str, api_base: str, api_key: str, context_window: int) -> Transport:
    if name.startswith(OLLAMA):
        return LiteLLM.for_ollama(name.partition("/")[2], api_base, api_key, context_window)
    return Direct(name, api_base, api_key) if api_base else LiteLLM(name, api_key)
