"""From the settings to the model."""

import os

from harness.config.settings import LOCAL, ModelSettings, reveal
from harness.models import kinds
from harness.models.base import Model
from harness.models.cache import CachedModel
from harness.models.manual import ManualModel
from harness.models.own import OwnModel
from harness.models.server import ServerModel
from harness.models.transports import Direct, LiteLLM, Transport

OLLAMA = ("ollama/", "ollama_chat/")
OLLAMA_BASE = "http://localhost:11434"


def open_model(settings: ModelSettings) -> Model:
    """Nothing is loaded or contacted until the model is first used."""
    model: Model
    source = name = settings.model
    if settings.own_model is not None:
        model = OwnModel(settings.own_model)
    elif name == "manual":
        model = ManualModel()
    elif name.startswith(LOCAL):
        from harness.models.local import LocalModel

        model = LocalModel(name.removeprefix(LOCAL), settings)
    else:
        transport = _transport(settings)
        model, source = ServerModel(transport, settings), f"{name} at {transport.address}"
    return CachedModel(model, settings.reply_cache, source) if settings.reply_cache else model


def _transport(settings: ModelSettings) -> Transport:
    name, window = settings.model, settings.context_window
    address, key = (settings.api_base or "").strip(), (reveal(settings.api_key) or "").strip()
    if name.startswith(OLLAMA):
        address = address or os.environ.get("OLLAMA_API_BASE") or OLLAMA_BASE
        return Direct(name.partition("/")[2], address, key, window, kinds.OLLAMA)
    return Direct(name, address, key, window, kinds.Kind()) if address else LiteLLM(name, key)
