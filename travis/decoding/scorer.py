"""The logistic reranker: a candidate's features to the probability that it is an MWE."""

from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from math import tanh
from operator import mul
from typing import Literal, NamedTuple

import numpy as np

from travis.decoding.candidates import Candidate
from travis.support.logistic import fit_logistic
from travis.support.stored import Stored

Weights = dict[str, float]
# What the input gave: a tree, lemmas and POS, or nothing but forms.
View = Literal["tree", "analysed", "forms"]
# A candidate's positions, category and confidence, and whether the lexicon has it.
Scored = tuple[tuple[int, ...], str, float, bool]
# They shift confidence as a whole, so they are left freer than the others.
_BIASES = ("bias", "known", "verbal")


class Proposal(NamedTuple):
    """One sentence's described candidates."""

    candidates: list[Candidate]
    view: View


class Example(NamedTuple):
    proposal: Proposal
    gold: Collection[tuple[int, ...]]


class Elsewhere(Stored):
    """Weights for the categories outside the scope of a language's dev data.

    Its own were fit to its lexicon of other categories, and would silence these.
    """

    scope: list[str]
    # For the matches of its lexicon, and for the rest.
    known: Weights
    unknown: Weights


class Scorer(Stored):
    weights: Weights = {}
    # For input without lemmas or POS, where the lexicon deserves less trust.
    weights_from_forms: Weights = {}
    weights_with_tree: Weights | None = None
    elsewhere: Elsewhere | None = None

    def weights_for(self, view: View) -> Weights:
        if view == "forms":
            return self.weights_from_forms
        return (self.weights_with_tree if view == "tree" else None) or self.weights


def score(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    total = sum(map(mul, map(weights.get, features, repeat(0.0)), features.values()))
    return 0.5 + 0.5 * tanh(0.5 * total)


def fit_weights(examples: Sequence[Example], prior: Weights, strength: float) -> Weights:
    pairs = [(c, gold) for proposal, gold in examples for c in proposal.candidates]
    rows = [[candidate.features.get(name, 0.0) for name in prior] for candidate, _ in pairs]
    labels = [candidate.positions in gold for candidate, gold in pairs]
    l2_strength = strength * np.array([0.3 if name in _BIASES else 4.0 for name in prior])
    fitted = fit_logistic(rows, labels, np.array(list(prior.values())), l2_strength)
    return dict(zip(prior, fitted, strict=True))
