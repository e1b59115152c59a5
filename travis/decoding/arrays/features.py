"""The features of the built-in sources, as a column for all candidates."""

from collections.abc import Sequence
from math import log1p

import numpy as np

from travis.categories import group_of, in_edition_2
from travis.decoding.arrays.table import Table
from travis.decoding.arrays.words import Words
from travis.decoding.tags import FLOOR
from travis.lexicon.lexicon import Lexicon
from travis.support.ragged import distinct_rows, greatest_by, ranges

Features = dict[str, np.ndarray]


def _logit(p: np.ndarray) -> np.ndarray:
    p = np.clip(p.astype(float), FLOOR / 2, 1 - FLOOR / 2)
    return np.log(p / (1 - p))


def _strongest_rival(table: Table, values: np.ndarray, words: Words) -> np.ndarray:
    """The greatest value of any row at one of a row's words, its own included."""
    row, word = table.uses
    return greatest_by(word, values[row], len(words))[table.words].max(axis=1)


def of_tags(table: Table, words: Words) -> Features:
    rival = _strongest_rival(table, table.support, words)
    return {
        "bias": np.ones(len(table)),
        "plain_head": _logit(table.plain),
        "layered_head": _logit(table.layered),
        "weakest_word": _logit(words.in_any[table.words].min(axis=1)),
        "outranked": np.log((table.support + 0.02) / (rival + 0.02)),
        "one_word": table.length == 1,
        "gap": np.log1p(table.gap),
    }


def of_lexicon(table: Table, words: Words, lexicon: Lexicon) -> Features:
    analyses = [context.analysis for context in words.contexts]
    uses = (lexicon.lemma_counts.get(lemma, (0, 0)) for own in analyses for lemma in own.lemmas)
    typical = np.array([log1p(20 * as_part / (total + 2)) for total, as_part in uses])[table.words]
    numbers: dict[str, int] = {}
    tags = np.array([numbers.setdefault(tag, len(numbers)) for own in analyses for tag in own.tags])
    patterns, pattern = distinct_rows(np.where(table.is_word, tags[table.words], -1))
    names = list(numbers)
    texts = (" ".join([names[n] for n in row if n >= 0]) for row in patterns.tolist())
    count = np.array([lexicon.pos_patterns.get(text, 0) for text in texts])[pattern]
    if_unknown = {
        "known_rival": _strongest_rival(table, table.lexicon, words),
        "shape": np.log1p(100 * np.minimum(count / (len(lexicon.entries) + 1), 1.0)) - 2,
        "new_shape": count == 0,
        "most_typical_word": typical.max(axis=1) - 2,
        "least_typical_word": typical.min(axis=1),
    }
    return {
        "known": table.known,
        "lexicon": _logit(table.lexicon) * table.known,
        "tagger_if_known": _logit(table.support) * table.known,
        **{name: values * ~table.known for name, values in if_unknown.items()},
    }


def of_categories(table: Table, names: Sequence[str]) -> Features:
    verbal = np.array([group_of(name) == "verbal" for name in names])[table.category]
    features = {
        "verbal": verbal,
        "verbal_if_known": verbal & table.known,
        "length": np.minimum(table.length, 5) - 2,
    }
    kinds, gap = np.array([in_edition_2(name) for name in names]), np.log1p(table.gap)
    for kind in np.unique(kinds[np.unique(table.category)]):
        features[f"is:{kind}"] = own = (kinds == kind)[table.category]
        features[f"gap:{kind}"] = gap * own
    return features


def of_neighbours(table: Table, words: Words) -> Features:
    support, gap = _logit(table.support), np.log1p(table.gap)
    return {
        **_of_words(table, words),
        **_of_rivals(table),
        "likely": np.maximum(support, 0.0),
        "unlikely": np.maximum(-support - 3, 0.0),
        "heads_differ": abs(_logit(table.plain) - _logit(table.layered)) / 2,
        "tagger_by_gap": support * gap / 3,
        "known_by_gap": table.known * gap,
        "any_gap": table.gap > 0,
    }


def _of_words(table: Table, words: Words) -> Features:
    plain, first, last = words.plain, table.words[:, 0], table.words[:, -1]
    # The last column is for the categories that the tagger lacks.
    shares = np.column_stack([plain[:, 1::2] + plain[:, 2::2], words.in_any])
    column = np.minimum(table.category, shares.shape[1] - 1)
    own, inside = shares[table.words, column[:, None]], plain[:, 2::2].sum(axis=1)
    inside = inside[table.words[:, 1:]].min(axis=1, initial=1.0)

    def strongest(row: np.ndarray, word: np.ndarray, place: str) -> Features:
        return {
            f"category_{place}": greatest_by(row, shares[word, column[row]], len(table)),
            f"any_{place}": greatest_by(row, words.in_any[word], len(table)),
        }

    row, word = ranges(first, (last - first) * (table.gap > 0))
    in_gap = (table.words[row] != word[:, None]).all(axis=1)
    both, beside = np.tile(np.arange(len(table)), 2), np.concatenate([first - 1, last + 1])
    sentence = words.sentence[first]
    exists = np.append(words.sentence, -1)[beside] == sentence[both]
    return {
        "weakest_of_category": _logit(own.min(axis=1)) / 2,
        "strongest_of_category": _logit(own.max(axis=1)) / 2,
        "strongest_word": _logit(words.in_any[table.words].max(axis=1)) / 2,
        "weakest_inside": _logit(np.where(table.length > 1, inside, 0.5)) / 2,
        **strongest(row[in_gap], word[in_gap], "in_gap"),
        **strongest(both[exists], beside[exists], "beside"),
        "sentence_length": np.log(np.minimum(words.lengths[sentence], 100)) - 3,
    }


def _of_rivals(table: Table) -> Features:
    (rows, word), count = table.uses, len(table)
    by_word, users = rows[np.argsort(word, kind="stable")], np.bincount(word)
    use, other = ranges((np.cumsum(users) - users)[word], users[word])
    pairs, shared = np.unique(rows[use] * count + by_word[other], return_counts=True)
    row, rival = np.divmod(pairs, count)
    outer, inner = shared == table.length[row], shared == table.length[rival]
    kinds = {"inner": inner & ~outer, "outer": outer & ~inner, "crossing": ~inner & ~outer}
    features = {
        kind: np.bincount(row, table.support[rival] * chosen, count)
        for kind, chosen in kinds.items()
    }
    for kind in ("inner", "outer"):
        features[f"known_{kind}"] = greatest_by(row, table.lexicon[rival] * kinds[kind], count)
    return features
