"""A sentence's logits to its MWEs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from travis.lexicon.lexicon import Lexicon
from travis.model_folder import Stored
from travis.neural.evidence import PRIOR_WEIGHTS, gather
from travis.neural.inventory import Inventory
from travis.scoring.scorer import word_sets
from travis.sentence import MWE, Sentence
from travis.settings import BertSettings
from travis.tagging import schemes
from travis.tagging.calibration import LEAST_CONFIDENCE, choose_threshold, fit_logistic, sigmoid
from travis.tagging.constraints import Constraints, best_analysis

# The weights that shift confidence as a whole are left freer than the others.
_PULL = np.array([0.3 if name in ("bias", "known") else 4.0 for name in PRIOR_WEIGHTS])
Evidence = tuple[list[MWE], list[list[float]]]


class Decoding(Stored):
    method: Literal["argmax", "constrained"]
    constraints: Constraints
    uses_lexicon: bool
    weights: dict[str, float] = PRIOR_WEIGHTS
    # For input without lemmas or POS, where the lexicon deserves less trust.
    weights_from_forms: dict[str, float] = PRIOR_WEIGHTS


@dataclass
class Decoder:
    inventory: Inventory
    decoding: Decoding
    lexicon: Lexicon | None

    @classmethod
    def learn(
        cls, sentences: Sequence[Sentence], inventory: Inventory, settings: BertSettings
    ) -> "Decoder":
        """A decoder that has yet to be calibrated."""
        uses_lexicon = settings.lexicon and settings.decoding == "constrained"
        constraints = Constraints.learn(sentences)
        decoding = Decoding(
            method=settings.decoding, constraints=constraints, uses_lexicon=uses_lexicon
        )
        return cls(inventory, decoding, Lexicon.learn(sentences) if uses_lexicon else None)

    def decode(self, sentence: Sentence, logits: np.ndarray) -> list[MWE]:
        if self.decoding.method == "argmax":
            return self._word_by_word(logits)
        evidence, guessed = self._evidence(sentence, logits)
        weights = self.decoding.weights_from_forms if guessed else self.decoding.weights
        return self._choose(evidence, weights)

    def tag(self, sentence: Sentence, logits: np.ndarray, threshold: float) -> Sentence:
        mwes = self.decode(sentence, logits)
        return sentence.with_mwes(mwe for mwe in mwes if (mwe.confidence or 0.0) >= threshold)

    def calibrate(self, dev: Sequence[Sentence], logits: Sequence[np.ndarray]) -> float:
        """Fit the weights of the evidence on sentences unseen in training; return the threshold."""
        if self.decoding.method == "argmax":
            return 0.0
        gold = [word_sets(sentence) for sentence in dev]
        evidence = [self._evidence(*pair)[0] for pair in zip(dev, logits, strict=True)]
        self.decoding.weights = self.decoding.weights_from_forms = _fit(evidence, gold)
        if self.lexicon:
            bare = [self._evidence(s.forms_only(), z)[0] for s, z in zip(dev, logits, strict=True)]
            self.decoding.weights_from_forms = _fit(bare, gold)
        outcomes = [
            (mwe.confidence or 0.0, mwe.positions in truth)
            for own, truth in zip(evidence, gold, strict=True)
            for mwe in self._choose(own, self.decoding.weights)
        ]
        return choose_threshold(outcomes, sum(map(len, gold)))

    def _evidence(self, sentence: Sentence, logits: np.ndarray) -> tuple[Evidence, bool]:
        reading = self.lexicon.glossary.read(sentence) if self.lexicon else None
        evidence = gather(logits, self.inventory, self.decoding.constraints, self.lexicon, reading)
        return evidence, reading is not None and reading.guessed

    def _choose(self, evidence: Evidence, weights: dict[str, float]) -> list[MWE]:
        candidates, rows = evidence
        if not candidates:
            return []
        confidences = sigmoid(np.array(rows) @ [weights.get(name, 0.0) for name in PRIOR_WEIGHTS])
        likely = [
            MWE(mwe.positions, mwe.category, confidence)
            for mwe, confidence in zip(candidates, confidences.tolist(), strict=True)
            if confidence >= LEAST_CONFIDENCE
        ]
        return best_analysis(likely, self.decoding.constraints)

    def _word_by_word(self, logits: np.ndarray) -> list[MWE]:
        """Each word's best tag. An MWE is as confident as the least sure of its tags."""
        plain, layered = self.inventory.probabilities(logits)
        if self.inventory.layers:
            tags, sureness = self.inventory.layered_tags(layered), layered.max(axis=2).min(axis=1)
        else:
            tags, sureness = self.inventory.plain_tags(logits), plain.max(axis=1)
        distinct = {mwe.positions: mwe for mwe in schemes.decode(tags)}
        return [MWE(p, m.category, float(sureness[list(p)].min())) for p, m in distinct.items()]


def _fit(evidence: Sequence[Evidence], gold: Sequence[set[tuple[int, ...]]]) -> dict[str, float]:
    rows = [row for _, own in evidence for row in own]
    pairs = zip(evidence, gold, strict=True)
    labels = [mwe.positions in truth for (candidates, _), truth in pairs for mwe in candidates]
    weights = fit_logistic(rows, labels, np.array(list(PRIOR_WEIGHTS.values())), _PULL)
    return dict(zip(PRIOR_WEIGHTS, weights, strict=True))
