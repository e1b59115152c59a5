"""Finding sets of lemmas in a sentence, in any order and across gaps."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, product

from travis.sentence import gap_size

Key = tuple[str, ...]
# Only the nearest words are tried, and only so many ways, which keeps time linear.
_MOST_WAYS = 16


def key_of(lemmas: Sequence[str], positions: Sequence[int]) -> Key:
    return tuple(sorted(lemmas[position] for position in positions))


class Matcher:
    def __init__(self, frequencies: Mapping[str, int], longest_gap: int) -> None:
        self._frequencies = frequencies
        self._longest_gap = longest_gap
        self._by_anchor: dict[str, list[tuple[Key, list[tuple[str, int]]]]] = {}

    def add(self, key: Key) -> None:
        """File an expression under its rarest lemma, so that few words trigger a search."""
        anchor = min(key, key=lambda lemma: self._frequencies.get(lemma, 0))
        others = Counter(key) - Counter([anchor])
        self._by_anchor.setdefault(anchor, []).append((key, list(others.items())))

    def find(self, lemmas: Sequence[str]) -> dict[tuple[int, ...], Key]:
        places: dict[str, list[int]] = defaultdict(list)
        for position, lemma in enumerate(lemmas):
            places[lemma].append(position)
        found = {}
        for anchor, own_places in places.items():
            for key, others in self._by_anchor.get(anchor, ()):
                if all(lemma in places for lemma, _ in others):
                    for position in own_places:
                        for positions in self._around(position, others, places):
                            found[positions] = key
        return found

    def _around(
        self, anchor: int, others: list[tuple[str, int]], places: Mapping[str, list[int]]
    ) -> Iterator[tuple[int, ...]]:
        choices = []
        for lemma, needed in others:
            at = bisect_left(places[lemma], anchor)
            near = [p for p in places[lemma][max(at - needed, 0) : at + needed + 1] if p != anchor]
            near.sort(key=lambda position: abs(position - anchor))
            choices.append(list(islice(combinations(near, needed), _MOST_WAYS)))
        for choice in islice(product(*choices), _MOST_WAYS):
            positions = tuple(sorted([anchor, *chain.from_iterable(choice)]))
            if gap_size(positions) <= self._longest_gap:
                yield positions
