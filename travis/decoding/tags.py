"""Candidate MWEs of a sentence, and what the tagger and the lexicon say of each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log, log1p

import numpy as np

from travis.decoding.selection import Constraints
from travis.lexicon.lemmatizer import AnalysedSentence
from travis.lexicon.lexicon import Lexicon, pos_pattern
from travis.sentence import MWE, gap_size
from travis.tagging.label_set import LabelSet
from travis.tagging.lattice import mwe_probabilities

# Each piece of evidence with its weight before dev has had its say.
PRIOR_WEIGHTS = {
    "bias": -0.5,
    "plain_head": 0.3,
    "layered_head": 0.4,
    "weakest_word": 0.1,
    "outranked": 0.2,
    "one_word": -0.5,
    "gap": -0.2,
    "known": 1.5,
    "lexicon": 0.7,
    "tagger_if_known": -0.3,
    "known_rival": -1.0,
    "shape": 0.2,
    "new_shape": -0.5,
    "most_typical_word": 0.1,
    "least_typical_word": 0.0,
}
_FLOOR = 0.004
_MOST_CANDIDATES_PER_WORD = 8
Positions = tuple[int, ...]


def _logit(p: float) -> float:
    p = min(max(p, _FLOOR / 2), 1 - _FLOOR / 2)
    return log(p / (1 - p))


def _head_probabilities(
    begin: np.ndarray, inside: np.ndarray, categories: Sequence[str], constraints: Constraints
) -> dict[Positions, Counter[str]]:
    """The MWEs that one head's layers suggest, with their probability in each category."""
    found: dict[Positions, Counter[str]] = defaultdict(Counter)
    tagged = begin + inside
    for column in np.flatnonzero(begin.max(axis=0) > _FLOOR / 2).tolist():
        rows = np.flatnonzero(tagged[:, column] > _FLOOR / 2)
        other = np.maximum(1 - tagged[rows, column], 1e-6)
        category = categories[column]
        probabilities = mwe_probabilities(
            rows.tolist(),
            np.log(begin[rows, column] / other + 1e-12).tolist(),
            np.log(inside[rows, column] / other + 1e-12).tolist(),
            longest_step=constraints.longest_step,
            one_word=category in constraints.one_word_categories,
            most_words=constraints.most_words,
            floor=_FLOOR,
        )
        for positions, probability in probabilities.items():
            found[positions][category] += probability  # type: ignore[assignment]
    return dict(found)


def gather(
    logits: np.ndarray,
    label_set: LabelSet,
    constraints: Constraints,
    lexicon: Lexicon | None,
    analysis: AnalysedSentence | None,
) -> tuple[list[MWE], list[list[float]]]:
    """The candidates, and for each a row of evidence in the order of `PRIOR_WEIGHTS`."""
    tags, layers = label_set.probabilities(logits)
    plain = _head_probabilities(tags[:, 1::2], tags[:, 2::2], label_set.categories, constraints)
    layered, in_any = plain, 1 - tags[:, 0]
    if label_set.layers:
        names = [layer.category for layer in label_set.layers]
        layered = _head_probabilities(layers[:, :, 1], layers[:, :, 2], names, constraints)
        in_any = (in_any + 1 - layers[:, :, 0].prod(axis=1)) / 2
    known = {m.positions: m for m in lexicon.candidates(analysis)} if lexicon and analysis else {}

    nothing: Counter[str] = Counter()
    votes = {p: plain.get(p, nothing) + layered.get(p, nothing) for p in (*plain, *layered, *known)}
    support = {positions: min(own.total() / 2, 1.0) for positions, own in votes.items()}
    strongest: dict[int, float] = defaultdict(float)
    strongest_known: dict[int, float] = defaultdict(float)
    depth: Counter[int] = Counter()
    candidates, rows = [], []
    for positions, match in known.items():
        for position in positions:
            strongest_known[position] = max(strongest_known[position], match.confidence or 0.0)
    for positions in sorted(votes, key=lambda p: -support[p]):
        entry = known.get(positions)
        if not entry and max(depth[p] for p in positions) >= _MOST_CANDIDATES_PER_WORD:
            continue
        depth.update(positions)
        for position in positions:
            strongest[position] = max(strongest[position], support[positions])
        tagger = _logit(support[positions])
        row = [
            1.0,
            _logit(plain.get(positions, nothing).total()),
            _logit(layered.get(positions, nothing).total()),
            _logit(float(min(in_any[p] for p in positions))),
            log((support[positions] + 0.02) / (max(strongest[p] for p in positions) + 0.02)),
            float(len(positions) == 1),
            log1p(gap_size(positions)),
        ]
        if entry:
            row += [1.0, _logit(entry.confidence or 0.0), tagger, 0.0, 0.0, 0.0, 0.0, 0.0]
        else:
            row += [0.0, 0.0, 0.0, max(strongest_known[p] for p in positions)]
            row += _likeness(positions, lexicon, analysis) if lexicon and analysis else [0.0] * 4
        category = entry.category if entry else votes[positions].most_common(1)[0][0]
        candidates.append(MWE(positions, category))
        rows.append(row)
    return candidates, rows


def _likeness(positions: Positions, lexicon: Lexicon, analysis: AnalysedSentence) -> list[float]:
    """How much an unseen candidate resembles the training MWEs in its POS and its words."""
    count = lexicon.shapes.get(pos_pattern(analysis, positions), 0)
    share = count / (len(lexicon.entries) + 1)
    uses = (lexicon.lemma_counts.get(analysis.lemmas[p], (0, 0)) for p in positions)
    typical = [log1p(20 * as_part / (total + 2)) for total, as_part in uses]
    return [log1p(100 * min(share, 1.0)) - 2, float(count == 0), max(typical) - 2, min(typical)]
