"""Categories for the transition system, which finds only word sets."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from travis.lexicon.glossary import Reading
from travis.lexicon.lexicon import shape_of
from travis.lexicon.matching import key_of
from travis.model_folder import Stored
from travis.sentence import Sentence


def _cues(reading: Reading, positions: Sequence[int]) -> list[list[str]]:
    """From the most telling to the least: all the lemmas, each lemma and the POS, nothing."""
    key = key_of(reading.lemmas, positions)
    parts = [f"lemma\t{lemma}" for lemma in key] + [f"tags\t{shape_of(reading, positions)}"]
    return [["lemmas\t" + " ".join(key)], parts, ["any"]]


class Categoriser(Stored):
    counts: dict[str, dict[str, int]]

    @classmethod
    def learn(cls, sentences: Sequence[Sentence], readings: Sequence[Reading]) -> "Categoriser":
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for sentence, reading in zip(sentences, readings, strict=True):
            for mwe in sentence.mwes:
                for cue in (cue for level in _cues(reading, mwe.positions) for cue in level):
                    counts[cue][mwe.category] += 1
        return cls(counts=dict(counts))

    def category(self, reading: Reading, positions: Sequence[int]) -> str:
        votes: dict[str, float] = defaultdict(float)
        for level in _cues(reading, positions):
            for counts in filter(None, map(self.counts.get, level)):
                for category, count in counts.items():
                    votes[category] += count / (sum(counts.values()) + 1)
            if votes:
                break
        return max(votes, key=votes.__getitem__)
