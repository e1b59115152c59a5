"""A BERT-shaped network written straight to ONNX Runtime's fused operators.

A traced graph would depend on ONNX Runtime recognising attention in whatever transformers emits.
Written out, it is always fused, and the last layer can skip all but each word's first subword.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from travis.encoder.export.quantising import Seen, quantise, rounded
from travis.encoder.network import Network
from travis.encoder.unpadding import is_bert_shaped

# The matrices of a layer, each of which may be kept in int8.
MATRICES = ("attention", "projection", "expansion", "contraction")


def can_fuse(network: Network) -> bool:
    config = network.model.config
    return is_bert_shaped(config) and config.hidden_act == "gelu"


class _Graph:
    def __init__(self, network: Network, int8: Collection[str], seen: Seen) -> None:
        self._seen = seen
        self._config = network.model.config
        self._int8 = int8
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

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
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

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
        return self._normalise(summed, embeddings.LayerNorm)

    def attend(self, states: str, attention: Any, lengths: str) -> str:
        parts = (attention.query, attention.key, attention.value)
        weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
        heads = self._config.num_attention_heads
        if "attention" not in self._int8:
            return self.op("ms.Attention", states, weight.T, bias, lengths, num_heads=heads)
        multipliers, values, scales, bias = quantise(weight, bias, self._seen[attention.query])
        states = self.op("Mul", states, multipliers)
        small, scale, zero = self.op("DynamicQuantizeLinear", states, outputs=3)
        return self.op(
            "ms.QAttention", small, values, bias, scale, scales, lengths, zero, num_heads=heads
        )

    def linear(self, states: str, dense: Any, name: str) -> str:
        if name not in self._int8:
            return self.op("Add", self.op("MatMul", states, dense.weight.T), dense.bias)
        multipliers, values, scales, bias = quantise(dense.weight, dense.bias, self._seen[dense])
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
        flat = self.op("Reshape", states, np.array([1, -1, self._config.hidden_size]))
        return self.op("Gather", flat, "firsts", axis=1)


def write_fused(network: Network, path: Path, int8: Collection[str], seen: Seen) -> None:
    """`int8` names the `MATRICES` to quantise. The heads always stay in fp32."""
    graph, base = _Graph(network, int8, seen), network.model.base_model
    counts = graph.op("ReduceSum", "attention_mask", np.array([1]), keepdims=0)
    lengths = graph.op("Cast", counts, to=TensorProto.INT32)
    states = graph.embed(base.embeddings)
    for layer in base.encoder.layer:
        context = graph.attend(states, layer.attention.self, lengths)
        if layer is base.encoder.layer[-1]:
            context, states = graph.first_subwords(context), graph.first_subwords(states)
        states = graph.add_and_normalise(context, states, layer.attention.output, "projection")
        wide = graph.expand(states, layer.intermediate.dense)
        states = graph.add_and_normalise(wide, states, layer.output, "contraction")
    heads = [head for head in (network.plain_head, network.layer_head) if head is not None]
    weight, bias = torch.cat([h.weight for h in heads]), torch.cat([h.bias for h in heads])
    logits = graph.op("Gemm", graph.op("Squeeze", states, np.array([0])), weight, bias, transB=1)

    shapes = {
        "input_ids": ["rows", "width"],
        "attention_mask": ["rows", "width"],
        "firsts": ["words"],
    }
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, s) for n, s in shapes.items()]
    output = helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["words", len(bias)])
    whole = helper.make_graph(graph.nodes, "travis", inputs, [output], graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(
        helper.make_model(whole, opset_imports=opsets, ir_version=9), str(path), format="protobuf"
    )
