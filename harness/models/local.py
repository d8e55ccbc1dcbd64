"""The embedded model: one engine in this process, with a queue."""

import math
import threading
import time
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from harness.data import cache
from harness.models.base import ContextOverflow, ModelTimeout, Request, ServiceFailure, ToolsRefused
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
    def __init__(self, name: str, *, context_window: int, cache: Path) -> None:
        self.name = name
        self.context_window = context_window
        self.cache = cache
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

    def close(self) -> None:
        """A reply that is being written ends at its next step."""
        self.closed = True
        vars(self).pop("_engine", None)

    @cached_property
    def _engine(self) -> "tuple[Chat, Decoder]":
        from harness.models.embedded.chat import Chat
        from harness.models.embedded.checkpoint import read_shape
        from harness.models.embedded.decoder import Decoder

        folder, graph = prepare_model(self.name, self.cache)
        shape = read_shape(folder)
        self.context_window = min(self.context_window, shape.context)
        return Chat(folder, shape), Decoder(graph, shape, self.context_window)

    def _write(self, chat: "Chat", decoder: "Decoder", request: Request, waited: float) -> Reply:
        from harness.models.embedded.forks import alternatives
        from harness.models.embedded.generate import Sampler, generate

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
