"""A model's files, from a folder or the hub, and the shape that its config.json gives."""

import json
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from harness.models.base import ModelUnusable
from prose import hub
from prose.errors import ProseError

FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "smollm3", "granite")
NEEDED = ["config.json", "tokenizer.json", "tokenizer_config.json"]
OPTIONAL = ["model.safetensors.index.json", "chat_template.jinja", "generation_config.json"]
ELSEWHERE = "serve it with Ollama or vLLM, and name that with --model"


class Shape(BaseModel):
    model_type: str
    vocab_size: int
    hidden_size: int
    intermediate_size: int
    layers: int = Field(alias="num_hidden_layers")
    heads: int = Field(alias="num_attention_heads")
    num_key_value_heads: int | None = None
    head_dim: int | None = None
    positions: int = Field(alias="max_position_embeddings")
    sliding_window: int | None = None
    rms_norm_eps: float
    rope_theta: float = 10_000
    rope: dict[str, Any] | None = Field(
        None, validation_alias=AliasChoices("rope_parameters", "rope_scaling")
    )
    eos_token_id: int | list[int] | None = None
    no_rope_layers: list[int] = []
    """SmolLM3's: a layer that is marked 0 has no rotary positions."""
    embedding_multiplier: float = 1
    attention_multiplier: float = 0
    """With 0, the usual scale."""
    residual_multiplier: float = 1
    logits_scaling: float = 1

    @property
    def kv_heads(self) -> int:
        return self.num_key_value_heads or self.heads

    @property
    def head_size(self) -> int:
        return self.head_dim or self.hidden_size // self.heads

    @property
    def parameters(self) -> int:
        layer = 2 * (self.heads + self.kv_heads) * self.head_size + 3 * self.intermediate_size
        return self.hidden_size * (self.layers * layer + self.vocab_size)

    @property
    def context(self) -> int:
        """Within a sliding window's length, attention is the plain kind that the graph has."""
        return min(self.positions, self.sliding_window or self.positions)

    @property
    def rope_type(self) -> str:
        rope = self.rope or {}
        return str(rope.get("rope_type") or rope.get("type") or "default")


def read_shape(folder: Path) -> Shape:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") not in FAMILIES:
            kind, known = config.get("model_type"), ", ".join(FAMILIES)
            raise ModelUnusable(f"The embedded engine runs {known}, and this model is {kind}; {ELSEWHERE}.")
        shape = Shape.model_validate(config)
    except (ValueError, ValidationError):
        raise ModelUnusable(f"{folder / 'config.json'} is damaged; fetch the model again.") from None
    if "quantization_config" in config or shape.rope_type not in ("default", "llama3"):
        raise ModelUnusable(
            f"The embedded engine cannot run this model's quantisation or positions; {ELSEWHERE}."
        )
    return shape


def weight_files(folder: Path) -> list[Path]:
    index = folder / "model.safetensors.index.json"
    names = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    return [folder / name for name in sorted(set(names))]


def describe(name: str) -> Shape:
    """From the small files alone, so that a model which the engine cannot run costs no gigabytes."""
    return read_shape(_folder(name, NEEDED, OPTIONAL))


def locate(name: str) -> Path:
    """The model's folder. A hub model is downloaded once, with progress, and needs no network afterwards."""
    read_shape(folder := _folder(name, NEEDED, OPTIONAL))
    return _folder(name, [path.name for path in weight_files(folder)], []).resolve()


def _folder(name: str, needed: list[str], optional: list[str]) -> Path:
    folder = Path(name).expanduser()
    try:
        folder = folder if folder.is_dir() else hub.fetch(name, needed, optional)
    except ProseError as error:
        raise ModelUnusable(f"{str(error)[0].upper()}{str(error)[1:]} with --model local/FOLDER.") from None
    if missing := [file for file in needed if not (folder / file).exists()]:
        raise ModelUnusable(f"The model {name} has no {missing[0]}; give a checkpoint in safetensors format.")
    return folder
