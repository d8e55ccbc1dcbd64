"""A real ONNX sentence model that knows only the given words."""

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers


def sentence_model(folder, vectors):
    """Any other word has the vector of "?", or else zeros."""
    vectors = {"?": np.zeros_like(next(iter(vectors.values()))), **vectors}
    folder.mkdir(exist_ok=True)
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(vectors)}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    table = np.array(list(vectors.values()), dtype=np.float32)
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Gather", ["vectors", "input_ids"], ["tokens"])],
        "tiny",
        [onnx.helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "length"])],
        [
            onnx.helper.make_tensor_value_info(
                "tokens", TensorProto.FLOAT, ["batch", "length", table.shape[1]]
            )
        ],
        [numpy_helper.from_array(table, "vectors")],
    )
    model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.save(model, folder / "model.onnx")
    return str(folder)
