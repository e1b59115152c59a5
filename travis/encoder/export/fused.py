"""A BERT-shaped network written straight to ONNX Runtime's fused operators.

A traced graph would depend on ONNX Runtime recognising attention in whatever transformers emits.
Written out, it is always fused, only attention sees padding, and the last layer can skip all but
each word's first subword.
"""

from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from travis.encoder.export.quantising import Seen, quantise, rounded
from travis.encoder.network import Network
from travis.encoder.onnx_backend import data_file
from travis.encoder.unpadding import is_bert_shaped

# The matrices of a layer, each of which may be kept in int8.
MATRICES = ("attention", "projection", "expansion", "contraction")
# Protobuf holds 2 GB at most. Past this size, the weights go into a file beside the graph.
LARGEST_GRAPH = 1_900_000_000


def is_large(network: Network) -> bool:
    return 4 * sum(weight.numel() for weight in network.parameters()) > LARGEST_GRAPH


def can_fuse(network: Network) -> bool:
    config = network.model.config
    return is_bert_shaped(config) and config.hidden_act == "gelu"


class _Graph:
    def __init__(
        self, network: Network, int8: Collection[str], seen: Seen, data: IO[bytes] | None
    ) -> None:
        self._seen, self._data = seen, data
        self._config = network.model.config
        self._int8 = int8
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._mask = self.op("Cast", "attention_mask", to=TensorProto.INT32)
        flat = self.op("Reshape", "attention_mask", np.array([-1]))
        # Each subword's place in the padded batch, and each place's subword.
        self._places = self.op("Squeeze", self.op("NonZero", flat), np.array([0]))
        self._subwords = self.op("Sub", self.op("CumSum", flat, np.array(0)), np.array(1))
        self._padded = self.op("Reshape", self._subwords, self.op("Shape", "attention_mask"))

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        """Add a node. An input is a name or an array; `ms.` marks ONNX Runtime's own operators."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        results = [f"{kind}_{len(self.nodes)}_{index}" for index in range(outputs)]
        domain = "com.microsoft" if kind.startswith("ms.") else ""
        node = helper.make_node(
            kind.removeprefix("ms."), names, results, domain=domain, **attributes
        )
        self.nodes.append(node)
        return results[0] if outputs == 1 else results

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        name = f"constant_{len(self.constants)}"
        if self._data is None or array.nbytes < 1024:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": Path(self._data.name).name, "offset": self._data.tell()}
        place["length"] = self._data.write(np.ascontiguousarray(array).data)
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        self.constants.append(tensor)
        return name

    def embed(self, embeddings: Any) -> str:
        table = embeddings.word_embeddings.weight
        if self._int8:
            values, scales = rounded(table, 127)
            rows = self.op("Cast", self.op("Gather", values, "input_ids"), to=TensorProto.FLOAT)
            words = self.op("Mul", rows, self.op("Gather", scales, "input_ids"))
        else:
            words = self.op("Gather", table, "input_ids")
        padding = embeddings.position_embeddings.padding_idx
        places = embeddings.position_embeddings.weight[0 if padding is None else padding + 1 :]
        places = places + embeddings.token_type_embeddings.weight[0]
        width = self.op("Shape", "input_ids", start=1)
        summed = self.op("Add", words, self.op("Slice", places, np.array([0]), width))
        return self._normalise(self._pack(summed), embeddings.LayerNorm)

    def attend(self, states: str, attention: Any) -> str:
        parts = (attention.query, attention.key, attention.value)
        weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
        # One large product is far faster than the small one for each head that QAttention makes.
        joined = self._product(states, weight, bias, attention.query, "attention")
        padded = (
            self.op("Gather", part, self._padded)
            for part in self.op("Split", joined, axis=1, outputs=3)
        )
        heads = self._config.num_attention_heads
        return self._pack(
            self.op("ms.MultiHeadAttention", *padded, "", self._mask, num_heads=heads)
        )

    def _pack(self, padded: str) -> str:
        flat = self.op("Reshape", padded, np.array([-1, self._config.hidden_size]))
        return self.op("Gather", flat, self._places)

    def linear(self, states: str, dense: Any, name: str) -> str:
        return self._product(states, dense.weight, dense.bias, dense, name)

    def _product(self, states: str, weight: Any, bias: Any, watched: Any, name: str) -> str:
        if name not in self._int8:
            return self.op("Add", self.op("MatMul", states, weight.T), bias)
        multipliers, values, scales, bias = quantise(weight, bias, self._seen[watched])
        states = self.op("Mul", states, multipliers)
        return self.op("ms.DynamicQuantizeMatMul", states, values, scales, "", bias)

    def expand(self, states: str, dense: Any) -> str:
        # The tanh form is faster, and its error is far below that of int8.
        gelu = "ms.FastGelu" if self._int8 else "ms.Gelu"
        return self.op(gelu, self.linear(states, dense, "expansion"))

    def add_and_normalise(self, states: str, skipped: str, block: Any, name: str) -> str:
        summed = self.op("Add", self.linear(states, block.dense, name), skipped)
        return self._normalise(summed, block.LayerNorm)

    def _normalise(self, states: str, norm: Any) -> str:
        return self.op("LayerNormalization", states, norm.weight, norm.bias, epsilon=norm.eps)

    def first_subwords(self, states: str) -> str:
        return self.op("Gather", states, self.op("Gather", self._subwords, "firsts"))


def write_fused(network: Network, path: Path, int8: Collection[str], seen: Seen) -> None:
    """`int8` names the `MATRICES` to quantise. The heads always stay in fp32."""
    with ExitStack() as stack:
        external = is_large(network) and not int8
        data = stack.enter_context(data_file(path).open("wb")) if external else None
        _write(_Graph(network, int8, seen, data), network, path)


def _write(graph: _Graph, network: Network, path: Path) -> None:
    base = network.model.base_model
    states = graph.embed(base.embeddings)
    for layer in base.encoder.layer:
        context = graph.attend(states, layer.attention.self)
        if layer is base.encoder.layer[-1]:
            context, states = graph.first_subwords(context), graph.first_subwords(states)
        states = graph.add_and_normalise(context, states, layer.attention.output, "projection")
        wide = graph.expand(states, layer.intermediate.dense)
        states = graph.add_and_normalise(wide, states, layer.output, "contraction")
    heads = [head for head in (network.plain_head, network.layer_head) if head is not None]
    weight, bias = torch.cat([h.weight for h in heads]), torch.cat([h.bias for h in heads])
    logits = graph.op("Gemm", states, weight, bias, transB=1)

    shapes = {
        "input_ids": ["rows", "width"],
        "attention_mask": ["rows", "width"],
        "firsts": ["words"],
    }
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, s) for n, s in shapes.items()]
    outputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["words", width])
        for name, width in ((logits, len(bias)), (states, base.config.hidden_size))
    ]
    whole = helper.make_graph(graph.nodes, "travis", inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(
        helper.make_model(whole, opset_imports=opsets, ir_version=9), str(path), format="protobuf"
    )
