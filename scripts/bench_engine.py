"""The embedded engine beside llama.cpp, on the prompts of RUN, a finished run of the same model.

BIN holds a native build's llama-server and llama-perplexity. Each GGUF is that model, quantised.
"""

import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import httpx
import numpy as np
import psutil
import servers
from numpy.typing import NDArray
from tabulate import tabulate

from harness.config.profile import configure
from harness.models.base import Request
from harness.models.embedded.chat import Chat
from harness.models.embedded.checkpoint import read_shape
from harness.models.embedded.decoder import Decoder
from harness.models.embedded.generate import PROMPT_STEP, Sampler, generate
from harness.models.local import prepare_model
from runs.events import Replied
from runs.folder import RunFolder

CONTEXT, MOST_WRITTEN, CHUNK, CHUNKS = 4096, 120, 256, 6
THREADS = psutil.cpu_count(logical=False) or 1
FILE = click.Path(exists=True, path_type=Path)

Pace = tuple[float, float, float, float]
"""Tokens read, their seconds, tokens written, their seconds."""


@dataclass(frozen=True)
class Engine:
    chat: Chat
    decoder: Decoder

    def answer(self, prompt: list[int]) -> Pace:
        began, known = time.monotonic(), self.decoder.reuse(prompt[:-1])
        for start in range(known, len(prompt) - 1, PROMPT_STEP):
            self.decoder.feed(prompt[:-1][start : start + PROMPT_STEP])
        between = time.monotonic()
        tokens = generate(self.decoder, prompt, Sampler(0, 0, None), MOST_WRITTEN, lambda: None)
        written = len(list(takewhile(lambda token: token not in self.chat.ends, tokens))) + 1
        return len(prompt) - 1 - known, between - began, written, time.monotonic() - between

    def next_tokens(self, chunks: NDArray[np.int32]) -> Iterator[NDArray[np.intp]]:
        for chunk in chunks:
            self.decoder.tokens = []
            yield self.decoder.feed(chunk[:-1].tolist(), CHUNK // 2 - 1).argmax(axis=1)


def served(address: str, prompt: list[int]) -> Pace:
    """Its first token comes with the prompt, so its time of writing is for the others."""
    request = {"prompt": prompt, "n_predict": MOST_WRITTEN, "temperature": 0}
    spent = httpx.post(f"{address}/completion", json=request, timeout=None, trust_env=False).json()["timings"]
    return (
        spent["prompt_n"],
        spent["prompt_ms"] / 1000,
        spent["predicted_n"] - 1,
        spent["predicted_ms"] / 1000,
    )


def next_tokens(programs: Path, model: Path, text: str) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """The text's chunks, and the likeliest token at each place in their second halves."""
    with TemporaryDirectory() as scratch:
        (source := Path(scratch, "text")).write_text(text, encoding="utf-8")
        options = ["-m", model, "-f", source, "-c", CHUNK, "--chunks", CHUNKS, "-t", THREADS]
        options += ["--save-all-logits", saved := Path(scratch, "logits")]
        subprocess.run([programs / "llama-perplexity", *map(str, options)], check=True, capture_output=True)
        head = np.fromfile(saved, np.int32, 3 + CHUNK * CHUNKS, offset=8)
        rows = np.fromfile(saved, np.uint16, offset=8 + head.nbytes).reshape(CHUNKS, CHUNK // 2 - 1, -1)
        return head[3:].reshape(CHUNKS, CHUNK), rows[..., 4 : 4 + head[1]].argmax(axis=2)


def bandwidth() -> float:
    """Bytes a second that all cores read from memory."""
    arrays = [np.ones(2**26, np.int64) for _ in range(THREADS)]
    with ThreadPoolExecutor(THREADS) as pool:
        began = time.monotonic()
        list(pool.map(np.max, arrays * 8))
    return 8 * sum(array.nbytes for array in arrays) / (time.monotonic() - began)


@click.command(help=__doc__)
@click.argument("run", type=FILE)
@click.argument("programs", metavar="BIN", type=FILE)
@click.argument("ggufs", metavar="GGUF...", type=FILE, nargs=-1, required=True)
@click.option("--tasks", default=8, help="How many prompts are raced.")
@click.option(
    "--unquantised", type=FILE, help="A GGUF of that model. Agreement with it is measured, not speed."
)
def main(run: Path, programs: Path, ggufs: tuple[Path, ...], tasks: int, unquantised: Path | None) -> None:
    folder = RunFolder(run)
    name = folder.manifest().settings["model"].removeprefix("local/")
    calls = [call for task in folder.task_ids() for call in folder.traces(task)[0].of(Replied)[:1]]
    checkpoint, graph = prepare_model(name, configure({})[0].cache / "models")
    shape, began = read_shape(checkpoint), time.monotonic()
    engine = Engine(Chat(checkpoint, shape), Decoder(graph, shape, CONTEXT))
    loaded = {"embedded": time.monotonic() - began}
    if unquantised:
        text = "\n\n".join(f"{call.messages[-1]['content'][-300:]}\n{call.reply.content}" for call in calls)
        chunks, expected = next_tokens(programs, unquantised, text)
        found = {"embedded": np.array(list(engine.next_tokens(chunks)))}
        found |= {gguf.name: next_tokens(programs, gguf, text)[1] for gguf in ggufs}
        for label, tokens in found.items():
            print(f"{label}: {(tokens == expected).mean():.1%} of {expected.size} next tokens agree")
        return
    racers: dict[str, Callable[[list[int]], Pace]] = {"embedded": engine.answer}
    processes, paces = {"embedded": psutil.Process()}, defaultdict(list)
    with ExitStack() as stack:
        for gguf in ggufs:
            began, options = time.monotonic(), ("-c", CONTEXT, "-t", THREADS, "--parallel", 1)
            address, process = stack.enter_context(
                servers.llama_cpp(programs / "llama-server", gguf, *options)
            )
            racers[gguf.name], processes[gguf.name] = partial(served, address), process
            loaded[gguf.name] = time.monotonic() - began
        for call in calls[:: max(len(calls) // tasks, 1)][:tasks]:
            prompt = engine.chat.encode(Request(call.messages, MOST_WRITTEN, reasoning=False))
            for label, racer in racers.items():
                paces[label].append(racer(prompt))
        rows = []
        for label, found_paces in paces.items():
            read, reading, written, writing = np.sum(found_paces, axis=0)
            each = np.mean([pace[1] + pace[3] for pace in found_paces[1:]])
            memory = processes[label].memory_info().rss / 1e9
            rows.append([label, loaded[label], read / reading, written / writing, memory, each])
    headers = ["Engine", "Load, s", "Reads, tokens/s", "Writes, tokens/s", "GB", "Seconds a later task"]
    print(tabulate(rows, headers, "github", ".1f"))
    rate = bandwidth()
    print(f"Memory gives {rate / 1e9:.0f} GB/s, or {rate / shape.parameters:.1f} steps/s at a byte a weight.")


if __name__ == "__main__":
    main()
