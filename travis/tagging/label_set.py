"""What the columns of a tagger's logits mean.

First come the plain IOB tags of the stock head, under one softmax. With the layered scheme, each
layer then has three columns of its own: O, B, I.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from travis.logistic import softmax
from travis.sentence import Sentence
from travis.settings import Scheme
from travis.stored import Stored
from travis.tagging.schemes import OUTSIDE, Layer, assign_layers, encode


class LabelSet(Stored):
    scheme: Scheme
    categories: list[str]
    layers: list[Layer]

    @classmethod
    def fit(cls, sentences: Sequence[Sentence], scheme: Scheme) -> "LabelSet":
        layers = sorted({layer for s in sentences for _, layer in assign_layers(s.mwes)})
        categories = sorted({layer.category for layer in layers})
        return cls(scheme=scheme, categories=categories, layers=layers if scheme != "iob" else [])

    @cached_property
    def labels(self) -> list[str]:
        return [OUTSIDE, *(f"{prefix}-{name}" for name in self.categories for prefix in "BI")]

    @cached_property
    def layer_labels(self) -> list[str]:
        return [layer.tag(prefix) for layer in self.layers for prefix in "OBI"]

    @property
    def width(self) -> int:
        return len(self.labels) + len(self.layer_labels)

    def probabilities(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the IOB tags as (words, tags), and of the layers as (words, layers, 3)."""
        count = len(self.labels)
        layered = logits[:, count:].reshape(len(logits), len(self.layers), 3)
        return softmax(logits[:, :count]), softmax(layered)

    def soft_targets(self, logits: np.ndarray) -> np.ndarray:
        plain, layered = self.probabilities(logits)
        return np.hstack([plain, layered.reshape(len(logits), -1)]).astype(np.float32)

    def targets(self, sentence: Sentence) -> np.ndarray:
        """The gold tags as probabilities, in the layout of the logits."""
        count = len(self.labels)
        targets = np.zeros((len(sentence), self.width), dtype=np.float32)
        mwes = [mwe for mwe in sentence.mwes if mwe.category in self.categories]
        columns = [self.labels.index(tag) for tag in encode(mwes, len(sentence))]
        targets[range(len(sentence)), columns] = 1
        targets[:, count::3] = 1
        for mwe, layer in assign_layers(mwes):
            if layer in self.layers:
                at = count + 3 * self.layers.index(layer)
                targets[mwe.positions[0], at : at + 3] = (0, 1, 0)
                targets[list(mwe.positions[1:]), at : at + 3] = (0, 0, 1)
        return targets

    def annotated(self, sentence: Sentence) -> np.ndarray:
        """Which columns of the logits the sentence's annotation speaks of."""
        plain = [sentence.annotates(name) for name in self.categories for _ in "BI"]
        layers = [sentence.annotates(layer.category) for layer in self.layers for _ in "OBI"]
        return np.array([True, *plain, *layers])

    def plain_tags(self, logits: np.ndarray) -> list[str]:
        return [self.labels[best] for best in logits[:, : len(self.labels)].argmax(axis=1)]

    def layered_tags(self, layered: np.ndarray) -> list[str]:
        def tags(row: Iterable[int]) -> Iterable[str]:
            return (self.layer_labels[3 * layer + best] for layer, best in enumerate(row) if best)

        return [";".join(tags(row)) or OUTSIDE for row in layered.argmax(axis=2).tolist()]
