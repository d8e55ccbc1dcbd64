"""Real llama.cpp and Ollama on loopback, for tests and benchmarks."""

import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import httpx
import psutil

START_SECONDS = 120


@contextmanager
def llama_cpp(program: Path, model: Path, *options: object) -> Iterator[tuple[str, psutil.Process]]:
    port = free_port()
    with _serving([program, "--model", model, "--port", port, *options], port, "/health", {}) as served:
        yield served


@contextmanager
def ollama(program: Path, checkpoint: Path, name: str, template: str) -> Iterator[tuple[str, Path]]:
    """Its address, and the GGUF file that it has made of the checkpoint."""
    port = free_port()
    with TemporaryDirectory() as home:
        own = {"HOME": home, "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
        own["OLLAMA_MODELS"] = str(models := Path(home, "models"))
        with _serving([program, "serve"], port, "/api/version", own) as (address, _):
            copy = shutil.copytree(checkpoint, Path(home, "checkpoint"))  # it refuses links
            (recipe := Path(home, "Modelfile")).write_text(f'FROM {copy}\nTEMPLATE """{template}"""\n')
            create = [str(program), "create", name, "--file", str(recipe), "--quantize", "q8_0"]
            subprocess.run(create, env=os.environ | own, check=True, capture_output=True)
            (manifest,) = models.glob(f"manifests/*/*/{name}/latest")
            layers = json.loads(manifest.read_bytes())["layers"]
            yield address, models / "blobs" / max(layers, key=itemgetter("size"))["digest"].replace(":", "-")


@contextmanager
def _serving(
    command: list[object], port: int, route: str, environment: dict[str, str]
) -> Iterator[tuple[str, psutil.Process]]:
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
    with TemporaryFile() as log:
        process = psutil.Popen(list(map(str, command)), env=os.environ | environment, stdout=log, stderr=log)
        try:
            while not _is_up(address + route):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start: {log.read()[-2000:]!r}")
                time.sleep(0.05)
            yield address, process
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    each.kill()
            process.wait()


def _is_up(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
