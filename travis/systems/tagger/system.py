"""The `bert` system: subwords, an encoder behind a back end, and a decoder."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from travis.decoding.decoder import Decoder, Decoding
from travis.encoder.batches import Backend, Batch, group_by_budget, make_batch
from travis.encoder.onnx_backend import OnnxBackend
from travis.encoder.subwords import Subwords, SubwordSpec, load_tokenizer
from travis.errors import ModelError
from travis.lexicon.lexicon import Lexicon
from travis.lexicon.lists import Expression
from travis.sentence import MWE, Sentence
from travis.storage.model_folder import Manifest, ModelFolder
from travis.systems.identifier import Identifier
from travis.tagging.label_set import LabelSet

log = logging.getLogger(__name__)

# Unknown words beyond the training data's share, in at least so many words, mean a flood.
_EXCESS_UNKNOWN = 0.2
_LEAST_WORDS = 20


def split_by_sentence(logits: np.ndarray, sentences: Sequence[Sentence]) -> list[np.ndarray]:
    return np.split(logits, np.cumsum([len(sentence) for sentence in sentences])[:-1])


class _Layout:
    """Some sentences as batches of windows of like length, and the way back."""

    def __init__(self, sentences: Sequence[Sentence], subwords: Subwords, budget: int) -> None:
        self.sentences = sentences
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

    def logits(self, outputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        if not self.sentences:
            return []
        in_batch_order = np.concatenate(outputs)
        if not np.isfinite(in_batch_order).all():
            raise ModelError("the encoder's output is not a number (NaN): its weights are damaged")
        logits = np.empty_like(in_batch_order)
        logits[self._words] = in_batch_order
        return split_by_sentence(logits, self.sentences)


def compute_logits(
    sentences: Sequence[Sentence], subwords: Subwords, backend: Backend
) -> list[np.ndarray]:
    """Exactly one row of logits for each word of each sentence."""
    layout = _Layout(sentences, subwords, backend.batch_subwords)
    return layout.logits(backend.run(layout.batches))


class Tagger(Identifier):
    def __init__(
        self, manifest: Manifest, subwords: Subwords, backend: Backend, decoder: Decoder
    ) -> None:
        super().__init__(manifest)
        self.subwords = subwords
        self.backend = backend
        self.decoder = decoder
        self._warned_of_unknown_tokens = False

    @classmethod
    def load(cls, folder: ModelFolder, backend: Backend) -> "Tagger":
        manifest = folder.manifest
        decoding = Decoding.model_validate(manifest.decoding)
        lexicon = Lexicon.load(folder) if decoding.uses_lexicon else None
        decoder = Decoder(LabelSet.model_validate(manifest.tags), decoding, lexicon)
        spec = SubwordSpec.model_validate(manifest.subwords)
        return cls(manifest, Subwords(load_tokenizer(folder, spec), spec), backend, decoder)

    def write_files(self, folder: Path) -> None:
        """The decoder's files. The network and its tokenizer write their own."""
        self.decoder.write_files(folder)

    def logits(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        return compute_logits(sentences, self.subwords, self.backend)

    def find(self, sentences: Sequence[Sentence]) -> list[list[MWE]]:
        self._check_language(sentences)
        return list(map(self.decoder.decode, sentences, self.logits(sentences)))

    def find_in_turn(self, buffers: Iterable[Sequence[Sentence]]) -> Iterator[list[list[MWE]]]:
        """On ONNX, reading, decoding and writing go on while the encoder works."""
        if not isinstance(self.backend, OnnxBackend):
            yield from super().find_in_turn(buffers)
            return
        waiting: deque[_Layout] = deque()

        def batches_of(sentences: Sequence[Sentence]) -> list[Batch]:
            self._check_language(sentences)
            waiting.append(_Layout(sentences, self.subwords, self.backend.batch_subwords))
            return waiting[-1].batches

        for outputs in self.backend.run_ahead(map(batches_of, buffers)):
            layout = waiting.popleft()
            yield list(map(self.decoder.decode, layout.sentences, layout.logits(outputs)))

    def guess_lemmas(self, sentence: Sentence) -> list[str]:
        if self.decoder.lexicon:
            return self.decoder.lexicon.glossary.read(sentence).lemmas
        return super().guess_lemmas(sentence)

    def add_expressions(self, expressions: Sequence[Expression]) -> None:
        super().add_expressions(expressions)
        if self.decoder.lexicon:
            self.decoder.lexicon.add(expressions)

    def _check_language(self, sentences: Sequence[Sentence]) -> None:
        if self._warned_of_unknown_tokens:
            return
        statistics = self.subwords.statistics([word for s in sentences for word in s.words])
        usual = self.subwords.spec.unknown_rate
        if statistics.words >= _LEAST_WORDS and statistics.unknown_rate > usual + _EXCESS_UNKNOWN:
            self._warned_of_unknown_tokens = True
            log.warning(
                "%.0f%% of the input's words are unknown tokens to the encoder, against %.0f%% in "
                "training. Is it in the model's language (%s)?",
                100 * statistics.unknown_rate,
                100 * usual,
                ", ".join(self.languages) or "not recorded",
            )
