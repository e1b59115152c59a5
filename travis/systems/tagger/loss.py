"""The tagger's loss under partial supervision, and with a teacher."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from travis.tagging.label_set import LabelSet


def tagging_loss(
    logits: torch.Tensor, rows: Mapping[str, Any], labels: LabelSet, teacher_weight: float
) -> torch.Tensor:
    """The cross-entropy of both heads, summed over the words of some rows of `Examples`.

    Where a row says O, the truth may be any tag of a category that it does not annotate. A word of
    which it says nothing therefore adds nothing, unless a teacher fills it in.
    """
    tags, layer_tags, known = (torch.from_numpy(a).to(logits.device) for a in _gold(rows, labels))
    plain, layered = _log_probabilities(logits, labels)
    may_be = torch.cat([known.new_ones(len(known), 1), ~known.repeat_interleave(2, 1)], dim=1)
    layer_known = known[:, [labels.categories.index(layer.category) for layer in labels.layers]]
    tagged = plain.gather(1, tags[:, None])[:, 0]
    in_layers = layered.gather(2, layer_tags[:, :, None])[:, :, 0]
    if "teacher" not in rows:
        outside = plain.masked_fill(~may_be, -torch.inf).logsumexp(1) * known.any(1)
        return -torch.where(tags > 0, tagged, outside).sum() - (in_layers * layer_known).sum()

    taught = torch.from_numpy(np.concatenate(list(rows["teacher"]))).to(logits.device)
    soft_plain, soft_layered = _log_probabilities(taught.view_as(logits), labels)
    outside = (soft_plain.masked_fill(~may_be, -torch.inf).softmax(1) * plain).sum(1)
    by_teacher = (soft_layered.exp() * layered).sum(2)
    gold = torch.where(tags > 0, tagged, outside).sum()
    gold = gold + torch.where(layer_known, in_layers, by_teacher).sum()
    soft = (soft_plain.exp() * plain).sum() + by_teacher.sum()
    return -teacher_weight * soft - (1 - teacher_weight) * gold


def _log_probabilities(logits: torch.Tensor, labels: LabelSet) -> tuple[torch.Tensor, torch.Tensor]:
    plain, layered = logits.float().tensor_split([len(labels.labels)], dim=1)
    return plain.log_softmax(1), layered.reshape(len(logits), len(labels.layers), 3).log_softmax(2)


def _gold(rows: Mapping[str, Any], labels: LabelSet) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each word its plain tag, its tag in each layer, and the categories that are known."""
    lengths = [len(tags) for tags in rows["tags"]]
    layer_tags = np.zeros((sum(lengths), len(labels.layers)), np.int64)
    for start, marks in zip(np.cumsum([0, *lengths[:-1]]), rows["marks"], strict=True):
        words, layers, tags = np.asarray(marks, np.int64).reshape(-1, 3).T
        layer_tags[start + words, layers] = tags
    known = np.repeat(np.stack(list(rows["scope"])), lengths, axis=0)
    known |= np.concatenate(list(rows["settled"]))[:, None]
    return np.concatenate(list(rows["tags"])).astype(np.int64), layer_tags, known
