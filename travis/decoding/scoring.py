"""Compute a candidate's confidence, from two questions.

1. Is it an expression? The reranker says so from the tagger and the training lexicon, and a list
   says so by having it. Either is enough.
2. Is this use of it idiomatic? The span classifier reads that from the encoder's states. It starts
   from even odds, or from far better ones if a list says that the words are never meant literally.

A model without a span classifier asks only the reranker.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from travis.categories import in_edition_2, is_idiom
from travis.decoding.candidates import Features, Table
from travis.decoding.listed import (
    calls_it_idiom,
    kinds_of,
    never_literal,
    of_entries,
    of_tagged_entries,
)
from travis.support.logistic import sigmoid
from travis.support.stored import Stored

Weights = dict[str, float]
# What the input gave: lemmas and POS, a tree too, or nothing but forms.
View = Literal["analysed", "tree", "forms"]
VIEWS: tuple[View, ...] = get_args(View)


class Untaught(Stored):
    """The reranker's weights for the categories that a language's dev data does not annotate.

    The language's own weights were fit to its lexicon of other categories, and would silence these.
    """

    # The categories that it does annotate.
    scope: list[str]
    # For the matches of its lexicon, and for the rest.
    known: Weights
    unknown: Weights


class Reranker(Stored):
    """The weights of a logistic regression on a candidate's features, for each `View`."""

    weights: Weights = {}
    # Without lemmas or POS, the lexicon deserves less trust.
    weights_from_forms: Weights = {}
    weights_with_tree: Weights | None = None
    # The weights for the categories that the language's dev data does not annotate.
    elsewhere: Untaught | None = None

    def weights_for(self, view: View) -> Weights:
        if view == "forms":
            return self.weights_from_forms
        return (self.weights_with_tree if view == "tree" else None) or self.weights

    def is_taught(self, table: Table) -> np.ndarray:
        """Tell for each row whether the language's dev data annotates its category."""
        scope = self.elsewhere.scope if self.elsewhere else table.names
        return table.by_category(name in scope for name in table.names)

    def probabilities(self, table: Table, views: np.ndarray, priors: Weights) -> np.ndarray:
        """Return each row's probability of being an expression.

        `views` has each row's index into `VIEWS`. `priors` stand in for missing weights.
        """
        sets, set_of_row = [priors | self.weights_for(view) for view in VIEWS], views
        if self.elsewhere:
            set_of_row = np.where(self.is_taught(table), views, len(sets) + table.known)
            sets += [priors | self.elsewhere.unknown, priors | self.elsewhere.known]
        return sigmoid(log_odds(table.features, sets, set_of_row))


class SpanClassifier(Stored):
    """A logistic regression on the mean state of a span's words, and that of the words around it.

    It knows no language and no idiom by name, and so carries over to those that it never met.
    """

    inside: list[float]
    around: list[float]
    bias: float
    context_words: int = 8

    @cached_property
    def _matrix(self) -> np.ndarray:
        return np.array([self.inside, self.around], np.float32).T

    def log_odds(self, table: Table, rows: np.ndarray) -> np.ndarray:
        """Return the log-odds that the use in each of these rows is idiomatic.

        As the classifier is linear, each word's state is reduced to two numbers before pooling.
        """
        text, scores = table.text, np.zeros((len(table.text), 2))
        for number in np.unique(table.sentence[rows]).tolist():
            states, start = text.contexts[number].states, text.starts[number]
            assert states is not None
            scores[start : start + len(states)] = states @ self._matrix
        start = text.starts[table.sentence[rows]]
        bounds = start, start + text.lengths[table.sentence[rows]]
        inside, around = pooled(scores, table.words[rows], bounds, self.context_words)
        return self.bias + inside[:, 0] + around[:, 1]


class CandidateScores(NamedTuple):
    """The answers to both questions for each row of a table, as probabilities."""

    # Whether it is an expression, by the reranker and by being listed.
    reranked: np.ndarray
    listed: np.ndarray
    # Whether the use is idiomatic. That is 1 where the question is not asked.
    idiomatic: np.ndarray
    # Whether it is known to be an idiom. A literal "ice cream" is still a compound.
    is_idiom: np.ndarray

    @property
    def expression(self) -> np.ndarray:
        """The probability of being an expression, for which either kind of evidence is enough."""
        return self.reranked + (1 - self.reranked) * self.listed

    @property
    def if_literal(self) -> np.ndarray:
        """The confidence that is left where the use is literal."""
        return self.reranked * ~self.is_idiom

    @property
    def confidence(self) -> np.ndarray:
        """The probability of being an MWE in this use, whether that is idiomatic or literal."""
        return self.idiomatic * self.expression + (1 - self.idiomatic) * self.if_literal


