"""Sharing the encoder's work among the processes of `accelerate launch` or `torchrun`."""

import atexit
import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object

from travis.encoder.batches import Backend, Batch
from travis.machine import rank_count


def wants_cpu() -> bool:
    """Ranks on a CPU only find each other if Accelerate is told that there is no GPU."""
    return not torch.cuda.is_available() and not torch.backends.mps.is_available()


@cache
def leave_ranks_at_exit() -> None:
    """Call before joining: gloo's threads abort a Python that shuts down while they still run."""
    if rank_count() > 1:
        # Imported later, its default arguments would keep the group, and so the threads, alive.
        import_module("torch.distributed.nn")
        atexit.register(_leave_ranks)


def _leave_ranks() -> None:
    if torch.distributed.is_initialized() and torch.distributed.get_backend() == "gloo":
        gc.collect()  # A discarded model may still refer to the group.
        torch.distributed.destroy_process_group()


def join_ranks() -> PartialState:
    leave_ranks_at_exit()
    return PartialState(cpu=wants_cpu())


class SharedBackend:
    """Every rank calls `run` with the same batches, computes its share and gets all results.

    The batches are those of a single process, so the results are too.
    """

    def __init__(self, backend: Backend) -> None:
        self.name = backend.name
        self.batch_subwords = backend.batch_subwords
        self._backend = backend
        self._state = join_ranks()

    def run(self, batches: Sequence[Batch]) -> list[np.ndarray]:
        ranks = self._state.num_processes
        own = self._backend.run(batches[self._state.process_index :: ranks])
        shares = gather_object([own])
        return [shares[index % ranks][index // ranks] for index in range(len(batches))]


class LeadingBackend(SharedBackend):
    """For prediction: the first rank alone reads and writes, and the others follow."""

    def run(self, batches: Sequence[Batch]) -> list[np.ndarray]:
        broadcast_object_list([batches])
        return super().run(batches)

    def follow(self) -> None:
        while (batches := broadcast_object_list([None])[0]) is not None:
            super().run(batches)

    @contextmanager
    def leading(self) -> Iterator[None]:
        try:
            yield
        finally:
            broadcast_object_list([None])
