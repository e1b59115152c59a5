"""The features of `TreeSource`, as a column for all candidates."""

import numpy as np

from travis.decoding.arrays.features import Features
from travis.decoding.arrays.table import Table
from travis.decoding.arrays.words import Words
from travis.decoding.trees import TreeSource, relation_of
from travis.support.ragged import distinct_rows


def of_trees(table: Table, words: Words, source: TreeSource, parsed: np.ndarray) -> Features:
    """`parsed` says of each sentence whether its tree counts."""
    tokens = [token for context in words.contexts for token in context.sentence.tokens]
    heads = np.array([-1 if token.head is None else token.head for token in tokens])
    heads = np.where(heads < 0, -1, heads + words.starts[words.sentence])
    heads[~parsed[words.sentence]] = -1
    own_heads = heads[table.words]
    is_inner = _among(own_heads, table.words)
    is_outer = table.is_word & ~is_inner

    # As a bridge, an outer head takes in the words that it heads, and may bring its own.
    taken_in = ((own_heads[:, :, None] == own_heads[:, None, :]) & is_outer[:, None, :]).sum(axis=2)
    above, outer = heads[own_heads], is_outer.sum(axis=1, keepdims=True)
    left = outer - taken_in + ~(_among(above, table.words) | (above == own_heads))
    is_bridged = (is_outer & (own_heads >= 0) & (left == 1)).any(axis=1)
    link = np.where(outer[:, 0] <= 1, 0, 2 - is_bridged)

    distinct: dict[tuple[str, str], int] = {}
    kind = [distinct.setdefault((token.upos, token.deprel), len(distinct)) for token in tokens]
    texts = [(f"{tag}/", f"{tag}/{relation_of(deprel)}") for tag, deprel in distinct]
    names, kinds = np.unique(texts, return_inverse=True)
    kinds, spellings = kinds.reshape(-1, 2)[kind], names.tolist()
    cells = np.where(table.is_word, kinds[table.words, is_inner.astype(int)], -1)
    patterns, pattern = distinct_rows(np.sort(cells, axis=1))
    spelled = (" ".join([spellings[n] for n in row if n >= 0]) for row in patterns.tolist())
    count = np.array([source.patterns.get(text, 0) for text in spelled])[pattern]

    total, counts = sum(source.links), parsed[words.sentence[table.words[:, 0]]]
    return {
        "link": counts * (np.log((np.array(source.links)[link] + 1) / (total + 3)) + 0.5),
        "relations": counts * (np.log1p(100 * count / max(total, 1)) - 2),
        "new_relations": counts & (count == 0),
    }


def _among(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return (values[:, :, None] == rows[:, None, :]).any(axis=2)
