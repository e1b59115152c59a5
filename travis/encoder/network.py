"""The torch model: a stock token classifier, plus a head for the tag layers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn

from travis.encoder.batches import Backend, Batch, Output
from travis.encoder.export.arrays import Arrays
from travis.encoder.unpadding import Unpadding, is_bert_shaped
from travis.hardware.computing import computing, keeping_random_state, naming_memory_errors
from travis.hardware.devices import Hardware
from travis.storage.model_folder import LAYER_HEAD, ModelFolder, damaged, write_arrays
from travis.tagging.label_set import LabelSet

# Protobuf holds 2 GB at most. Past this size, the weights go into a file beside the graph.
LARGEST_GRAPH = 1_900_000_000
# Keys by which a config could name other files, or code to fetch.
_UNTRUSTED_KEYS = ("_", "auto_map", "transformers_weights", "quantization", "custom_")


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """We report what matters ourselves; a new head, say, is no cause for alarm."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # transformers' own switch would also silence the Hub's downloads, and for good.
    bars, logging._tqdm_active = logging._tqdm_active, False
    try:
        yield
    finally:
        logging._tqdm_active = bars
        logging.set_verbosity(verbosity)


class ActivationSource(Protocol):
    """Gives the packed states that the embeddings and the lowest `depth` layers would."""

    depth: int

    def __call__(self, base: Any, windows: Sequence[tuple[int, ...]]) -> torch.Tensor: ...


class Network(nn.Module):
    def __init__(self, model: Any, label_set: LabelSet) -> None:
        super().__init__()
        self.model = model
        outputs = len(label_set.layer_labels)
        self.layer_head = nn.Linear(model.config.hidden_size, outputs) if outputs else None
        self.unpads = is_bert_shaped(model.config)
        self.activation_cache: ActivationSource | None = None

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, firsts: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Each word's logits, and the encoder's state at its first subword."""
        if self.unpads:
            states = self._packed_states(input_ids, attention_mask, firsts)
            logits = self.model.classifier(self.model.dropout(states))
        else:
            output = self.model(
                input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True
            )
            states = output.hidden_states[-1].flatten(0, 1).index_select(0, firsts)
            logits = output.logits.flatten(0, 1).index_select(0, firsts)
        if self.layer_head is not None:
            layered = self.layer_head(nn.functional.dropout(states, 0.1, self.training))
            logits = torch.cat([logits, layered], dim=1)
        return logits, states

    def _packed_states(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, firsts: torch.Tensor
    ) -> torch.Tensor:
        base, unpadding = self.model.base_model, Unpadding(attention_mask)
        if self.activation_cache is None:
            return unpadding.run(base.encoder.layer, unpadding.embed(base, input_ids), firsts)
        rows = zip(input_ids.tolist(), attention_mask.sum(1).tolist(), strict=True)
        states = self.activation_cache(base, [tuple(ids[:length]) for ids, length in rows])
        return unpadding.run(base.encoder.layer[self.activation_cache.depth :], states, firsts)

    @property
    def plain_head(self) -> nn.Linear:
        parts = (part for part in self.model.children() if part is not self.model.base_model)
        return [own for part in parts for own in part.modules() if isinstance(own, nn.Linear)][-1]

    @property
    def is_large(self) -> bool:
        return 4 * sum(weight.numel() for weight in self.parameters()) > LARGEST_GRAPH

    def arrays(self) -> Arrays:
        """Views of its weights, which must be on the CPU."""
        own, layered = (
            self.model.state_dict(),
            self.layer_head.state_dict() if self.layer_head else {},
        )
        head = {name: tensor.numpy() for name, tensor in layered.items()}
        return Arrays(self.model.config.to_dict(), lambda name: own[name].numpy(), head)

    @quiet_transformers()
    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        if self.layer_head is not None:
            arrays = {k: v.cpu().numpy() for k, v in self.layer_head.state_dict().items()}
            write_arrays(folder / LAYER_HEAD, arrays)

    @classmethod
    @quiet_transformers()
    def load(cls, folder: ModelFolder) -> "Network":
        from transformers import AutoConfig, AutoModelForTokenClassification

        stored = folder.json("config.json")
        config = {
            key: value
            for key, value in stored.items()
            if not key.startswith(_UNTRUSTED_KEYS) and not key.endswith("_implementation")
        }
        weights = folder.file("model.safetensors")
        model, report = AutoModelForTokenClassification.from_pretrained(
            folder.path,
            config=AutoConfig.for_model(**config),
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
        )
        label_set = LabelSet.model_validate(folder.manifest.tags)
        if report["missing_keys"] or model.config.num_labels != len(label_set.labels):
            raise damaged(weights, "the weights do not fit config.json and travis.json")
        network = cls(model, label_set)
        if network.layer_head is not None:
            arrays = folder.arrays(LAYER_HEAD)
            network.layer_head.load_state_dict({k: torch.tensor(v) for k, v in arrays.items()})
        return network.eval()


class TorchBackend(Backend):
    name = "torch"

    def __init__(
        self, network: Network, device: torch.device, precision: str, threads: int | None
    ) -> None:
        with naming_memory_errors():
            self.network = network.to(device)
        self.device, self.precision, self._threads = device, precision, threads
        self.batch_subwords = 1024 if device.type == "cpu" else 16_384

    @classmethod
    def open(cls, folder: ModelFolder, hardware: Hardware) -> "TorchBackend":
        device = hardware.torch_device()
        with keeping_random_state():
            network = Network.load(folder)
        return cls(network, device, hardware.precision_on(device), hardware.threads)

    def run(self, batches: Sequence[Batch], states: bool = False) -> list[Output]:
        outputs = []
        with torch.no_grad(), computing(self.device, self._threads, self.precision):
            for batch in batches:
                results = self.network(*(torch.from_numpy(a).to(self.device) for a in batch))
                outputs.append(Output(*(t.float().cpu().numpy() for t in results[: 1 + states])))
        return outputs
