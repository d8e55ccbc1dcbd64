"""Texts as vectors, from a sentence model or from a server."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from prose import endpoint, hub
from prose.errors import ProseError

Embed = Callable[[Sequence[str]], list[list[float]]]
"""One vector for each text. Raises ProseError if the model cannot be had."""

MODEL_FILES = ("onnx/model.onnx", "model.onnx")
BERT_FILES = ("config.json", "model.safetensors")
MAX_TOKENS = 256
BATCH = 32
SERVER_TIMEOUT = 120


def download(name: str) -> Path:
    """The folder that holds the model, fetched from the hub unless it is here already."""
    if Path(name).is_dir():
        return Path(name)
    layouts = [["tokenizer.json", *files] for files in (*zip(MODEL_FILES), BERT_FILES)]
    *others, last = sorted(layouts, key=lambda files: not hub.is_here(name, files))
    for files in others:
        with suppress(ProseError):
            return hub.fetch(name, files)
    return hub.fetch(name, last)


def hub_embedder(name: str) -> Embed:
    """A sentence model, named on the hub or by its folder, and loaded on first use."""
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
    from tokenizers import Tokenizer

    from prose.bert import Bert

    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        graph = next((folder / file for file in MODEL_FILES if (folder / file).is_file()), None)
        encode = _onnx(graph) if graph else Bert(*(folder / file for file in BERT_FILES))
    except Exception as error:  # none of these libraries has a narrower base class
        raise ProseError(
            f"{folder} lacks a usable tokenizer.json, with {MODEL_FILES[0]} or a BERT's {BERT_FILES[1]}"
        ) from error
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    return tokenizer, encode


def _onnx(graph: Path) -> Callable[[Any, Any], Any]:
    import onnxruntime

    session = onnxruntime.InferenceSession(str(graph), providers=["CPUExecutionProvider"])

    def encode(ids: Any, mask: Any) -> Any:
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        return session.run(None, {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})[0]

    return encode


def _mean_pooled(tokenizer: Any, encode: Any, texts: list[str]) -> list[list[float]]:
    import numpy as np

    encoded = tokenizer.encode_batch(texts)
    ids = np.array([text.ids for text in encoded], dtype=np.int64)
    mask = np.array([text.attention_mask for text in encoded], dtype=np.int64)
    tokens = encode(ids, mask)
    vectors: list[list[float]] = ((tokens * mask[..., None]).sum(1) / mask.sum(1, keepdims=True)).tolist()
    return vectors
