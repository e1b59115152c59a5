"""Sentences to batches of windows of like length, and the encoder's rows back to sentences."""

from collections.abc import Sequence

import numpy as np

from travis.encoder.batches import Backend, Output, group_by_budget, make_batch
from travis.encoder.subwords import Subwords
from travis.errors import ModelError
from travis.sentence import Sentence


def split_by_sentence(rows: np.ndarray, sentences: Sequence[Sentence]) -> list[np.ndarray]:
    return np.split(rows, np.cumsum([len(sentence) for sentence in sentences])[:-1])


class Layout:
    def __init__(self, sentences: Sequence[Sentence], subwords: Subwords, budget: int) -> None:
        self.sentences = sentences
        subwords.pieces([word for sentence in sentences for word in sentence.words])  # at one go
        windows = [window for sentence in sentences for window in subwords.windows(sentence.words)]
        lengths = [len(window.ids) for window in windows]
        order = sorted(range(len(windows)), key=lengths.__getitem__)
        padding = subwords.spec.padding
        self.batches = [
            make_batch([windows[i].ids for i in group], [windows[i].firsts for i in group], padding)
            for group in group_by_budget(order, lengths, budget)
        ]
        starts = np.cumsum([0, *(len(window.firsts) for window in windows)]).tolist()
        self._words = [word for i in order for word in range(starts[i], starts[i + 1])]

    def by_sentence(self, outputs: Sequence[Output]) -> list[Output]:
        if not self.sentences:
            return []
        logits = self._reordered([output.logits for output in outputs])
        states = [output.states for output in outputs if output.states is not None]
        return list(map(Output, logits, self._reordered(states)) if states else map(Output, logits))

    def _reordered(self, batches: Sequence[np.ndarray]) -> list[np.ndarray]:
        in_batch_order = np.concatenate(batches)
        if not np.isfinite(in_batch_order).all():
            raise ModelError("the encoder's output is not a number (NaN): its weights are damaged")
        rows = np.empty_like(in_batch_order)
        rows[self._words] = in_batch_order
        return split_by_sentence(rows, self.sentences)


def run_encoder(
    sentences: Sequence[Sentence], subwords: Subwords, backend: Backend, states: bool = False
) -> list[Output]:
    """Exactly one row for each word of each sentence."""
    layout = Layout(sentences, subwords, backend.batch_subwords)
    return layout.by_sentence(backend.run(layout.batches, states))
