"""Turn a checkpoint into an ONNX graph whose matrix products run in 8-bit integers.

A few of a transformer's activations are hundreds of times larger than the rest, and would use up an
integer's range. So the input and the weights of each product are first turned by the same orthogonal
rotation, which leaves the product as it was and spreads the large values over all channels.
"""

from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx  # also teaches numpy the checkpoints' bfloat16
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from tqdm import trange

from harness.models.embedded.checkpoint import Shape, weight_files

Floats = NDArray[np.float32]

WEIGHT_RANGE = 63
"""Seven bits: with eight, AVX2's multiply-add saturates."""
ACTIVATION_RANGE = 127
PAGE = 65_536
"""The weights are memory-mapped, and so must start on a page."""


def convert(checkpoint: Path, shape: Shape, graph: Path, weights: Path) -> None:
    with ExitStack() as stack:
        files = [stack.enter_context(safe_open(path, "numpy")) for path in weight_files(checkpoint)]
        tensors = {name: file for file in files for name in file.keys()}  # noqa: SIM118  (not a dict)
        builder = _Builder(shape, tensors, stack.enter_context(weights.open("wb")))
        onnx.save(builder.model(), graph)


@cache
def _rotation(size: int) -> tuple[Floats, Floats]:
    """Two small symmetric orthogonal matrices (DCT-IV), whose Kronecker product has this size."""
    rows = max(factor for factor in range(1, int(size**0.5) + 1) if size % factor == 0)

    def cosines(n: int) -> Floats:
        steps = np.arange(n) + 0.5
        return np.asarray(np.sqrt(2 / n) * np.cos(np.pi / n * np.outer(steps, steps)), np.float32)

    return cosines(rows), cosines(size // rows)


class _Builder:
    def __init__(self, shape: Shape, tensors: dict[str, Any], weights: BinaryIO) -> None:
        self.shape = shape
        self.tensors = tensors
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        """Tokens and the cache of keys and values in; the logits of the tokens from `first_logit` on out."""
        embedding = self.tensor("model.embed_tokens.weight")
        state = self.op("Gather", self.stored(embedding.astype(np.float16)), "tokens")
        state = self.scaled(self.op("Cast", state, to=TensorProto.FLOAT), self.shape.embedding_multiplier)
        for layer in trange(
            self.shape.layers, desc="Converting the model, once", unit="layer", mininterval=2
        ):
            for block in (self.attention, self.feed_forward):
                state = self.op(
                    "Add", state, self.scaled(block(state, layer), self.shape.residual_multiplier)
                )
        state = self.op("Slice", state, "first_logit", self.ints(2**31), self.ints(1))
        head = self.tensor("lm_head.weight") if "lm_head.weight" in self.tensors else embedding
        logits = self.product(self.quantised(self.norm(state, "model.norm"), head.shape[1]), head)
        logits = self.scaled(logits, 1 / self.shape.logits_scaling)
        self.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

        caches = [f"{part}{layer}" for layer in range(self.shape.layers) for part in ("key", "value")]
        value = helper.make_tensor_value_info
        inputs = [
            value("tokens", TensorProto.INT64, [1, "tokens"]),
            value("first_logit", TensorProto.INT64, [1]),
            *(value(name, TensorProto.INT32, [1]) for name in ("last_position", "length")),
            *(value(name, TensorProto.FLOAT, None) for name in ["cos", "sin", *caches]),
        ]
        outputs = [value(name, TensorProto.FLOAT, None) for name in ["logits", *(f"new_{c}" for c in caches)]]
        graph = helper.make_graph(self.nodes, "decoder", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def attention(self, state: str, layer: int) -> str:
        shape, name = self.shape, f"model.layers.{layer}.self_attn"
        given = self.quantised(self.norm(state, f"model.layers.{layer}.input_layernorm"), shape.hidden_size)
        query, key, value = (
            self.per_head_norm(self.linear(given, f"{name}.{x}_proj"), f"{name}.{x}_norm") for x in "qkv"
        )
        mixed = f"attention{layer}"
        self.nodes.append(
            helper.make_node(
                "GroupQueryAttention",
                [query, key, value, f"key{layer}", f"value{layer}", "last_position", "length", "cos", "sin"],
                [mixed, f"new_key{layer}", f"new_value{layer}"],
                domain="com.microsoft",
                num_heads=shape.heads,
                kv_num_heads=shape.kv_heads,
                do_rotary=shape.no_rope_layers[layer] if shape.no_rope_layers else 1,
                scale=float(shape.attention_multiplier),
            )
        )
        return self.linear(self.quantised(mixed, shape.heads * shape.head_size), f"{name}.o_proj")

    def feed_forward(self, state: str, layer: int) -> str:
        name = f"model.layers.{layer}"
        given = self.quantised(self.norm(state, f"{name}.post_attention_layernorm"), self.shape.hidden_size)
        gate, up = (self.linear(given, f"{name}.mlp.{part}_proj") for part in ("gate", "up"))
        inner = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
        return self.linear(self.quantised(inner, self.shape.intermediate_size), f"{name}.mlp.down_proj")

    def scaled(self, given: str, factor: float) -> str:
        return given if factor == 1 else self.op("Mul", given, self.constant(np.float32(factor)))

    def norm(self, given: str, name: str) -> str:
        scale = self.constant(self.tensor(f"{name}.weight"))
        return self.op("SimplifiedLayerNormalization", given, scale, axis=-1, epsilon=self.shape.rms_norm_eps)

    def per_head_norm(self, given: str, name: str) -> str:
        if f"{name}.weight" not in self.tensors:
            return given
        heads = self.op("Reshape", given, self.ints(0, 0, -1, self.shape.head_size))
        return self.op("Reshape", self.norm(heads, name), self.ints(0, 0, -1))

    def quantised(self, given: str, size: int) -> tuple[str, str]:
        """The rotated input as bytes, and the scale of each token."""
        left, right = _rotation(size)
        folded = self.op("Reshape", given, self.ints(-1, len(left), len(right)))
        turned = self.op("MatMul", self.constant(left), self.op("MatMul", folded, self.constant(right)))
        turned = self.op("Reshape", turned, self.ints(1, -1, size))
        scale = self.op("ReduceMax", self.op("Abs", turned), axes=[-1])
        scale = self.op("Max", scale, self.constant(np.float32(1e-20)))
        return self.op("QuantizeLinear", self.op("Div", turned, scale), *self.byte_coding()), scale

    def linear(self, given: tuple[str, str], name: str) -> str:
        result = self.product(given, self.tensor(f"{name}.weight"))
        if f"{name}.bias" in self.tensors:
            return self.op("Add", result, self.constant(self.tensor(f"{name}.bias")))
        return result

    def product(self, given: tuple[str, str], matrix: Floats) -> str:
        left, right = _rotation(matrix.shape[1])
        turned = (left @ (matrix.reshape(-1, len(right)) @ right).reshape(-1, len(left), len(right))).reshape(
            matrix.shape
        )
        scales = np.maximum(np.abs(turned).max(axis=1), 1e-20) / WEIGHT_RANGE
        integers = self.stored(np.rint(turned / scales[:, None]).astype(np.int8).T)
        step, zero = self.byte_coding()
        result = self.op(
            "MatMulIntegerToFloat",
            given[0],
            integers,
            step,
            self.constant(scales),
            zero,
            domain="com.microsoft",
        )
        return self.op("Mul", result, given[1])

    def byte_coding(self) -> tuple[str, str]:
        return self.constant(np.float32(1 / ACTIVATION_RANGE)), self.constant(np.uint8(128))

    def tensor(self, name: str) -> Floats:
        return np.asarray(self.tensors[name].get_tensor(name), np.float32)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def ints(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def stored(self, array: NDArray[Any]) -> str:
        """A large constant, written to the weights file at once so that converting needs little memory."""
        self.weights.write(bytes(-self.weights.tell() % PAGE))
        place = {
            "location": Path(self.weights.name).name,
            "offset": self.weights.tell(),
            "length": array.nbytes,
        }
        self.weights.write(np.ascontiguousarray(array).data)
        tensor = TensorProto(
            name=f"c{len(self.constants)}",
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.constants.append(tensor)
        return tensor.name
