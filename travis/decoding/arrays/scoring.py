"""Many sentences' logits to their candidates with the reranker's confidences."""

from collections.abc import Sequence

import numpy as np

from travis.decoding.arrays import features as described
from travis.decoding.arrays.table import Table, propose
from travis.decoding.arrays.trees import of_trees
from travis.decoding.arrays.words import Words
from travis.decoding.candidates import Context
from travis.decoding.categories import CategorySource
from travis.decoding.decoder import Decoder
from travis.decoding.neighbours import NeighbourSource
from travis.decoding.scorer import Scored, View
from travis.decoding.seen import LexiconSource
from travis.decoding.tags import TagSource
from travis.decoding.trees import TreeSource
from travis.support.logistic import sigmoid

_ON_ARRAYS = {TagSource, LexiconSource, TreeSource, CategorySource, NeighbourSource}
_VIEWS: tuple[View, ...] = ("analysed", "tree", "forms")


def score_all(decoder: Decoder, contexts: Sequence[Context]) -> list[list[Scored]]:
    """What `Decoder.scored` gives each sentence, which is also the way for any other source.

    A sentence's answer does not depend on the others.
    """
    kinds = [type(source) for source in decoder.sources]
    if not _ON_ARRAYS.issuperset(kinds) or len(set(kinds)) < len(kinds):
        return [decoder.scored(decoder.propose_in(context)) for context in contexts]
    lexicon, trees, tagged = decoder.lexicon, decoder.decoding.trees, decoder.label_set.categories
    names = [*tagged, *sorted(lexicon.categories.difference(tagged) if lexicon else ())]
    words = Words(contexts, decoder.label_set)
    if not (table := propose(words, decoder.decoding, lexicon, names)):
        return [[] for _ in contexts]
    parsed = np.array([bool(trees and trees.can_read(context)) for context in contexts])
    features = described.of_tags(table, words)
    if lexicon:
        features |= described.of_lexicon(table, words, lexicon)
    if trees and parsed.any():
        features |= of_trees(table, words, trees, parsed)
    if CategorySource in kinds:
        features |= described.of_categories(table, names)
    if NeighbourSource in kinds:
        features |= described.of_neighbours(table, words)
    views = np.where([context.analysis.guessed for context in contexts], 2, parsed)
    views = views[words.sentence[table.words[:, 0]]]
    return _by_sentence(table, words, names, _confidences(decoder, table, features, views, names))


def _confidences(
    decoder: Decoder,
    table: Table,
    features: described.Features,
    views: np.ndarray,
    names: Sequence[str],
) -> np.ndarray:
    sets, chosen = [decoder.weights(view) for view in _VIEWS], views
    if elsewhere := decoder.decoding.elsewhere:
        in_scope = np.array([name in elsewhere.scope for name in names])[table.category]
        chosen = np.where(in_scope, views, len(sets) + table.known)
        sets += [elsewhere.unknown, elsewhere.known]
    weights = np.array([[own.get(name, 0.0) for own in sets] for name in features])
    # A matrix product would add in an order that depends on the number of rows.
    total = np.zeros(len(table))
    for own, values in zip(weights, features.values(), strict=True):
        total += own[chosen] * values
    return sigmoid(total)


def _by_sentence(
    table: Table, words: Words, names: Sequence[str], confidences: np.ndarray
) -> list[list[Scored]]:
    sentence = words.sentence[table.words[:, 0]]
    positions = table.words - words.starts[sentence, None]
    columns = sentence, positions, table.length, table.category, confidences, table.known
    found: list[list[Scored]] = [[] for _ in words.contexts]
    for number, own, length, category, confidence, known in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        found[number].append((tuple(own[:length]), names[category], confidence, known))
    return found
