"""Running an exported encoder on ONNX Runtime, without torch."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import numpy as np

from travis.encoder.batches import Batch, make_batch
from travis.errors import ModelError, require_extra, summarise
from travis.interrupts import uninterrupted
from travis.machine import thread_count
from travis.storage.model_folder import ModelFolder, Stored, checksum, read_versioned

log = logging.getLogger(__name__)

EXPORT_RECORD = "export.json"
EXPORT_VERSION = 1
VARIANTS = ("int8", "fp32")
_MOST_WORKERS = 8
T = TypeVar("T")


class Variant(Stored):
    checksum: int
    words_per_second: float
    # Against the torch model, on the sentences of the check.
    agreement: float
    f1: float | None
    probe_error: float


class Export(Stored):
    """The content of `export.json`."""

    format_version: int = EXPORT_VERSION
    weights_checksum: int | None
    torch_f1: float | None
    torch_words_per_second: float
    # Made-up input with the torch model's logits for it, to try on each new processor.
    probe: list[int]
    probe_logits: list[list[float]]
    variants: dict[str, Variant] = {}


def file_name(variant: str) -> str:
    return f"model.{variant}.onnx"


def probe_batch(ids: Sequence[int]) -> Batch:
    return make_batch([ids], [range(len(ids))], 0)


def _one_ahead(items: Iterable[T]) -> Iterator[T]:
    """Take the next item before giving one. An error still comes after the items before it."""
    held: list[T] = []
    try:
        for item in items:
            held.append(item)
            if len(held) > 1:
                yield held.pop(0)
    except Exception:
        yield from held
        raise
    yield from held


class OnnxBackend:
    batch_subwords = 256

    def __init__(self, path: Path, variant: str, profile: Path | None = None) -> None:
        import onnxruntime

        self.name = f"onnx-{variant}"
        # Whole batches side by side keep the cores busier than threads that share each operator.
        self._workers = min(thread_count(), _MOST_WORKERS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count() // self._workers
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
        if profile:
            options.enable_profiling, options.profile_file_prefix = True, str(profile)
        self.session = onnxruntime.InferenceSession(
            path,
            options,
            ["CPUExecutionProvider"],
            # On a CPU that fused operator takes five times as long as its two parts.
            disabled_optimizers=["SkipLayerNormFusion"],
        )

    def run(self, batches: Sequence[Batch]) -> list[np.ndarray]:
        (outputs,) = self.run_ahead([batches])
        return outputs

    def run_ahead(self, jobs: Iterable[Sequence[Batch]]) -> Iterator[list[np.ndarray]]:
        """Each job's outputs. The next job is computed while the caller is busy with them."""
        pool = ThreadPoolExecutor(self._workers)
        try:
            for outputs in _one_ahead(pool.map(self._run_one, batches) for batches in jobs):
                yield list(outputs)
        except BaseException:
            # After a second Ctrl-C, Python would exit around a running batch, and abort.
            with uninterrupted():
                pool.shutdown(cancel_futures=True)
            raise
        pool.shutdown()

    def _run_one(self, batch: Batch) -> np.ndarray:
        return self.session.run(None, batch._asdict())[0]

    def probe_error(self, export: Export) -> float:
        logits = self.run([probe_batch(export.probe)])[0]
        return float(np.sqrt(np.mean((logits - np.array(export.probe_logits)) ** 2)))


def open_exported(folder: ModelFolder, backend: str) -> OnnxBackend | None:
    """The fastest export that works on this processor; None where `auto` should use torch."""
    path = folder.path / EXPORT_RECORD
    if backend == "auto" and (not path.exists() or find_spec("onnxruntime") is None or _has_gpu()):
        return None
    require_extra("onnx", "the ONNX back end", "onnxruntime")
    if not path.exists():
        raise ModelError(f"{folder.path}: not exported to ONNX; run 'travis export' on it first")
    export = Export.model_validate(read_versioned(path, EXPORT_VERSION))
    least_speed = export.torch_words_per_second if backend == "auto" else 0
    usable = {
        name: variant
        for name, variant in export.variants.items()
        if name in VARIANTS and backend in ("auto", "onnx", f"onnx-{name}")
        if variant.words_per_second >= least_speed
    }
    for name in sorted(usable, key=lambda name: -usable[name].words_per_second):
        try:
            return _open_checked(folder, export, name)
        except Exception as error:
            log.warning("%s is not used: %s", folder.path / file_name(name), summarise(error))
    if backend != "auto":
        raise ModelError(
            f"{folder.path}: no usable {backend} export; export it again, or use torch"
        )
    return None


def _open_checked(folder: ModelFolder, export: Export, name: str) -> OnnxBackend:
    path, variant = folder.path / file_name(name), export.variants[name]
    if export.weights_checksum != folder.manifest.checksums.get("model.safetensors"):
        raise ValueError("it was exported from other weights")
    if checksum(path) != variant.checksum:
        raise ValueError("it is damaged")
    backend = OnnxBackend(path, name)
    if not backend.probe_error(export) <= 2 * variant.probe_error + 0.01:
        raise ValueError("it gives other results on this processor than where it was exported")
    return backend


def _has_gpu() -> bool:
    """Whether torch would run on a GPU, asked without importing it where there is none."""
    if not Path("/proc/driver/nvidia").exists():
        return False
    import torch

    return torch.cuda.is_available()
