"""Windows to padded batches, and what a back end does with them."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

Job = TypeVar("Job")
# With whole vectors to a row, attention adds in the same order however much padding follows.
WIDTH_STEP = 16


class Batch(NamedTuple):
    input_ids: np.ndarray
    attention_mask: np.ndarray
    # Each word's first subword, as an index into the flattened `input_ids`.
    firsts: np.ndarray


class Output(NamedTuple):
    """One row for each word: its logits and, on request, the encoder's last state."""

    logits: np.ndarray
    states: np.ndarray | None = None


class Backend(ABC):
    name: str
    batch_subwords: int
    # What a batch's width is a multiple of.
    width_step = 1

    @abstractmethod
    def run(self, batches: Sequence[Batch], states: bool = False) -> list[Output]:
        """Each batch's output."""

    def run_ahead(
        self, jobs: Iterable[tuple[Job, Sequence[Batch]]], states: bool = False
    ) -> Generator[tuple[Job, Iterable[Output]], None, None]:
        """Each job with its outputs. A back end may work on the next while the caller is busy."""
        return ((job, self.run(batches, states)) for job, batches in jobs)


def make_batch(
    ids: Sequence[Sequence[int]], firsts: Sequence[Sequence[int]], padding: int, step: int = 1
) -> Batch:
    width = -(-max(map(len, ids)) // step) * step
    input_ids = np.full((len(ids), width), padding, dtype=np.int64)
    mask = np.zeros_like(input_ids)
    for row, own in enumerate(ids):
        input_ids[row, : len(own)] = own
        mask[row, : len(own)] = 1
    flat = [row * width + int(first) for row, own in enumerate(firsts) for first in own]
    return Batch(input_ids, mask, np.array(flat, dtype=np.int64))


def group_by_budget(
    order: Iterable[int], lengths: Sequence[int], subwords: int, most: int | None = None
) -> list[list[int]]:
    """Cut `order` into groups of at most `most` that, padded, stay within `subwords`."""
    groups: list[list[int]] = []
    width = 0
    for index in order:
        width = max(width, lengths[index])
        if not groups or len(groups[-1]) == most or (len(groups[-1]) + 1) * width > subwords:
            groups.append([])
            width = lengths[index]
        groups[-1].append(index)
    return groups
