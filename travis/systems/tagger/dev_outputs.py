"""The trained encoder's outputs, on which its decoders are calibrated."""

from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import numpy as np
from safetensors.numpy import load_file, save_file

from travis.encoder.batches import Backend, Output
from travis.encoder.export.arrays import can_fuse
from travis.encoder.layout import split_by_sentence
from travis.encoder.network import Network, TorchBackend
from travis.support.files import staged_file
from travis.systems.run import Run
from travis.systems.tagger.decoder_fit import DecoderFit
from travis.systems.tagger.fine_tuning import FineTuning
from travis.systems.tagger.loop import TrainOutput
from travis.systems.tagger.module import TrainingModule


def dev_outputs(
    fit: DecoderFit, tuning: FineTuning, module: TrainingModule, best: TrainOutput, device: Any
) -> list[Output]:
    """As prediction will see them, which on a CPU is in fp32."""
    exact = "fp32" if device.type == "cpu" else tuning.precision
    if best.dev_logits and exact == tuning.precision and not fit.needs_states:
        logits = best.dev_logits["logits"].numpy()
        return list(map(Output, split_by_sentence(logits, fit.data.dev)))
    module.network.activation_cache = None
    return fit.encode(tuning.backend(module, exact))


def outputs_as_deployed(
    fit: DecoderFit, network: Network, run: Run, device: Any, ranks: int
) -> list[Output]:
    """In int8 on a CPU. They take minutes, so they are kept with the checkpoints."""
    sentences = [*fit.data.dev, *chain.from_iterable(fit.unread)]
    digest = crc32(repr([sentence.words for sentence in sentences]).encode("utf-8", "replace"))
    if (path := run.checkpoints / f"outputs-{digest:08x}.safetensors").exists():
        arrays = load_file(path)
    else:
        with TemporaryDirectory(prefix=".", dir=run.checkpoints) as scratch:
            backend: Backend = TorchBackend(network, device, "fp32", None)
            if device.type == "cpu" and can_fuse(network.model.config.to_dict()):
                from travis.encoder.export.direct import export_directly

                threads = run.hardware.threads
                backend, _ = export_directly(
                    network.arrays(), fit.subwords, Path(scratch), "int8", threads
                )
            logits, states = zip(*fit.encode(backend), strict=True)
        arrays = {
            "logits": np.concatenate(logits),
            "states": np.concatenate(states, dtype=np.float16),
        }
        if ranks == 1:
            with staged_file(path) as staging:
                save_file(arrays, staging)
    parts = (split_by_sentence(arrays[name], sentences) for name in ("logits", "states"))
    return list(map(Output, *parts))
