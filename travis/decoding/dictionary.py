"""A dictionary's matches as evidence: a source for the decoder, and a scorer for other systems."""

from collections.abc import Iterable, Mapping, Sequence
from math import log1p

import numpy as np
from pydantic import ConfigDict

from travis.decoding.candidates import Candidate, Context, Source
from travis.decoding.tags import SUPPORT, logit
from travis.lexicon.entry_list import EntryList, Hit
from travis.lexicon.expression_types import ExpressionTypes, words_at
from travis.lexicon.sentence_index import SentenceIndex
from travis.support.logistic import fit_logistic, sigmoid

# For a system without a decoder, until it is trained with a dictionary.
HIT_WEIGHTS = {
    "bias": -4.0,
    "gap": -0.6,
    "reordered": -2.0,
    "length": 0.6,
    "pos": 0.6,
    "lemma": 0.6,
}


class DictionarySource(Source):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    prior_weights = {"in_dictionary": 1.2, "dictionary_gap": -0.3, "tagger_if_listed": 0.0}

    entries: EntryList
    types: ExpressionTypes
    contractions: dict[tuple[str, ...], str] = {}

    def propose(self, context: Context) -> Iterable[Candidate]:
        sentence = context.sentence
        for hit in self.entries.find(SentenceIndex(sentence, context.analysis, self.contractions)):
            if len(hit.positions) > 1:
                category = self.types.likeliest_category(words_at(sentence, hit.positions, None))
                # Any category that the tagger sees in it counts for more.
                yield Candidate(
                    hit.positions, {category: 1e-6}, {"hit_gap": hit.gap + hit.reordered}
                )

    def describe(self, context: Context, candidates: Sequence[Candidate]) -> None:
        """Of a seen MWE, the training data says more than a dictionary can."""
        for features in (candidate.features for candidate in candidates):
            if "hit_gap" in features and "known" not in features:
                features["in_dictionary"] = 1.0
                features["dictionary_gap"] = features["hit_gap"]
                features["tagger_if_listed"] = logit(features.get(SUPPORT, 0.0))


def hit_features(hit: Hit, index: SentenceIndex, types: ExpressionTypes) -> list[float]:
    """In the order of `HIT_WEIGHTS`."""
    shares = types.resemblance(index.analysis, hit.positions)
    length = min(len(hit.positions), 5) - 2
    return [1.0, hit.gap, hit.reordered, length, *(log1p(100 * share) for share in shares)]


def score_hit(features: Sequence[float], weights: Mapping[str, float]) -> float:
    return float(sigmoid(np.dot(features, [weights[name] for name in HIT_WEIGHTS])))


def fit_hit_weights(rows: Sequence[Sequence[float]], labels: Sequence[bool]) -> dict[str, float]:
    prior = np.array(list(HIT_WEIGHTS.values()))
    fitted = fit_logistic(rows, labels, prior, np.full(len(prior), 2.0))
    return dict(zip(HIT_WEIGHTS, fitted, strict=True))
