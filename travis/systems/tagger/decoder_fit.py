"""A run's decoders, from its training data to their calibration on the encoder's outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from travis.corpora.training_data import TrainingData
from travis.decoding.decoder import Decoder
from travis.decoding.scorer import Scorer
from travis.encoder.batches import Backend, Output
from travis.encoder.layout import run_encoder
from travis.encoder.subwords import Subwords
from travis.errors import UsageError
from travis.lexicon.entry_list import EntryList
from travis.sentence import Sentence
from travis.settings.systems import BertSettings
from travis.support.registry import SOURCES
from travis.systems.tagger import dev
from travis.tagging.label_set import LabelSet


@dataclass
class DecoderFit:
    data: TrainingData
    settings: BertSettings
    label_set: LabelSet
    subwords: Subwords
    dictionary: EntryList
    # That of the model which this one continues.
    parent_scorer: Mapping[str, Any] | None

    def __post_init__(self) -> None:
        if unknown := [name for name in self.settings.sources if name not in SOURCES]:
            raise UsageError(f"no candidate source {unknown[0]!r}, only {', '.join(SOURCES)}")

    def _fit(self, sentences: Sequence[Sentence]) -> dict[str | None, Decoder]:
        languages = self.data.languages if self.data.is_mix else None
        return dev.fit_decoders(
            sentences, languages, self.settings, self.label_set, self.dictionary
        )

    @cached_property
    def decoders(self) -> dict[str | None, Decoder]:
        return self._fit(self.data.train)

    @property
    def needs_states(self) -> bool:
        return any(SOURCES[name].needs_states for name in self.settings.sources)

    def encode(self, backend: Backend) -> list[Output]:
        return run_encoder(self.data.dev, self.subwords, backend, self.needs_states)

    def calibrate(self, outputs: Sequence[Output], *, forms: bool = True) -> dev.Calibration:
        parent = Scorer.model_validate(self.parent_scorer) if self.parent_scorer else None
        return dev.calibrate_decoders(self.data, self.decoders, outputs, parent, forms=forms)

    def evaluate(self, backend: Backend) -> tuple[dict[str, Any], np.ndarray]:
        outputs = self.encode(backend)
        figures = dev.headline(self.calibrate(outputs, forms=False).scores)
        return figures, np.concatenate([output.logits for output in outputs])

    def refitted(self, sentences: Sequence[Sentence]) -> dict[str | None, Decoder]:
        """On more sentences. The weights stay those that dev gave while it was unseen."""
        decoders = self._fit(sentences)
        for language, decoder in decoders.items():
            decoder.take_weights(self.decoders[language].decoding)
        return decoders
