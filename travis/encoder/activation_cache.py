"""What the frozen layers make of each window, worked out once and not in every epoch."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch

from travis.encoder.batches import group_by_budget, make_batch
from travis.encoder.unpadding import Unpadding

_MOST_BYTES = 1 << 30
_BLOCK_SUBWORDS = 1024


class ActivationCache:
    """Stands in for the embeddings and the lowest `depth` layers, on the given windows."""

    def __init__(self, windows: Iterable[Sequence[int]], depth: int, padding: int) -> None:
        self.depth = depth
        self._padding = padding
        distinct = sorted(set(map(tuple, windows)), key=lambda ids: (len(ids), ids))
        lengths = list(map(len, distinct))
        self._subwords = sum(lengths)
        # Rounding depends on a window's company, so that is fixed: a resumed run gets the same.
        groups = group_by_budget(range(len(distinct)), lengths, _BLOCK_SUBWORDS)
        blocks = ([distinct[index] for index in group] for group in groups)
        self._blocks = {ids: block for block in blocks for ids in block}
        self._states: dict[tuple[int, ...], torch.Tensor] = {}

    def pays(self, planned_subwords: int, width: int) -> bool:
        return self._subwords < planned_subwords and 4 * width * self._subwords <= _MOST_BYTES

    def __call__(self, base: Any, windows: Sequence[tuple[int, ...]]) -> torch.Tensor:
        for ids in windows:
            if ids not in self._states:
                self._compute(base, self._blocks[ids])
        return torch.cat([self._states[ids] for ids in windows])

    @torch.no_grad()
    def _compute(self, base: Any, block: list[tuple[int, ...]]) -> None:
        input_ids, mask, _ = map(torch.from_numpy, make_batch(block, [], self._padding))
        unpadding = Unpadding(mask)
        states = unpadding.run(base.encoder.layer[: self.depth], unpadding.embed(base, input_ids))
        self._states.update(zip(block, states.float().split(list(map(len, block))), strict=True))
