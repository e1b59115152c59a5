"""Candidate MWEs, and the sources that propose and describe them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from travis.lexicon.lemmatizer import AnalysedSentence
from travis.sentence import Sentence
from travis.support.stored import Stored


@dataclass(slots=True)
class Candidate:
    """Some words that may be an MWE. What sources say of the same words is merged.

    Attributes:
        positions: the words' positions, in ascending order.
        category_scores: summed over sources; the highest names the category. The tagger's come
            to 2 at most.
        features: by name. A missing one counts as 0.
        prunable: whether it may be dropped where many stronger candidates share its words.
    """

    positions: tuple[int, ...]
    category_scores: dict[str, float] = field(default_factory=dict)
    features: dict[str, float] = field(default_factory=dict)
    prunable: bool = False

    @property
    def category(self) -> str:
        return max(self.category_scores, key=self.category_scores.__getitem__)

    def merge(self, other: "Candidate") -> None:
        for category, score in other.category_scores.items():
            self.category_scores[category] = self.category_scores.get(category, 0.0) + score
        self.features.update(other.features)
        self.prunable &= other.prunable


@dataclass(slots=True)
class Context:
    """A sentence with the encoder's rows for its words. `states` come if a source needs them."""

    sentence: Sentence
    analysis: AnalysedSentence
    logits: np.ndarray
    states: np.ndarray | None = None
    # For what a source works out in `propose` and wants again in `describe`.
    notes: dict[str, object] = field(default_factory=dict)


class Source(Stored):
    """Proposes candidates, describes them, or both. Its fields are saved with the model."""

    # Its features' weights before they are fit on dev, and for good in a model that was not.
    prior_weights: ClassVar[Mapping[str, float]] = {}
    needs_states: ClassVar[bool] = False

    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> Self:
        """The source, with what it has to know of the training data."""
        return cls()

    def priors(self) -> Mapping[str, float]:
        return self.prior_weights

    def propose(self, context: Context) -> Iterable[Candidate]:
        """Candidates, each with at least one category."""
        return ()

    def describe(self, context: Context, candidates: Sequence[Candidate]) -> None:
        """Add features to the candidates of all sources."""
