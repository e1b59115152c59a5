"""The logistic reranker: a candidate's features to the probability that it is an MWE."""

from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from math import tanh
from operator import mul
from typing import Literal, NamedTuple

import numpy as np

from travis.decoding.candidates import Candidate, Context
from travis.support.logistic import fit_logistic
from travis.support.stored import Stored

Weights = dict[str, float]
# What the input gave: a tree, lemmas and POS, or nothing but forms.
View = Literal["tree", "analysed", "forms"]
# They shift confidence as a whole, so they are left freer than the others.
_BIASES = ("bias", "known", "verbal")


class Proposal(NamedTuple):
    """One sentence's described candidates."""

    candidates: list[Candidate]
    view: View
    context: Context | None = None


class Example(NamedTuple):
    proposal: Proposal
    gold: Collection[tuple[int, ...]]


class Scorer(Stored):
    weights: Weights = {}
    # For input without lemmas or POS, where the lexicon deserves less trust.
    weights_from_forms: Weights = {}
    weights_with_tree: Weights | None = None

    def weights_for(self, view: View) -> Weights:
        if view == "forms":
            return self.weights_from_forms
        return (self.weights_with_tree if view == "tree" else None) or self.weights


def score(candidates: Sequence[Candidate], weights: Mapping[str, float]) -> list[float]:
    weight, zeros = weights.get, repeat(0.0)
    totals = (
        sum(map(mul, map(weight, c.features, zeros), c.features.values())) for c in candidates
    )
    return [0.5 + 0.5 * tanh(0.5 * total) for total in totals]


def fit_weights(examples: Sequence[Example], prior: Weights, strength: float) -> Weights:
    pairs = [(c, gold) for proposal, gold in examples for c in proposal.candidates]
    rows = [[candidate.features.get(name, 0.0) for name in prior] for candidate, _ in pairs]
    labels = [candidate.positions in gold for candidate, gold in pairs]
    l2_strength = strength * np.array([0.3 if name in _BIASES else 4.0 for name in prior])
    fitted = fit_logistic(rows, labels, np.array(list(prior.values())), l2_strength)
    return dict(zip(prior, fitted, strict=True))
