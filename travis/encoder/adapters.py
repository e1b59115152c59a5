"""Trainable changes to frozen weights. Merged in, they leave a stock model."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional


class RowUpdates(nn.Module):
    """Trains only the embedding rows that the data uses, as changes to the frozen table.

    Adam never moves a row that gets no gradient, so this is the dense update without its cost.
    """

    slots: torch.Tensor

    def __init__(self, table: nn.Embedding, used: Collection[int]) -> None:
        super().__init__()
        rows = torch.tensor(sorted(used))
        slots = torch.zeros(table.num_embeddings, dtype=torch.long)
        slots[rows] = torch.arange(1, len(rows) + 1)
        self.register_buffer("slots", slots, persistent=False)
        self.changes = nn.Parameter(torch.zeros(len(rows) + 1, table.embedding_dim))
        table.requires_grad_(False)
        self._hook = table.register_forward_hook(self._add_changes)

    def _add_changes(self, _: nn.Module, ids: Any, vectors: torch.Tensor) -> torch.Tensor:
        return vectors + functional.embedding(self.slots[ids[0]], self.changes, padding_idx=0)

    def merge_into(self, table: nn.Embedding) -> None:
        rows = self.slots.nonzero().flatten()
        table.weight.data[rows] += self.changes.data[1:]
        self._hook.remove()


class LowRankUpdate(nn.Module):
    """LoRA: a frozen matrix plus the product of two thin ones. It spares a third of the work."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        bound = linear.in_features**-0.5
        self.down = nn.Parameter(torch.empty(rank, linear.in_features).uniform_(-bound, bound))
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))
        linear.weight.requires_grad_(False)
        self._adapted = [linear]  # in a list, or it would count as a part of this module
        self._hook = linear.register_forward_hook(self._add_change)

    def _add_change(self, _: nn.Module, inputs: Any, outputs: torch.Tensor) -> torch.Tensor:
        return outputs + functional.linear(functional.linear(inputs[0], self.down), self.up)

    def merge(self) -> None:
        self._adapted[0].weight.data += self.up.data @ self.down.data
        self._hook.remove()


def adapt_layers(layers: Sequence[nn.Module], rank: int) -> nn.ModuleList:
    linears = [part for layer in layers for part in layer.modules() if isinstance(part, nn.Linear)]
    return nn.ModuleList(LowRankUpdate(linear, rank) for linear in linears)
