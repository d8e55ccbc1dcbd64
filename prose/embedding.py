"""Texts as vectors, from an ONNX model or from a server."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from prose import endpoint, hub
from prose.errors import ProseError

Embed = Callable[[Sequence[str]], list[list[float]]]
"""One vector for each text. Raises ProseError if the model cannot be had."""

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = ("onnx/model.onnx", "model.onnx")
MAX_TOKENS = 256
BATCH = 32
SERVER_TIMEOUT = 120


def download(name: str = DEFAULT_MODEL) -> Path:
    """The folder that holds the model, fetched from the hub unless it is here already."""
    if Path(name).is_dir():
        return Path(name)
    with suppress(ProseError):
        return hub.fetch(name, ["tokenizer.json", MODEL_FILES[0]])
    return hub.fetch(name, ["tokenizer.json", MODEL_FILES[1]])


def hub_embedder(name: str = DEFAULT_MODEL) -> Embed:
    """A sentence model in ONNX, named on the hub or by its folder, and loaded on first use."""
    lock = threading.Lock()
    loaded: list[tuple[Any, Any]] = []

    def embed(texts: Sequence[str]) -> list[list[float]]:
        with lock:
            if not loaded:
                loaded.append(_load(download(name)))
            return [vector for batch in _batches(texts) for vector in _mean_pooled(*loaded[0], batch)]

    return embed


def server_embedder(api_base: str, api_key: str | None, name: str) -> Embed:
    """The /embeddings route of an OpenAI-compatible server."""

    def embed(texts: Sequence[str]) -> list[list[float]]:
        import httpx

        vectors = []
        try:
            for batch in _batches(texts):
                body = {"model": name, "input": batch}
                reply = endpoint.post(
                    api_base, api_key, endpoint.EMBEDDINGS, json=body, timeout=SERVER_TIMEOUT
                )
                data = reply.raise_for_status().json()["data"]
                by_index = {item["index"]: item["embedding"] for item in data}
                vectors += [by_index[index] for index in range(len(batch))]
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
            raise ProseError(f"the server gave no embeddings from {name} ({type(error).__name__})") from error
        return vectors

    return embed


def _batches(texts: Sequence[str]) -> list[list[str]]:
    return [list(texts[start : start + BATCH]) for start in range(0, len(texts), BATCH)]


def _load(folder: Path) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    model = next(
        (folder / file for file in MODEL_FILES if (folder / file).is_file()), folder / MODEL_FILES[0]
    )
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        session = onnxruntime.InferenceSession(str(model), providers=["CPUExecutionProvider"])
    except Exception as error:  # neither library has a narrower base class
        raise ProseError(f"{folder} lacks a usable tokenizer.json and {MODEL_FILES[0]}") from error
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    return tokenizer, session


def _mean_pooled(tokenizer: Any, session: Any, texts: list[str]) -> list[list[float]]:
    import numpy as np

    encoded = tokenizer.encode_batch(texts)
    ids = np.array([text.ids for text in encoded], dtype=np.int64)
    mask = np.array([text.attention_mask for text in encoded], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    tokens = session.run(None, {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})[0]
    vectors: list[list[float]] = ((tokens * mask[..., None]).sum(1) / mask.sum(1, keepdims=True)).tolist()
    return vectors