class IdiomScorer(Stored):
    """The span classifier and the weights of listed entries, in a model trained on a mix."""

    classifier: SpanClassifier
    # Where the tagger was taught a category, a general dictionary only adds to what it sees. For
    # other categories, and for what a list calls an idiom, the tagger's silence is no evidence.
    entry_weights: Weights = {}
    entry_weights_if_taught: Weights = {}
    # The log-odds that a use is idiomatic before it is read, for an entry that is never literal.
    never_literal_prior: float = 0.0

    def scores(self, table: Table, reranked: np.ndarray, is_taught: np.ndarray) -> CandidateScores:
        """Combine the reranker's probabilities with those of the lists and the classifier."""
        features, needs_tagger = entry_features(table, is_taught)
        sets = [self.entry_weights, self.entry_weights_if_taught]
        listed = sigmoid(log_odds(features, sets, needs_tagger.astype(int))) * (
            kinds_of(table) != ""
        )
        is_known_idiom, is_asked = may_be_literal(table)
        prior = self.never_literal_prior * never_literal(table)
        idiomatic = np.where(is_asked, sigmoid(prior + table.features["idiomatic"]), 1.0)
        # The reranker was fit on the rows of the tagger and the lexicon, and has no say on others.
        return CandidateScores(reranked * table.is_reranked, listed, idiomatic, is_known_idiom)

    def describe(self, table: Table) -> Features:
        """Return the classifier's log-odds, for the rows that may be idioms."""
        is_possible = table.by_category(map(is_idiom, table.names)) & (table.length > 1)
        rows, values = np.flatnonzero(is_possible | may_be_literal(table)[1]), np.zeros(len(table))
        values[rows] = self.classifier.log_odds(table, rows)
        is_verbal = table.by_category(in_edition_2(name) == "VID" for name in table.names)
        return {
            "idiomatic": values,
            "idiomatic_if_verbal": values * is_verbal,
            "idiomatic_if_known": values * table.known,
        }


def entry_features(table: Table, is_taught: np.ndarray) -> tuple[Features, np.ndarray]:
    """Return the features of being listed, and the rows for `entry_weights_if_taught`."""
    features = of_entries(table) | of_tagged_entries(table)
    return features, is_taught & ~features["vouched"]


def may_be_literal(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that are known idioms, and those whose use the span classifier judges."""
    kinds = kinds_of(table)
    is_verbal_idiom = table.by_category(in_edition_2(name) == "VID" for name in table.names)
    may_be_idiom = table.by_category(map(is_idiom, table.names))
    is_known_idiom = (is_verbal_idiom & (kinds != "")) | (may_be_idiom & (kinds == "idiom"))
    is_asked = is_known_idiom.copy()
    is_asked[[row for row, hit in table.hits.items() if calls_it_idiom(hit.entry)]] = True
    return is_known_idiom, is_asked


def log_odds(
    features: Features, sets: Sequence[Mapping[str, float]], chosen: np.ndarray
) -> np.ndarray:
    """Sum each row's features, with the set of weights that `chosen` names for it."""
    # A matrix product would add in an order that depends on the number of rows.
    total = np.zeros(len(chosen))
    for name, values in features.items():
        total += np.array([weights.get(name, 0.0) for weights in sets])[chosen] * values
    return total


def pooled(
    states: np.ndarray, words: np.ndarray, bounds: tuple[np.ndarray, np.ndarray], context: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of each span's states, and that of the others within `context` words.

    `words` is as in `Table`, and `bounds` has where each span's sentence starts and ends.
    """
    is_word = (np.diff(words, axis=1, prepend=-1) > 0)[:, :, None]
    inside, length = (states[words] * is_word).sum(axis=1, dtype=float), is_word.sum(axis=1)
    start = np.maximum(words[:, 0] - context, bounds[0])
    end = np.minimum(words[:, -1] + context + 1, bounds[1])
    sums = np.cumsum(np.vstack([np.zeros(states.shape[1]), states]), axis=0)
    words_around = np.maximum((end - start)[:, None] - length, 1)
    return inside / length, (sums[end] - sums[start] - inside) / words_around
