"""What a valid analysis looks like, as learned from training data, and finding the best one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise

from pydantic import Field, field_serializer

from travis.sentence import MWE, Sentence
from travis.support.stored import Stored

# A category may have one-word MWEs if this share of its training MWEs are such.
_ONE_WORD_SHARE = 0.02
_LARGEST_EXACT_GROUP = 24
Overlap = tuple[str, str, str]


class Constraints(Stored):
    longest_step: int = Field(ge=1, le=100)
    most_words: int = Field(ge=1, le=100)
    one_word_categories: set[str]
    overlaps: set[Overlap]

    @field_serializer("one_word_categories", "overlaps")
    def _in_order(self, values: set) -> list:
        return sorted(values)

    @classmethod
    def fit(cls, sentences: Iterable[Sentence]) -> "Constraints":
        mwes: list[MWE] = []
        overlaps: set[Overlap] = set()
        for sentence in sentences:
            mwes += sentence.mwes
            overlaps.update(
                _overlap(sentence.mwes[a], sentence.mwes[b]) for a, b in _sharing(sentence.mwes)
            )
        totals = Counter(mwe.category for mwe in mwes)
        singles = Counter(mwe.category for mwe in mwes if len(mwe.positions) == 1)
        step = max((b - a for mwe in mwes for a, b in pairwise(mwe.positions)), default=1)
        return cls(
            # A little more than was seen, since a sample underestimates a maximum.
            longest_step=min(step + 2, 40),
            most_words=min(max((len(mwe.positions) for mwe in mwes), default=1) + 2, 40),
            one_word_categories={c for c, n in singles.items() if n >= _ONE_WORD_SHARE * totals[c]},
            overlaps=overlaps,
        )

    def may_share_words(self, one: MWE, other: MWE) -> bool:
        return _overlap(one, other) in self.overlaps


def _overlap(one: MWE, other: MWE) -> Overlap:
    inner, outer = sorted((one, other), key=lambda mwe: len(mwe.positions))
    if set(inner.positions) < set(outer.positions):
        return ("nested", inner.category, outer.category)
    return ("partial", min(one.category, other.category), max(one.category, other.category))


def _sharing(mwes: Sequence[MWE]) -> set[tuple[int, int]]:
    """The pairs of indexes whose MWEs have a word in common."""
    users = defaultdict(list)
    for index, mwe in enumerate(mwes):
        for position in mwe.positions:
            users[position].append(index)
    return {pair for indexes in users.values() for pair in combinations(indexes, 2)}


def odds(mwe: MWE) -> float:
    confidence = min(mwe.confidence or 0.0, 0.999)
    return confidence / (1 - confidence)


def best_analysis(candidates: Sequence[MWE], constraints: Constraints) -> list[MWE]:
    """The maximum-weight independent set: the greatest total odds that may stand together.

    Exact for each group of up to 24 clashing candidates; a larger group, which real text does not
    give, is settled greedily so that time stays linear.
    """
    if len(candidates) < 2:
        return list(candidates)
    ranked = sorted(candidates, key=lambda mwe: (-odds(mwe), mwe))
    clashes: list[set[int]] = [set() for _ in ranked]
    for a, b in _sharing(ranked):
        if not constraints.may_share_words(ranked[a], ranked[b]):
            clashes[a].add(b)
            clashes[b].add(a)
    weights = [odds(mwe) for mwe in ranked]

    @cache
    def best_of(group: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
        if not group:
            return 0.0, ()
        first, rest = group[0], group[1:]
        weight, chosen = best_of(tuple(i for i in rest if i not in clashes[first]))
        return max((weight + weights[first], (first, *chosen)), best_of(rest), key=lambda x: x[0])

    kept: set[int] = set()
    for group in _connected(clashes):
        if len(group) <= _LARGEST_EXACT_GROUP:
            kept.update(best_of(group)[1])
            continue
        for index in group:
            if kept.isdisjoint(clashes[index]):
                kept.add(index)
    return sorted(ranked[index] for index in kept)


def _connected(neighbours: list[set[int]]) -> Iterator[tuple[int, ...]]:
    visited: set[int] = set()
    for start in range(len(neighbours)):
        if start in visited:
            continue
        visited.add(start)
        group = [start]
        for node in group:
            new = neighbours[node] - visited
            visited |= new
            group += new
        yield tuple(sorted(group))
