"""The embedded model: one engine in this process, with a queue."""

import math
import threading
import time
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config.settings import ModelSettings
from harness.data import cache
from harness.models.base import (
    Abilities,
    ContextOverflow,
    ModelTimeout,
    ModelUnusable,
    Request,
    ServiceFailure,
    ToolsRefused,
)
from runs import fingerprint
from runs.events import Reply

if TYPE_CHECKING:
    from harness.models.embedded.chat import Chat
    from harness.models.embedded.decoder import Decoder

GRAPH, WEIGHTS = "model.onnx", "weights.bin"
GRAPH_VERSION = 1
"""Raise it when `embedded.graph` builds something else."""


def prepare_model(name: str, models: Path) -> tuple[Path, Path]:
    """Download and convert a model, unless that has been done. Returns its folder and its graph."""
    from harness.models.embedded import checkpoint

    folder = checkpoint.locate(name)
    shape = checkpoint.read_shape(folder)

    def build(entry: Path) -> None:
        from harness.models.embedded.graph import convert

        convert(folder, shape, entry / GRAPH, entry / WEIGHTS)

    # Hashing gigabytes at each start would be slow. The hub's cache names its files by their content.
    weights = checkpoint.weight_files(folder)
    files = [(path.resolve().name, path.stat().st_size, int(path.stat().st_mtime)) for path in weights]
    key = fingerprint.of_value([GRAPH_VERSION, shape.model_dump(exclude_defaults=True), files])
    return folder, cache.entry(models / key, [GRAPH, WEIGHTS], build) / GRAPH


class LocalModel:
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self.name = name
        self.settings = settings
        self.context_window = settings.context_window
        self.turn = threading.Lock()
        self.closed = False

    def complete(self, request: Request) -> Reply:
        if request.tools:
            raise ToolsRefused
        asked = time.monotonic()
        with self.turn:
            self._check_open()
            chat, decoder = self._engine
            return self._write(chat, decoder, request, waited=time.monotonic() - asked)

    def abilities(self) -> Abilities:
        return self._abilities

    @cached_property
    def _abilities(self) -> Abilities:
        from harness.models.embedded.checkpoint import describe

        try:
            shape = describe(self.name)
        except ModelUnusable:  # the first request says so, unless a cache answers it
            return Abilities()
        return Abilities(shape.parameters, shape.context, tools=False, vision=False, grammar=True)

    def close(self) -> None:
        """A reply that is being written ends at its next step."""
        self.closed = True
        vars(self).pop("_engine", None)

    @cached_property
    def _engine(self) -> "tuple[Chat, Decoder]":
        from harness.models.embedded.chat import Chat
        from harness.models.embedded.checkpoint import read_shape
        from harness.models.embedded.decoder import Decoder
        from harness.models.embedded.prefixes import Prefixes

        folder, graph = prepare_model(self.name, self.settings.cache / "models")
        shape = read_shape(folder)
        self.context_window = min(self.context_window, shape.context)
        prefixes = Prefixes(graph.parent.name, self.settings)
        return Chat(folder, shape), Decoder(graph, shape, self.context_window, prefixes)

    def _write(self, chat: "Chat", decoder: "Decoder", request: Request, waited: float) -> Reply:
        from harness.models.embedded.generate import Sampler, alternatives, generate

        began = time.monotonic()

        def check() -> None:
            self._check_open()
            if time.monotonic() - began > request.timeout:
                raise ModelTimeout(f"the model was still writing after {request.timeout:.0f} s")

        prompt = chat.encode(request)
        if len(prompt) + request.max_tokens > self.context_window:
            raise ContextOverflow(f"{len(prompt):,} tokens and a reply do not fit in {self.context_window:,}")
        sampler = Sampler(request.temperature, request.seed, chat.constraint(request))
        tokens = generate(decoder, prompt, sampler, request.max_tokens, check)
        written = list(takewhile(lambda token: token not in chat.ends, tokens))
        decoder.keep(prompt[:-1])
        others = list(alternatives(chat, decoder, prompt, sampler.choices, request, check))
        return Reply(
            content=chat.decode(written),
            finish_reason="length" if len(written) == request.max_tokens else "stop",
            likelihood=math.prod(choice.probability for choice in sampler.choices),
            alternatives=others,
            prompt_tokens=len(prompt),
            completion_tokens=len(written),
            seconds=time.monotonic() - began,
            waited=waited,
        )

    def _check_open(self) -> None:
        if self.closed:
            raise ServiceFailure("the run has stopped")
