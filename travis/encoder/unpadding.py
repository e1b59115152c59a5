"""A BERT-shaped encoder run on its subwords laid end to end, so that padding costs nothing.

The modules and weights are those of transformers. Only attention sees padded rows.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional

from travis.encoder.export.arrays import BERT_SHAPED


def is_bert_shaped(config: Any) -> bool:
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    causal = getattr(config, "is_decoder", False)
    return config.model_type in BERT_SHAPED and absolute and not causal


def _rounded_up(rows: torch.Tensor) -> torch.Tensor:
    """In bf16 a CPU compiles a kernel for each shape of matrix, so there had better be few."""
    if rows.device.type != "cpu" or not torch.is_autocast_enabled("cpu"):
        return rows
    return torch.cat([rows, rows.new_zeros(-len(rows) % 16, *rows.shape[1:])])


class Unpadding:
    """Where a padded batch's subwords are. Packed states have the shape (subwords, width)."""

    def __init__(self, attention_mask: torch.Tensor) -> None:
        self._mask = attention_mask.bool()
        self._places = self._mask.flatten().nonzero().flatten()

    def embed(self, base: Any, input_ids: torch.Tensor) -> torch.Tensor:
        return self._pack(base.embeddings(input_ids))

    def run(
        self, layers: Sequence[Any], states: torch.Tensor, firsts: torch.Tensor | None = None
    ) -> torch.Tensor:
        """The states after `layers`. With `firsts`, only those subwords' are worked out last."""
        wanted = None if firsts is None else torch.searchsorted(self._places, firsts)
        count, states = len(states if wanted is None else wanted), _rounded_up(states)
        for layer in layers:
            context = self._attend(layer.attention.self, states)
            if wanted is not None and layer is layers[-1]:
                rows = _rounded_up(wanted)
                context, states, wanted = context[rows], states[rows], None
            states = layer.attention.output(context, states)
            states = layer.output(layer.intermediate(states), states)
        return states[:count] if wanted is None else states[wanted]

    def _pack(self, padded: torch.Tensor) -> torch.Tensor:
        return padded.flatten(0, 1).index_select(0, self._places)

    def _attend(self, attention: Any, states: torch.Tensor) -> torch.Tensor:
        def by_head(packed: torch.Tensor) -> torch.Tensor:
            packed = packed[: len(self._places)]
            padded = packed.new_zeros(self._mask.numel(), packed.shape[1])
            if packed.device.type == "mps":
                # There, index_copy_ is missing, wrong or very slow, by the release of torch.
                padded[self._places] = packed
            else:
                padded.index_copy_(0, self._places, packed)
            return padded.view(*self._mask.shape, attention.num_attention_heads, -1).transpose(1, 2)

        parts = [part(states) for part in (attention.query, attention.key, attention.value)]
        # On a CPU, torch's attention takes several times as long in bf16 as in fp32.
        on_cpu = states.device.type == "cpu"
        query, key, value = (by_head(part.float() if on_cpu else part) for part in parts)
        with torch.autocast("cpu", enabled=False):
            context = functional.scaled_dot_product_attention(
                query,
                key,
                value,
                attn_mask=self._mask[:, None, None, :],
                dropout_p=attention.dropout.p if attention.training else 0.0,
            )
        return _rounded_up(self._pack(context.transpose(1, 2).flatten(2)))
