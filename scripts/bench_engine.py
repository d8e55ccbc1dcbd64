"""The embedded engine's speed and memory, beside those of mistralrs if that is installed."""

import importlib
import time
from collections.abc import Callable

import click
import psutil

from harness.config.profile import configure
from harness.config.settings import DEFAULT_MODEL
from harness.models.base import Request
from harness.models.embedded.checkpoint import locate
from harness.models.local import LocalModel

NAME = DEFAULT_MODEL.removeprefix("local/")
ROUNDS, TABLES, WRITTEN = 3, 20, 40

Engine = Callable[[str, int], tuple[int, int]]
"""Takes a prompt and a length, and returns the tokens read and written."""


def embedded() -> Engine:
    model = LocalModel(NAME, context_window=8192, cache=configure({})[0].cache / "models")

    def write(prompt: str, most: int) -> tuple[int, int]:
        reply = model.complete(Request([{"role": "user", "content": prompt}], most))
        return reply.prompt_tokens, reply.completion_tokens

    return write


def mistralrs() -> Engine:
    library = importlib.import_module("mistralrs")
    runner = library.Runner(library.Which.Plain(model_id=str(locate(NAME))), in_situ_quant="Q4K")

    def write(prompt: str, most: int) -> tuple[int, int]:
        messages = [{"role": "user", "content": prompt}]
        request = library.ChatCompletionRequest(messages, "default", max_tokens=most, temperature=0)
        usage = runner.send_chat_completion_request(request).usage
        return usage.prompt_tokens, usage.completion_tokens

    return write


@click.command(help=__doc__)
@click.argument("engine", type=click.Choice(["embedded", "mistralrs"]), default="embedded")
def main(engine: str) -> None:
    began = time.monotonic()
    write = embedded() if engine == "embedded" else mistralrs()
    write("Hello", 1)
    print(f"Loaded in {time.monotonic() - began:.0f} s")
    for round in range(ROUNDS):
        schema = " ".join(f"t{round}{number}(id, name, price_{number}, city)." for number in range(TABLES))
        prompt = f"{schema} Write a long SQL query that joins all these tables."
        began = time.monotonic()
        read, _ = write(prompt, 1)
        between = time.monotonic()
        _, written = write(prompt + " Go.", WRITTEN)
        rates = read / (between - began), written / (time.monotonic() - between)
        memory = psutil.Process().memory_info().rss / 1e9
        print(
            f"{read} tokens read at {rates[0]:.0f}/s, {written} written at {rates[1]:.1f}/s, {memory:.2f} GB"
        )


if __name__ == "__main__":
    main()
