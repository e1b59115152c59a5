"""A network in training: which weights move, and how fast."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from travis.encoder.adapters import LowRankUpdate, RowUpdates, adapt_layers
from travis.encoder.batches import make_batch
from travis.encoder.network import Network
from travis.settings.systems import BertSettings
from travis.systems.tagger.examples import IGNORED
from travis.systems.tagger.loss import tagging_loss
from travis.tagging.label_set import LabelSet

Weights = dict[str, torch.Tensor]
_BASE_WIDTH = 768


class ParsingHead(nn.Module):
    """Predicts each word's head and relation, only to teach the encoder syntax."""

    def __init__(self, width: int, relations: int, size: int = 128) -> None:
        super().__init__()
        self.roles = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, 2 * size), nn.GELU())
        self.attraction = nn.Linear(size, size)
        self.relation = nn.Linear(2 * size, relations)

    def forward(
        self, states: torch.Tensor, lengths: list[int], heads: torch.Tensor, relations: torch.Tensor
    ) -> torch.Tensor:
        loss = states.new_zeros(())
        split = (tensor.split(lengths) for tensor in (self.roles(states), heads, relations))
        for roles, own_heads, own_relations in zip(*split, strict=True):
            dependent, head = roles.chunk(2, dim=1)
            arcs = self.attraction(dependent) @ head.T
            labels = self.relation(torch.cat([dependent, head[own_heads.clamp(min=0)]], dim=1))
            for scores, gold in ((arcs, own_heads), (labels, own_relations)):
                loss = loss + functional.cross_entropy(
                    scores, gold, ignore_index=IGNORED, reduction="sum"
                )
        return loss


class TrainingModule(nn.Module):
    def __init__(
        self,
        network: Network,
        label_set: LabelSet,
        settings: BertSettings,
        *,
        vocabulary: Collection[int],
        relations: int,
        padding: int,
    ) -> None:
        super().__init__()
        self.network = network
        self.settings = settings
        self._label_set = label_set
        self._padding = padding
        base = network.model.base_model
        self.parser = None
        if relations:
            self.parser = ParsingHead(base.config.hidden_size, relations)
        layers = _layers_of(base)
        self._frozen = layers[: round(settings.frozen_layers * len(layers))]
        rank = settings.adapter_rank
        self.adapters = adapt_layers(layers[len(self._frozen) :] if rank else [], rank or 0)
        if settings.dropout is not None:
            for part in base.modules():
                if isinstance(part, nn.Dropout):
                    part.p = settings.dropout
        # How many layers give a window the same states in every epoch.
        self.fixed_depth = len(self._frozen) if settings.freeze_embeddings else 0
        table = base.get_input_embeddings()
        self.rows = None
        if settings.freeze_embeddings:
            self._frozen.append(getattr(base, "embeddings", table))
        elif type(table) is nn.Embedding:
            self.rows = RowUpdates(table, vocabulary)
        for module in self._frozen:
            module.requires_grad_(False)
        self.frozen_digest = _digest(w for w in self.parameters() if not w.requires_grad)

    def train(self, mode: bool = True) -> "TrainingModule":
        super().train(mode)
        for module in self._frozen:
            module.eval()  # dropout there costs time, and nothing below can learn from it
        return self

    def forward(self, rows: Mapping[str, Any]) -> torch.Tensor:
        """The loss, summed over the words of some rows of the dataset."""
        device = self.network.plain_head.weight.device

        def joined(column: str) -> torch.Tensor:
            return torch.from_numpy(np.concatenate(list(rows[column]))).to(device)

        batch = make_batch(rows["input_ids"], rows["firsts"], self._padding)
        logits, states = self.network(*(torch.from_numpy(array).to(device) for array in batch))
        loss = tagging_loss(logits, rows, self._label_set, self.settings.teacher_weight)
        if self.parser is not None:
            lengths = [len(firsts) for firsts in rows["firsts"]]
            parsing = self.parser(states, lengths, joined("heads"), joined("relations"))
            loss = loss + self.settings.parsing_weight * parsing
        return loss

    def trainable_parameters(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def parameter_groups(self, scale: float) -> list[dict[str, Any]]:
        heads = (self.network.plain_head, self.network.layer_head, self.parser)
        new = [weight for head in heads if head is not None for weight in head.parameters()]
        is_new = set(map(id, new))
        old = [
            weight for weight in self.trainable_parameters().values() if id(weight) not in is_new
        ]
        rate = self.settings.learning_rate
        if self.settings.scale_learning_rate:
            rate *= _BASE_WIDTH / self.network.model.config.hidden_size
        return [
            {"params": old, "lr": scale * rate},
            {"params": new, "lr": scale * (self.settings.head_learning_rate or rate)},
        ]

    @contextmanager
    def frozen_in(self, precision: str) -> Iterator[None]:
        """Autocast would convert each frozen matrix anew in every step."""
        linears = (part for part in self.modules() if isinstance(part, nn.Linear))
        frozen = (part.weight for part in linears if not part.weight.requires_grad)
        exact = [(weight, weight.data) for weight in frozen if precision == "bf16"]
        for weight, data in exact:
            weight.data = data.bfloat16()
        try:
            yield
        finally:
            for weight, data in exact:
                weight.data = data

    def snapshot(self) -> Weights:
        return {
            name: weight.detach().to("cpu", copy=True)
            for name, weight in self.trainable_parameters().items()
        }

    def restore(self, weights: Weights) -> None:
        for name, weight in self.trainable_parameters().items():
            weight.data.copy_(weights[name])

    def finish(self) -> Network:
        """The network alone, with every change written into its own weights."""
        if self.rows is not None:
            self.rows.merge_into(self.network.model.base_model.get_input_embeddings())
        for adapter in self.adapters:
            assert isinstance(adapter, LowRankUpdate)
            adapter.merge()
        self.rows, self.adapters, self.network.activation_cache = None, nn.ModuleList(), None
        return self.network.eval()


def _layers_of(base: Any) -> list[nn.Module]:
    count = getattr(base.config, "num_hidden_layers", 0)
    stacks = (m for m in base.modules() if isinstance(m, nn.ModuleList) and len(m) == count)
    return list(next(stacks, []))


def _digest(weights: Iterable[torch.Tensor]) -> str:
    """Of a sample, as training moves every value of a matrix and hashing all takes seconds."""
    samples = (weight.detach().flatten()[::101].float().cpu().numpy() for weight in weights)
    return hashlib.sha256(b"".join(sample.tobytes() for sample in samples)).hexdigest()[:16]
