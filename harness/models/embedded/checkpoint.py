"""A model's files, from a folder or the hub, and the shape that its config.json gives."""

import json
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from harness.models.base import ModelUnusable

FAMILIES = ("llama", "mistral", "qwen2", "qwen3")
FILES = ["*.json", "*.jinja", "model*.safetensors"]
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

    @property
    def kv_heads(self) -> int:
        return self.num_key_value_heads or self.heads

    @property
    def head_size(self) -> int:
        return self.head_dim or self.hidden_size // self.heads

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


def _missing(folder: Path) -> list[str]:
    needed = [folder / "config.json", folder / "tokenizer.json", folder / "tokenizer_config.json"]
    return [path.name for path in needed + weight_files(folder) if not path.exists()]


def locate(name: str) -> Path:
    """The model's folder. A hub model is downloaded once, with progress, and needs no network afterwards."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _from_hub(name)
    if missing := _missing(folder):
        raise ModelUnusable(f"The model {name} has no {missing[0]}; give a checkpoint in safetensors format.")
    return folder.resolve()


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and not _missing(Path(config).parent):
            return Path(config).parent
        return Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # the hub's client raises its own errors, httpx's, OSError and ValueError
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].partition(". ")[0].rstrip(".")
        raise ModelUnusable(
            f"Cannot download the model {name} ({cause}); check its name and the network, "
            "or give a folder with --model local/FOLDER."
        ) from None
