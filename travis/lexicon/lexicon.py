"""The expressions of the training data, with the probability that a match is really one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from travis.files import write_json
from travis.lexicon import features as cues
from travis.lexicon.lemmatizer import AnalysedSentence, LookupLemmatizer
from travis.lexicon.lists import Expression
from travis.lexicon.matching import Key, Matcher, key_of
from travis.logistic import choose_threshold, fit_logistic, sigmoid
from travis.scoring.scorer import word_sets
from travis.sentence import MWE, Sentence
from travis.storage.model_folder import ModelFolder, Stored

FILE = "lexicon.json"
Counts = dict[str, list[int]]


def pos_pattern(analysis: AnalysedSentence, positions: Sequence[int]) -> str:
    return " ".join(analysis.tags[position] for position in positions)


class Lexicon(Stored):
    glossary: LookupLemmatizer
    longest_gap: int
    entries: list[tuple[Key, str]]
    # For each lemma of an entry: its count in training, and how often it was part of an MWE.
    lemma_counts: dict[str, tuple[int, int]]
    # How many training MWEs had each sequence of POS.
    shapes: dict[str, int]
    cue_counts: Counts = {}
    weights: list[float] = list(cues.PRIOR_WEIGHTS)
    threshold: float = 0.5

    @classmethod
    def fit(cls, sentences: Sequence[Sentence], longest_gap: int = 20) -> "Lexicon":
        glossary = LookupLemmatizer.fit(sentences)
        analyses = [glossary.read(sentence) for sentence in sentences]
        categories: dict[Key, Counter[str]] = defaultdict(Counter)
        shapes: Counter[str] = Counter()
        as_part: Counter[str] = Counter()
        for sentence, analysis in zip(sentences, analyses, strict=True):
            as_part.update(
                analysis.lemmas[p] for p in {p for m in sentence.mwes for p in m.positions}
            )
            for mwe in sentence.mwes:
                categories[key_of(analysis.lemmas, mwe.positions)][mwe.category] += 1
                shapes[pos_pattern(analysis, mwe.positions)] += 1
        totals = Counter(lemma for analysis in analyses for lemma in analysis.lemmas)
        widest = max((mwe.gap for sentence in sentences for mwe in sentence.mwes), default=0)
        lexicon = cls(
            glossary=glossary,
            longest_gap=min(longest_gap, widest + 2),
            entries=[(key, counts.most_common(1)[0][0]) for key, counts in categories.items()],
            lemma_counts={lemma: (totals[lemma], as_part[lemma]) for lemma in sorted(as_part)},
            shapes=shapes,
        )
        lexicon._weigh_cues(sentences, analyses, {key: n.total() for key, n in categories.items()})
        return lexicon

    def _weigh_cues(
        self, sentences: Sequence[Sentence], analyses: list[AnalysedSentence], uses: dict[Key, int]
    ) -> None:
        """Each match is judged as if its sentence had not been seen, so no dev set is needed."""
        judged = []
        for sentence, analysis in zip(sentences, analyses, strict=True):
            gold = word_sets(sentence)
            matches = self._matches(analysis)
            own: Counts = {}
            for match in matches:
                for cue in (*match.cues, *match.gap_cues):
                    for counts in (own, self.cue_counts):
                        counts.setdefault(cue, [0, 0])[match.positions in gold] += 1
            here = Counter(key_of(analysis.lemmas, mwe.positions) for mwe in sentence.mwes)
            judged += [(m, own, m.positions in gold) for m in matches if uses[m.key] > here[m.key]]
        rows = [cues.features(match, self.cue_counts, own) for match, own, _ in judged]
        labels = [is_real for _, _, is_real in judged]
        prior = np.array(cues.PRIOR_WEIGHTS)
        self.weights = fit_logistic(rows, labels, prior, np.full(len(prior), 5.0))
        outcomes = list(zip(self._probabilities(rows), labels, strict=True))
        self.threshold = choose_threshold(outcomes, sum(uses.values()))

    @cached_property
    def _categories(self) -> dict[Key, str]:
        return dict(self.entries)

    @cached_property
    def _matcher(self) -> Matcher:
        matcher = Matcher(
            {k: counts[0] for k, counts in self.lemma_counts.items()}, self.longest_gap
        )
        for key in self._categories:
            matcher.add(key)
        return matcher

    def _matches(self, analysis: AnalysedSentence) -> list[cues.Match]:
        return list(cues.describe(self._matcher.find(analysis.lemmas), analysis, self._categories))

    def _probabilities(self, rows: list[list[float]]) -> list[float]:
        return sigmoid(np.array(rows) @ self.weights).tolist() if rows else []

    def candidates(self, analysis: AnalysedSentence) -> list[MWE]:
        matches = self._matches(analysis)
        rows = [cues.features(match, self.cue_counts, {}) for match in matches]
        pairs = zip(matches, self._probabilities(rows), strict=True)
        return [MWE(match.positions, match.category, p) for match, p in pairs]

    def add(self, expressions: Iterable[Expression]) -> None:
        """A user's expressions count as seen a few times, in their order and with small gaps."""
        for words, category in expressions:
            key = tuple(sorted(words))
            if key not in self._categories:
                self._matcher.add(key)
                for cue in cues.listed(words):
                    self.cue_counts[cue] = [0, 3]
            self._categories[key] = category

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, self.model_dump(), indent=None)

    @classmethod
    def load(cls, folder: ModelFolder) -> "Lexicon":
        lexicon = cls.model_validate(folder.json(FILE))
        if len(lexicon.weights) != len(cues.PRIOR_WEIGHTS):
            raise ValueError(f"{FILE} has the wrong number of weights")
        return lexicon
