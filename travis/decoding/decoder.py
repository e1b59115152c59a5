"""A sentence's logits to its MWEs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from travis.decoding.selection import Constraints, best_analysis
from travis.decoding.tags import PRIOR_WEIGHTS, gather
from travis.decoding.trees import TREE_WEIGHTS, Trees
from travis.lexicon.lexicon import Lexicon
from travis.logistic import LEAST_CONFIDENCE, choose_threshold, fit_logistic, sigmoid
from travis.scoring.scorer import word_sets
from travis.sentence import MWE, Sentence, confident
from travis.settings import BertSettings
from travis.storage.model_folder import Stored
from travis.tagging import schemes
from travis.tagging.label_set import LabelSet

_ALL_WEIGHTS = PRIOR_WEIGHTS | TREE_WEIGHTS


class _Evidence(NamedTuple):
    candidates: list[MWE]
    rows: list[list[float]]
    # Whether lemmas or POS had to be guessed, and whether the rows end with the tree's evidence.
    guessed: bool
    has_tree: bool


class Decoding(Stored):
    method: Literal["argmax", "constrained"]
    constraints: Constraints
    uses_lexicon: bool
    weights: dict[str, float] = PRIOR_WEIGHTS
    # For input without lemmas or POS, where the lexicon deserves less trust.
    weights_from_forms: dict[str, float] = PRIOR_WEIGHTS
    trees: Trees | None = None
    weights_with_tree: dict[str, float] | None = None


@dataclass
class Decoder:
    label_set: LabelSet
    decoding: Decoding
    lexicon: Lexicon | None

    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], label_set: LabelSet, settings: BertSettings
    ) -> "Decoder":
        """A decoder that has yet to be calibrated."""
        uses_lexicon = settings.lexicon and settings.decoding == "constrained"
        decoding = Decoding(
            method=settings.decoding,
            constraints=Constraints.fit(sentences),
            uses_lexicon=uses_lexicon,
            trees=Trees.fit(sentences) if uses_lexicon and settings.trees else None,
        )
        return cls(label_set, decoding, Lexicon.fit(sentences) if uses_lexicon else None)

    def decode(self, sentence: Sentence, logits: np.ndarray) -> list[MWE]:
        if self.decoding.method == "argmax":
            return self._word_by_word(logits)
        return self._choose(self._evidence(sentence, logits))

    def tag(self, sentence: Sentence, logits: np.ndarray, threshold: float) -> Sentence:
        return sentence.with_mwes(confident(self.decode(sentence, logits), threshold))

    def calibrate(
        self, dev: Sequence[Sentence], logits: Sequence[np.ndarray]
    ) -> tuple[float, list[Sentence]]:
        """Fit the weights on sentences unseen in training; give the threshold and those, tagged."""
        if self.decoding.method == "argmax":
            return 0.0, [self.tag(*pair, 0.0) for pair in zip(dev, logits, strict=True)]
        gold = [word_sets(sentence) for sentence in dev]
        evidence = [self._evidence(*pair) for pair in zip(dev, logits, strict=True)]
        judged = list(zip(evidence, gold, strict=True))
        self.decoding.weights = self.decoding.weights_from_forms = _fit(judged, PRIOR_WEIGHTS)
        parsed = [pair for pair in judged if pair[0].has_tree]
        self.decoding.weights_with_tree = _fit(parsed, _ALL_WEIGHTS) if parsed else None
        found = [self._choose(own) for own in evidence]
        outcomes = [
            (mwe.confidence or 0.0, mwe.positions in gold_sentence)
            for mwes, gold_sentence in zip(found, gold, strict=True)
            for mwe in mwes
        ]
        threshold = choose_threshold(outcomes, sum(map(len, gold)))
        pairs = zip(dev, found, strict=True)
        return threshold, [own.with_mwes(confident(mwes, threshold)) for own, mwes in pairs]

    def calibrate_for_forms(self, dev: Sequence[Sentence], logits: Sequence[np.ndarray]) -> None:
        """After `calibrate`, fit the weights for input that has nothing but words."""
        if self.lexicon:
            pairs = zip(dev, logits, strict=True)
            judged = [(self._evidence(s.forms_only(), own), word_sets(s)) for s, own in pairs]
            self.decoding.weights_from_forms = _fit(judged, PRIOR_WEIGHTS)

    def take_weights(self, other: "Decoder") -> None:
        for name in ("weights", "weights_from_forms", "weights_with_tree"):
            setattr(self.decoding, name, getattr(other.decoding, name))

    def write_files(self, folder: Path) -> None:
        if self.lexicon:
            self.lexicon.save(folder)

    def _evidence(self, sentence: Sentence, logits: np.ndarray) -> _Evidence:
        analysis = self.lexicon.glossary.read(sentence) if self.lexicon else None
        constraints, trees = self.decoding.constraints, self.decoding.trees
        candidates, rows = gather(logits, self.label_set, constraints, self.lexicon, analysis)
        guessed = analysis is not None and analysis.guessed
        if guessed or trees is None or not candidates or not trees.can_read(sentence):
            return _Evidence(candidates, rows, guessed, has_tree=False)
        for mwe, row in zip(candidates, rows, strict=True):
            row += trees.evidence(sentence, mwe.positions)
        return _Evidence(candidates, rows, guessed, has_tree=True)

    def _choose(self, evidence: _Evidence) -> list[MWE]:
        candidates, rows, guessed, has_tree = evidence
        if not candidates:
            return []
        weights = self.decoding.weights_from_forms if guessed else self.decoding.weights
        if has_tree:
            weights = self.decoding.weights_with_tree or weights
        vector = [weights.get(name, 0.0) for name in _ALL_WEIGHTS][: len(rows[0])]
        confidences = sigmoid(np.array(rows) @ vector)
        likely = [
            MWE(mwe.positions, mwe.category, confidence)
            for mwe, confidence in zip(candidates, confidences.tolist(), strict=True)
            if confidence >= LEAST_CONFIDENCE
        ]
        return best_analysis(likely, self.decoding.constraints)

    def _word_by_word(self, logits: np.ndarray) -> list[MWE]:
        """Each word's best tag. An MWE is as confident as the least sure of its tags."""
        plain, layered = self.label_set.probabilities(logits)
        if self.label_set.layers:
            tags, confidence = self.label_set.layered_tags(layered), layered.max(axis=2).min(axis=1)
        else:
            tags, confidence = self.label_set.plain_tags(logits), plain.max(axis=1)
        distinct = {mwe.positions: mwe for mwe in schemes.decode(tags)}
        return [MWE(p, m.category, float(confidence[list(p)].min())) for p, m in distinct.items()]


def _fit(
    judged: Sequence[tuple[_Evidence, set[tuple[int, ...]]]], prior: dict[str, float]
) -> dict[str, float]:
    rows = [row[: len(prior)] for own, _ in judged for row in own.rows]
    labels = [
        mwe.positions in gold_sentence for own, gold_sentence in judged for mwe in own.candidates
    ]
    # The weights that shift confidence as a whole are left freer than the others.
    l2_strength = np.array([0.3 if name in ("bias", "known") else 4.0 for name in prior])
    weights = fit_logistic(rows, labels, np.array(list(prior.values())), l2_strength)
    return dict(zip(prior, weights, strict=True))
