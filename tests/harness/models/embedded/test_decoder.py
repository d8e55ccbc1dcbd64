"""The engine against the transformer's arithmetic written out in floats, on small random checkpoints."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from harness.models.base import ModelUnusable
from harness.models.embedded.checkpoint import read_shape
from harness.models.embedded.decoder import Decoder
from harness.models.embedded.generate import Sampler, generate
from harness.models.embedded.graph import convert

WORDS, WIDTH, INNER, HEADS, KV_HEADS, HEAD, LAYERS = 50, 96, 160, 4, 2, 16, 2
CONFIG = {
    **{"vocab_size": WORDS, "hidden_size": WIDTH, "intermediate_size": INNER, "num_hidden_layers": LAYERS},
    **{"num_attention_heads": HEADS, "num_key_value_heads": KV_HEADS, "head_dim": HEAD},
    **{"max_position_embeddings": 256, "rms_norm_eps": 1e-5, "rope_theta": 500.0},
}
OWN = {
    "smollm3": {"no_rope_layers": [1, 0]},
    "granite": {
        **{"embedding_multiplier": 3.0, "attention_multiplier": 0.1},
        **{"residual_multiplier": 0.3, "logits_scaling": 2.0},
    },
}
TOKENS = np.random.default_rng(0).integers(WORDS, size=100).tolist()


def random_weights(family):
    shapes = {
        "model.embed_tokens.weight": (WORDS, WIDTH),
        "model.norm.weight": (WIDTH,),
        "lm_head.weight": (WORDS, WIDTH),
    }
    sizes = {"q": HEADS * HEAD, "k": KV_HEADS * HEAD, "v": KV_HEADS * HEAD}
    layer = {f"self_attn.{part}_proj.weight": (size, WIDTH) for part, size in sizes.items()}
    layer |= {"self_attn.o_proj.weight": (WIDTH, HEADS * HEAD), "mlp.down_proj.weight": (WIDTH, INNER)}
    layer |= {f"mlp.{part}_proj.weight": (INNER, WIDTH) for part in ("gate", "up")}
    layer |= {f"{part}_layernorm.weight": (WIDTH,) for part in ("input", "post_attention")}
    if family == "qwen2":
        layer |= {f"self_attn.{part}_proj.bias": (size,) for part, size in sizes.items()}
    if family == "qwen3":
        layer |= {f"self_attn.{part}_norm.weight": (HEAD,) for part in "qk"}
    shapes |= {f"model.layers.{n}.{name}": shape for n in range(LAYERS) for name, shape in layer.items()}
    random = np.random.default_rng(1)
    return {
        name: random.normal(size=shape).astype("f") / np.float32(np.prod(shape[1:])) ** 0.5
        for name, shape in shapes.items()
    }


def plain_logits(family, tokens):
    weights, own = random_weights(family), OWN.get(family, {})
    scale, share = own.get("attention_multiplier", HEAD**-0.5), own.get("residual_multiplier", 1)

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * weights[f"{name}.weight"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def heads(x, name, part):
        x = linear(x, f"{name}.{part}_proj").reshape(len(tokens), -1, HEAD).swapaxes(0, 1)
        x = norm(x, f"{name}.{part}_norm") if f"{name}.{part}_norm.weight" in weights else x
        if part != "v" and own.get("no_rope_layers", [1, 1])[int(name.split(".")[2])]:
            angles = np.outer(range(len(tokens)), 500.0 ** -(np.arange(0, HEAD, 2) / HEAD))
            turned = (x[..., : HEAD // 2] + 1j * x[..., HEAD // 2 :]) * np.exp(1j * angles)
            x = np.concatenate([turned.real, turned.imag], -1)
        return x.repeat(HEADS // len(x), 0)

    state = weights["model.embed_tokens.weight"][tokens] * own.get("embedding_multiplier", 1)
    for name in (f"model.layers.{n}" for n in range(LAYERS)):
        q, k, v = (heads(norm(state, f"{name}.input_layernorm"), f"{name}.self_attn", part) for part in "qkv")
        scores = np.tril(np.exp(q @ k.swapaxes(1, 2) * scale))
        mixed = (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(len(tokens), -1)
        state = state + share * linear(mixed, f"{name}.self_attn.o_proj")
        x = norm(state, f"{name}.post_attention_layernorm")
        gate, up = linear(x, f"{name}.mlp.gate_proj"), linear(x, f"{name}.mlp.up_proj")
        state = state + share * linear(gate / (1 + np.exp(-gate)) * up, f"{name}.mlp.down_proj")
    return linear(norm(state, "model.norm"), "lm_head") / own.get("logits_scaling", 1)


def decoder_for(folder, family="llama"):
    save_file(random_weights(family), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG | {"model_type": family} | OWN.get(family, {})))
    convert(folder, read_shape(folder), folder / "model.onnx", folder / "weights.bin")
    return Decoder(folder / "model.onnx", read_shape(folder), 256)


def close(found, expected):
    return np.linalg.norm(found - expected) < 0.08 * np.linalg.norm(expected)


@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3", "smollm3", "granite"])
def test_the_logits_match_plain_arithmetic_however_the_tokens_are_fed(tmp_path, family):
    decoder = decoder_for(tmp_path, family)
    parts = [TOKENS[:60], TOKENS[60:61], TOKENS[61:]]
    found = np.concatenate([decoder.feed(part, len(part)) for part in parts])
    assert close(found, plain_logits(family, TOKENS))


def test_a_prefix_is_read_once_even_when_another_prompt_comes_between(tmp_path):
    decoder = decoder_for(tmp_path)
    decoder.feed(TOKENS[:90])
    assert decoder.reuse(TOKENS[::-1]) == 0
    decoder.feed(TOKENS[::-1])
    assert decoder.reuse(TOKENS) == 90
    assert close(decoder.feed(TOKENS[90:], 10), plain_logits("llama", TOKENS)[90:])


def test_guessing_ahead_changes_nothing_that_is_written(tmp_path):
    class Unguessing(Sampler):
        def guess(self, tokens):
            return []

    decoder = decoder_for(tmp_path)
    guessed, plain = (
        list(generate(decoder, TOKENS, kind(0, 0, None), 40, lambda: None)) for kind in (Sampler, Unguessing)
    )
    assert guessed == plain
    assert len(plain) == 40


def test_another_architecture_is_refused_with_a_way_out(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelUnusable, match="gpt2; serve it with Ollama"):
        read_shape(tmp_path)
