"""Fetch a Whisper model and convert it for CTranslate2, with numpy in place of torch."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from prose import hub
from prose.errors import ProseError

KEPT = ["tokenizer.json", "preprocessor_config.json"]
FILES = [*KEPT, "config.json", "generation_config.json", "model.safetensors"]

Tensors = dict[str, NDArray[Any]]


def converted(model: str, cache: Path) -> Path:
    """The converted model's folder. It appears whole or not at all, and one process makes it."""
    local = Path(model).expanduser()
    if (local / "model.bin").is_file():
        return local
    weights = local / "model.safetensors"
    identity = f"{local.resolve()} {weights.stat().st_mtime_ns}" if weights.is_file() else model
    folder = cache / "whisper" / hashlib.sha256(identity.encode()).hexdigest()[:16]
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.is_dir():
            source = local if local.is_dir() else hub.fetch(model, FILES)
            try:
                _convert(source, Path(scratch, "model"))
            except (FileNotFoundError, KeyError, ValueError, TypeError, SafetensorError):
                raise ProseError(f"{model} is not a Whisper model with {', '.join(FILES)}") from None
            Path(scratch, "model").rename(folder)
    return folder


def _convert(source: Path, target: Path) -> None:
    target.mkdir()
    for name in KEPT:
        shutil.copyfile(source / name, target / name)
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    tensors = load_file(source / "model.safetensors")
    _fill_encoder(spec.encoder, _under(tensors, "model.encoder"))
    _fill_decoder(spec.decoder, _under(tensors, "model.decoder"))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    first_time = tokenizer.get_vocab()["<|notimestamps|>"] + 1
    times = [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - first_time)]
    spec.register_vocabulary([*map(tokenizer.id_to_token, range(first_time)), *times])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def _under(tensors: Tensors, prefix: str) -> Tensors:
    return {
        name[len(prefix) + 1 :]: value for name, value in tensors.items() if name.startswith(prefix + ".")
    }


def _fill_encoder(spec: Any, tensors: Tensors) -> None:
    _linear(spec.conv1, tensors, "conv1")
    _linear(spec.conv2, tensors, "conv2")
    _fill_stack(spec, tensors)


def _fill_decoder(spec: Any, tensors: Tensors) -> None:
    spec.embeddings.weight = spec.projection.weight = tensors["embed_tokens.weight"]
    _fill_stack(spec, tensors)
    for index, layer in enumerate(spec.layer):
        _attention(layer.attention, _under(tensors, f"layers.{index}"), "encoder_attn", ["q", "kv", "o"])


def _fill_stack(spec: Any, tensors: Tensors) -> None:
    spec.position_encodings.encodings = tensors["embed_positions.weight"]
    _norm(spec.layer_norm, tensors, "layer_norm")
    for index, layer in enumerate(spec.layer):
        own = _under(tensors, f"layers.{index}")
        _attention(layer.self_attention, own, "self_attn", ["qkv", "o"])
        _linear(layer.ffn.linear_0, own, "fc1")
        _linear(layer.ffn.linear_1, own, "fc2")
        _norm(layer.ffn.layer_norm, own, "final_layer_norm")


def _attention(spec: Any, tensors: Tensors, name: str, fused: list[str]) -> None:
    """CTranslate2 wants some projections concatenated: "qkv" is query, key and value in one."""
    projections = {"q": "q_proj", "k": "k_proj", "v": "v_proj", "o": "out_proj"}
    for linear, letters in zip(spec.linear, fused, strict=True):
        _linear(linear, tensors, *(f"{name}.{projections[letter]}" for letter in letters))
    _norm(spec.layer_norm, tensors, f"{name}_layer_norm")


def _linear(spec: Any, tensors: Tensors, *names: str) -> None:
    """The key projection has no bias."""
    weights = [tensors[f"{name}.weight"] for name in names]
    no_bias = np.zeros(len(weights[0]), weights[0].dtype)
    spec.weight = np.concatenate(weights)
    spec.bias = np.concatenate([tensors.get(f"{name}.bias", no_bias) for name in names])


def _norm(spec: Any, tensors: Tensors, name: str) -> None:
    spec.gamma, spec.beta = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
