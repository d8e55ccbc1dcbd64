import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from safetensors.numpy import save_file
from sentence_model import sentence_model

from prose import index
from prose.embedding import hub_embedder, server_embedder
from prose.errors import ProseError


@pytest.fixture
def tiny_model(tmp_path):
    """A real ONNX model, to which "physician" and "doctor" mean the same."""
    return sentence_model(tmp_path, {"?": [1, 0], "physician": [0, 9], "doctor": [0, 9]})


def test_a_bert_without_an_onnx_copy_attends_to_its_words_and_not_to_padding(tiny_model, tmp_path):
    (tmp_path / "model.onnx").unlink()
    shape = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-12}
    (tmp_path / "config.json").write_text(json.dumps(shape))
    layers = [f"attention.self.{part}" for part in ("query", "key", "value")]
    layers += ["attention.output.dense", "intermediate.dense", "output.dense"]
    norms = ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"]
    sizes = {f"embeddings.{kind}_embeddings.weight": (8, 4) for kind in ("word", "position", "token_type")}
    sizes |= {f"encoder.layer.0.{name}.weight": (4, 4) for name in layers}
    sizes |= {f"encoder.layer.0.{name}.bias": 4 for name in layers}
    sizes |= {f"{name}.LayerNorm.{part}": 4 for name in norms for part in ("weight", "bias")}
    chance = np.random.default_rng(0)
    save_file(
        {name: chance.normal(size=size).astype("f") for name, size in sizes.items()},
        tmp_path / "model.safetensors",
    )
    embed = hub_embedder(tiny_model)
    [alone], (padded, turned, _) = (
        embed(["doctor physician"]),
        embed(["doctor physician", "physician doctor", "a b c d"]),
    )
    assert np.allclose(alone, padded, atol=1e-5)
    assert not np.allclose(alone, turned, atol=1e-2)


def test_padding_does_not_change_a_vector(tiny_model):
    assert hub_embedder(tiny_model)(["doctor", "a b c d"]) == [[0, 9], [1, 0]]


def test_a_passage_is_found_by_meaning(helper, document, script, tiny_model):
    report = document(*[f"Line {n} is dull." for n in range(50)], "Our doctor is Ann Lee.")
    result = helper(report, script("Ann Lee"), hub_embedder(tiny_model), context_window=4096).call(
        "Which physician?"
    )
    assert "paragraph 51" in result.text


def test_without_its_model_retrieval_goes_on_and_says_so(helper, document, script, tmp_path):
    text = (
        helper(document("Our doctor is Ann Lee."), script("Ann Lee"), hub_embedder(str(tmp_path)))
        .call("doctor?")
        .text
    )
    assert text.startswith("Ann Lee")
    assert "Searched by keywords alone" in text


def test_embedding_work_is_bounded_and_not_repeated(helper, document, script):
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return [[1.0, len(text)] for text in texts]

    long = helper(document(*[f"Cask {n}." for n in range(3 * index.MAX_EMBEDDED)]), script(""), embed)
    long.call("Which cask?")
    long.call("Which cask?")
    assert len(embedded) == index.KEYWORD_HITS + 1


class Embeddings(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        allowed = (self.path, self.headers["Authorization"]) == ("/v1/embeddings", "Bearer key")
        self.send_response(200 if allowed else 401)
        self.end_headers()
        data = [{"index": at, "embedding": [len(text)]} for at, text in enumerate(texts)]
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())


def test_a_servers_embeddings():
    with HTTPServer(("127.0.0.1", 0), Embeddings) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}/v1/"
        try:
            assert server_embedder(base, "key", "m")(["a", "bcd"]) == [[1], [3]]
            with pytest.raises(ProseError, match="no embeddings from m"):
                server_embedder(base, "wrong", "m")(["a"])
        finally:
            server.shutdown()
