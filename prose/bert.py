"""A BERT encoder in numpy, for the sentence models that are published without an ONNX copy."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Floats = NDArray[np.float32]

WORDS = "embeddings.word_embeddings.weight"


class Bert:
    def __init__(self, config: Path, weights: Path) -> None:
        self._shape = json.loads(config.read_bytes())
        if self._shape.get("model_type") != "bert":
            raise ValueError("it is no BERT")
        opener: Any = safe_open  # its stubs have no types
        self._file = opener(weights, "numpy")
        self._words = self._file.get_slice(WORDS)  # most of the file, of which a text needs a few rows
        names = set(self._file.keys()) - {WORDS}
        self._weights: dict[str, Floats] = {name: self._file.get_tensor(name) for name in names}

    def __call__(self, ids: NDArray[np.int64], mask: NDArray[np.int64]) -> Floats:
        """A vector for each token."""
        used, places = np.unique(ids, return_inverse=True)
        words = np.concatenate([self._words[id_ : id_ + 1] for id_ in used.tolist()])[places]
        position = self._weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        kind = self._weights["embeddings.token_type_embeddings.weight"][0]
        state = self._norm(words + position + kind, "embeddings")
        padding = np.where(mask, 0, -1e9).astype(np.float32)[:, None, None, :]
        for layer in (f"encoder.layer.{number}" for number in range(self._shape["num_hidden_layers"])):
            state = self._merge(state, self._attend(state, padding, layer), f"{layer}.attention.output")
            wide = self._dense(state, f"{layer}.intermediate.dense")
            wide *= (1 + np.tanh(math.sqrt(2 / math.pi) * wide * (1 + 0.044715 * wide * wide))) / 2  # GELU
            state = self._merge(state, wide, f"{layer}.output")
        return state

    def _attend(self, state: Floats, padding: Floats, layer: str) -> Floats:
        heads = (*state.shape[:2], self._shape["num_attention_heads"], -1)
        query, key, value = (
            self._dense(state, f"{layer}.attention.self.{part}").reshape(heads).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / math.sqrt(query.shape[-1]) + padding
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed: Floats = shares / shares.sum(-1, keepdims=True) @ value
        return mixed.swapaxes(1, 2).reshape(state.shape)

    def _merge(self, state: Floats, change: Floats, name: str) -> Floats:
        return self._norm(state + self._dense(change, f"{name}.dense"), name)

    def _dense(self, state: Floats, name: str) -> Floats:
        flat = state.reshape(-1, state.shape[-1]) @ self._weights[f"{name}.weight"].T
        return (flat + self._weights[f"{name}.bias"]).reshape(*state.shape[:2], -1)

    def _norm(self, state: Floats, name: str) -> Floats:
        spread = np.sqrt(state.var(-1, keepdims=True) + self._shape["layer_norm_eps"])
        plain: Floats = (state - state.mean(-1, keepdims=True)) / spread
        return plain * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
