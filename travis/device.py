"""The one place that chooses a device and a precision. It imports torch only when it must."""

import atexit
import gc
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from travis.errors import TravisError, UsageError, summarise
from travis.machine import rank_count

BACKENDS = ("auto", "torch", "onnx", "onnx-fp32", "onnx-int8")
PRECISIONS = ("auto", "fp32", "bf16", "fp16")
# In narrower encoders, casting costs a CPU more than bf16 saves.
_LEAST_WIDTH_FOR_BF16 = 256
_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|ALLOC_FAILED", re.IGNORECASE)


@dataclass(frozen=True)
class Hardware:
    """What the user asked for. Without `threads`, each library keeps its own number."""

    device: str = "auto"
    precision: str = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "device", str(self.device).lower())
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise UsageError(f"the device is auto, cpu, cuda, cuda:N or mps, not {self.device!r}")
        if self.precision not in PRECISIONS:
            raise UsageError(f"the precision is one of {', '.join(PRECISIONS)}")
        if self.threads is not None and self.threads < 1:
            raise UsageError(f"the number of threads is 1 or more, not {self.threads}")

    @property
    def is_cpu(self) -> bool:
        """Answered without torch on a machine that cannot have a GPU."""
        if self.device != "auto":
            return self.device == "cpu"
        if sys.platform == "linux" and not any(map(Path.exists, _GPU_DRIVERS)):
            return True
        return bool(self.torch_device().type == "cpu")

    def torch_device(self) -> Any:
        import torch

        present = present_devices()
        # Accelerate has no process group for MPS: each rank would take itself for the first.
        usable = [name for name in present if name != "mps" or rank_count() == 1]
        device = torch.device(usable[0] if self.device == "auto" else self.device)
        if device.type in present and device.type not in usable:
            raise UsageError("several ranks cannot share MPS; start one, or use --device cpu")
        if device.type not in usable or (device.index or 0) >= max(torch.cuda.device_count(), 1):
            raise TravisError(f"no device {device} here, only {', '.join(present)}; see --device")
        if rank_count() > 1:
            if device.index is not None:
                raise UsageError("each rank takes its own GPU; choose with CUDA_VISIBLE_DEVICES")
            return join_ranks(device.type == "cpu").device
        return device

    def precision_on(self, device: Any, training_width: int = 0) -> str:
        """`training_width` is that of the encoder, if it is to be trained."""
        import torch

        if self.precision == "fp16" and device.type == "cpu":
            raise UsageError("fp16 needs a GPU; on a CPU use --precision fp32 or bf16")
        if self.precision != "auto":
            return self.precision
        if device.type == "cuda":
            return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
        pays = device.type == "cpu" and training_width >= _LEAST_WIDTH_FOR_BF16
        return "bf16" if pays and has_bf16_instructions() else "fp32"


_GPU_DRIVERS = (
    Path("/proc/driver/nvidia"),
    Path("/dev/nvidiactl"),
    Path("/dev/dxg"),
    Path("/dev/kfd"),
)


def present_devices() -> list[str]:
    """The fastest first."""
    import torch

    gpus = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*(name for name, present in gpus.items() if present), "cpu"]


@cache
def cpu_instructions() -> list[str]:
    """Those that decide how fast matrices are multiplied. Known on Linux only."""
    path = Path("/proc/cpuinfo")
    flags = path.read_text().partition("\n\n")[0].split() if path.exists() else []
    wanted = ("avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8", "amx_bf16")
    return [flag for flag in (*wanted, "asimddp", "i8mm", "bf16") if flag in flags]


def has_bf16_instructions() -> bool:
    return any(flag.endswith("bf16") for flag in cpu_instructions())


def has_int8_instructions() -> bool:
    """Those that ONNX Runtime multiplies int8 with, twice as fast as bf16 can be."""
    return any(flag.endswith(("vnni", "int8", "i8mm")) for flag in cpu_instructions())


@contextmanager
def computing(device: Any, threads: int | None, precision: str = "fp32") -> Iterator[None]:
    """The setting for work with torch. Whatever it changes is put back."""
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    with ExitStack() as stack:
        if threads and threads != torch.get_num_threads():
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        if device.type == "cuda":
            # cuDNN's attention would plan anew for each shape of batch.
            kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
            stack.enter_context(sdpa_kernel(kernels))
        if precision != "fp32":
            dtype = torch.bfloat16 if precision == "bf16" else torch.float16
            stack.enter_context(torch.autocast(device.type, dtype))
        stack.enter_context(naming_memory_errors())
        yield


@contextmanager
def naming_memory_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise TravisError(
            f"out of memory ({summarise(error)[:100]}). Free the device, use --device cpu or a "
            "smaller model, or in training lower batch_subwords and gpu_batch_subwords"
        ) from error


@contextmanager
def keeping_random_state() -> Iterator[None]:
    """The caller's random numbers go on as if nothing had been seeded."""
    import torch

    with torch.random.fork_rng(range(torch.cuda.device_count())):
        yield


@contextmanager
def accelerating(device: Any, precision: str, trackers: Sequence[str], logs: Path) -> Iterator[Any]:
    """An `Accelerator` of our own. Its state is a singleton, so the caller's is put aside."""
    from accelerate import Accelerator, DistributedDataParallelKwargs
    from accelerate.state import AcceleratorState, GradientState, PartialState

    states = [kind._shared_state for kind in (AcceleratorState, GradientState, PartialState)]
    kept = [dict(state) for state in states]
    try:
        for state in states:
            state.clear()
        yield Accelerator(
            cpu=device.type == "cpu",
            device_placement=False,
            mixed_precision="no" if precision == "fp32" else precision,
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
            log_with=list(trackers) or None,
            project_dir=str(logs) if trackers else None,
        )
    finally:
        for state, before in zip(states, kept, strict=True):
            state.clear()
            state.update(before)


@cache
def join_ranks(on_cpu: bool) -> Any:
    """Ranks on a CPU only find each other if Accelerate is told that there is no GPU."""
    from accelerate import PartialState

    # Imported later, its default arguments would keep the group, and so gloo's threads, alive.
    import_module("torch.distributed.nn")
    atexit.register(_leave_ranks)
    # In some releases of torch, gloo greets its peers on stdout, where a cupt file may be going.
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        return PartialState(cpu=on_cpu)
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _leave_ranks() -> None:
    """gloo's threads abort a Python that shuts down while they still run."""
    import torch

    if torch.distributed.is_initialized() and torch.distributed.get_backend() == "gloo":
        gc.collect()  # A discarded model may still refer to the group.
        torch.distributed.destroy_process_group()
