"""The `bert` system: subwords, an encoder behind a back end, and a decoder."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from travis.corpus.expressions import Expression
from travis.errors import ModelError
from travis.identifier import Identifier
from travis.lexicon.lexicon import Lexicon
from travis.model_folder import Manifest, ModelFolder
from travis.neural.batches import Backend, group_by_budget, make_batch
from travis.neural.decoder import Decoder, Decoding
from travis.neural.inventory import Inventory
from travis.neural.subwords import Subwords, SubwordSpec, load_encoder
from travis.sentence import MWE, Sentence

log = logging.getLogger(__name__)

# Unknown words beyond the training data's share, in at least so many words, mean a flood.
_FLOOD_RATE = 0.2
_FLOOD_WORDS = 20


def split_by_sentence(logits: np.ndarray, sentences: Sequence[Sentence]) -> list[np.ndarray]:
    return np.split(logits, np.cumsum([len(sentence) for sentence in sentences])[:-1])


def compute_logits(
    sentences: Sequence[Sentence], subwords: Subwords, backend: Backend
) -> list[np.ndarray]:
    """Exactly one row of logits for each word of each sentence."""
    windows = [window for sentence in sentences for window in subwords.windows(sentence.words)]
    lengths = [len(window.ids) for window in windows]
    order = sorted(range(len(windows)), key=lengths.__getitem__)
    groups = group_by_budget(order, lengths, backend.batch_subwords)
    padding = subwords.spec.padding
    batches = [
        make_batch([windows[i].ids for i in group], [windows[i].firsts for i in group], padding)
        for group in groups
    ]
    in_batch_order = np.concatenate(backend.run(batches))
    if not np.isfinite(in_batch_order).all():
        raise ModelError("the encoder's output is not a number (NaN): its weights are damaged")
    starts = np.cumsum([0, *(len(window.firsts) for window in windows)])
    logits = np.empty_like(in_batch_order)
    logits[np.concatenate([np.arange(starts[i], starts[i + 1]) for i in order])] = in_batch_order
    return split_by_sentence(logits, sentences)


class Tagger(Identifier):
    def __init__(
        self, manifest: Manifest, subwords: Subwords, backend: Backend, decoder: Decoder
    ) -> None:
        super().__init__(manifest)
        self.subwords = subwords
        self.backend = backend
        self.decoder = decoder
        self._warned_of_flood = False

    @classmethod
    def load(cls, folder: ModelFolder, backend: Backend) -> "Tagger":
        manifest = folder.manifest
        decoding = Decoding.model_validate(manifest.decoding)
        lexicon = Lexicon.load(folder) if decoding.uses_lexicon else None
        decoder = Decoder(Inventory.model_validate(manifest.tags), decoding, lexicon)
        spec = SubwordSpec.model_validate(manifest.subwords)
        return cls(manifest, Subwords(load_encoder(folder, spec), spec), backend, decoder)

    def write_files(self, folder: Path) -> None:
        """The decoder's files. The network and its tokenizer write their own."""
        if self.decoder.lexicon:
            self.decoder.lexicon.save(folder)

    def logits(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        return compute_logits(sentences, self.subwords, self.backend)

    def find(self, sentences: Sequence[Sentence]) -> list[list[MWE]]:
        self._check_language(sentences)
        return list(map(self.decoder.decode, sentences, self.logits(sentences)))

    def guess_lemmas(self, sentence: Sentence) -> list[str]:
        if self.decoder.lexicon:
            return self.decoder.lexicon.glossary.read(sentence).lemmas
        return super().guess_lemmas(sentence)

    def add_expressions(self, expressions: Sequence[Expression]) -> None:
        super().add_expressions(expressions)
        if self.decoder.lexicon:
            self.decoder.lexicon.add(expressions)

    def _check_language(self, sentences: Sequence[Sentence]) -> None:
        if self._warned_of_flood:
            return
        health = self.subwords.health([word for s in sentences for word in s.words])
        usual = self.subwords.spec.unknown_rate
        if health.words >= _FLOOD_WORDS and health.unknown_rate > usual + _FLOOD_RATE:
            self._warned_of_flood = True
            log.warning(
                "%.0f%% of the input's words are unknown tokens to the encoder, against %.0f%% in "
                "training. Is it in the model's language (%s)?",
                100 * health.unknown_rate,
                100 * usual,
                ", ".join(self.languages) or "not recorded",
            )
