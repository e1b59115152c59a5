"""Any other architecture, through torch's exporter and ONNX Runtime's quantiser."""

import logging
import warnings
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import nn

from travis.encoder.batches import Batch, make_batch
from travis.encoder.network import Network


class _Padded(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy(network)
        self.network.unpads = False  # its shapes depend on the mask, which a trace cannot follow

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, firsts: torch.Tensor) -> Any:
        return self.network(ids, mask, firsts)


def write_traced(network: Network, path: Path, int8: bool) -> None:
    from onnxruntime.quantization import quantize_dynamic

    example = make_batch([[5, 6, 7, 8, 9], [5, 6, 7]], [[1, 2, 3], [1]], 0)
    free = torch.export.Dim.DYNAMIC
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(), TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
            warnings.simplefilter("ignore")
            program = torch.onnx.export(
                _Padded(network).eval(),
                tuple(map(torch.from_numpy, example)),
                input_names=Batch._fields,
                dynamic_shapes=({0: free, 1: free}, {0: free, 1: free}, {0: free}),
                dynamo=True,
                verbose=False,
            )
            assert program is not None
            # Recorded shapes trip the quantiser, and node metadata holds this machine's paths.
            graph = program.model.graph
            for node in graph.all_nodes():
                node.metadata_props.clear()
                for value in node.outputs:
                    value.shape = value.shape if value in graph.outputs else None
            for value in graph.initializers.values():
                value.shape = value.type = None
            plain = Path(scratch) / "fp32.onnx" if int8 else path
            program.save(plain, external_data=(large := network.is_large))
            if int8:
                options = {"per_channel": True, "reduce_range": True}
                quantize_dynamic(plain, path, ["MatMul"], use_external_data_format=large, **options)
    finally:
        logging.disable(logging.NOTSET)
