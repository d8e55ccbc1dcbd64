import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from prose import index
from prose.embedding import hub_embedder, server_embedder
from prose.errors import ProseError


@pytest.fixture
def tiny_model(tmp_path):
    """A real ONNX model, to which "physician" and "doctor" mean the same."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "physician": 1, "doctor": 2}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Gather", ["vectors", "input_ids"], ["tokens"])],
        "tiny",
        [onnx.helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "length"])],
        [onnx.helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["batch", "length", 2])],
        [numpy_helper.from_array(np.array([[1, 0], [0, 9], [0, 9]], dtype=np.float32), "vectors")],
    )
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "model.onnx")
    return str(tmp_path)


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
