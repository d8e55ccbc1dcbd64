"""Run the graph. Keys and values are kept in buffers of fixed size, so a shared prefix is read only once."""

import math
import mmap
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import psutil
from numpy.typing import NDArray

from harness.models.embedded.checkpoint import Shape
from harness.models.embedded.prefixes import Prefixes

Floats = NDArray[np.float32]

SHELF_BYTES = 2**30
"""The memory for prompts of other kinds, put aside while the agent's and the reader's calls alternate."""
LEAST_SHELVED = 64


@dataclass(eq=False)
class Shelved:
    tokens: list[int]
    cache: Floats


class Decoder:
    def __init__(self, graph: Path, shape: Shape, context: int, prefixes: Prefixes | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _cores()
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it would plan, and keep, memory for each length of input
        options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between steps
        options.add_session_config_entry("session.prepack.enable_parallel", "1")
        self.prefixes = prefixes
        self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.tokens: list[int] = []
        self.shelf: list[Shelved] = []
        self.cache = _untouched(shape.layers, 2, 1, shape.kv_heads, context, shape.head_size)
        self.binding = self.session.io_binding()
        angles = np.outer(np.arange(context), _frequencies(shape))
        self.positions = {"cos": np.cos(angles).astype(np.float32), "sin": np.sin(angles).astype(np.float32)}
        for name, table in self.positions.items():
            self.binding.bind_cpu_input(name, table)
        self.binding.bind_output("logits")
        for layer, buffers in enumerate(self.cache):
            for part, buffer in zip(("key", "value"), buffers, strict=True):
                in_place = onnxruntime.OrtValue.ortvalue_from_numpy(buffer)
                self.binding.bind_ortvalue_input(f"{part}{layer}", in_place)
                self.binding.bind_ortvalue_output(f"new_{part}{layer}", in_place)

    def reuse(self, prompt: list[int]) -> int:
        """Hold the longest known prefix of `prompt`, and return its length."""
        shared = _shared(self.tokens, prompt)
        best = max(self.shelf, key=lambda shelved: _shared(shelved.tokens, prompt), default=None)
        if best and _shared(best.tokens, prompt) > shared:
            self.shelf.remove(best)
        else:
            best = None
        if len(self.tokens) - shared >= (
            LEAST_SHELVED if 4 * shared <= len(self.tokens) else 3 * LEAST_SHELVED
        ):
            self._shelve()
        if best:
            self.cache[..., : len(best.tokens), :] = best.cache
            self.tokens = best.tokens
        del self.tokens[_shared(self.tokens, prompt) :]
        if self.prefixes:
            self.tokens = prompt[: self.prefixes.restore(prompt, len(self.tokens), self.cache)]
        return len(self.tokens)

    def keep(self, prompt: list[int]) -> None:
        """`prompt` is the start of what has been read."""
        if self.prefixes:
            self.prefixes.keep(prompt, self.cache)

    def _shelve(self) -> None:
        length = min(len(self.tokens), SHELF_BYTES // 2 // self.cache[..., 0, :].nbytes)
        self.shelf.append(Shelved(self.tokens[:length], self.cache[..., :length, :].copy()))
        while sum(shelved.cache.nbytes for shelved in self.shelf) > SHELF_BYTES:
            del self.shelf[0]

    def feed(self, tokens: list[int], logits: int = 1) -> Floats:
        """Read more tokens, and return the logits that follow each of the last `logits` of them."""
        length = len(self.tokens) + len(tokens)
        inputs = {
            "tokens": np.array([tokens], np.int64),
            "first_logit": np.array([-logits], np.int64),
            "last_position": np.array([length - 1], np.int32),
            "length": np.array([length], np.int32),
        }
        for name, value in inputs.items():
            self.binding.bind_cpu_input(name, value)
        self.binding.bind_output("logits")
        self.session.run_with_iobinding(self.binding)
        self.tokens += tokens
        return np.asarray(self.binding.get_outputs()[0].numpy()[0])

    def forget(self, count: int) -> None:
        del self.tokens[len(self.tokens) - count :]


def _cores() -> int:
    """Left to itself, ONNX Runtime uses half the cores of some virtual machines."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(filter(None, [psutil.cpu_count(logical=False), allowed]), default=1)


def _untouched(*shape: int) -> Floats:
    """Zeros that take memory only where they are written. numpy's own would take it 2 MB at a time."""
    return np.frombuffer(mmap.mmap(-1, 4 * math.prod(shape)), np.float32).reshape(shape)


def _shared(one: list[int], other: list[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _frequencies(shape: Shape) -> NDArray[np.float64]:
    """Of the rotary positions. Llama 3 slows the long waves down, and blends the middle ones."""
    rope = shape.rope or {}
    theta = float(rope.get("rope_theta", shape.rope_theta))
    frequencies = theta ** -(np.arange(0, shape.head_size, 2) / shape.head_size)
    if shape.rope_type == "llama3":
        turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
        frequencies = frequencies * (kept + (1 - kept) / rope["factor"])
    return np.asarray(frequencies, np.float64)
