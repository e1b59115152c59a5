"""The training lexicon as a source: its matches, and how much other candidates resemble them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import log1p

from travis.decoding.candidates import Candidate, Context, Source
from travis.decoding.tags import SUPPORT, logit
from travis.lexicon.lemmatizer import AnalysedSentence
from travis.lexicon.lexicon import Lexicon, pos_pattern

# Above all that the tagger's heads can give, so that a seen MWE keeps its category.
CATEGORY_SCORE = 10.0
CONFIDENCE = "lexicon_confidence"


class LexiconSource(Source):
    prior_weights = {
        "known": 1.5,
        "lexicon": 0.7,
        "tagger_if_known": -0.3,
        "known_rival": -1.0,
        "shape": 0.2,
        "new_shape": -0.5,
        "most_typical_word": 0.1,
        "least_typical_word": 0.0,
    }

    lexicon: Lexicon

    def propose(self, context: Context) -> Iterable[Candidate]:
        for mwe in self.lexicon.candidates(context.analysis):
            confidence = mwe.confidence or 0.0
            features = {"known": 1.0, "lexicon": logit(confidence), CONFIDENCE: confidence}
            yield Candidate(mwe.positions, {mwe.category: CATEGORY_SCORE}, features)

    def describe(self, context: Context, candidates: Sequence[Candidate]) -> None:
        strongest: dict[int, float] = defaultdict(float)
        for candidate in candidates:
            for position in candidate.positions if "known" in candidate.features else ():
                strongest[position] = max(strongest[position], candidate.features[CONFIDENCE])
        for candidate in candidates:
            positions, features = candidate.positions, candidate.features
            if "known" in features:
                features["tagger_if_known"] = logit(features.get(SUPPORT, 0.0))
            else:
                features["known_rival"] = max(strongest[position] for position in positions)
                features.update(self._resemblance(context.analysis, positions))

    def _resemblance(
        self, analysis: AnalysedSentence, positions: Sequence[int]
    ) -> dict[str, float]:
        lexicon = self.lexicon
        count = lexicon.pos_patterns.get(pos_pattern(analysis, positions), 0)
        uses = (lexicon.lemma_counts.get(analysis.lemmas[p], (0, 0)) for p in positions)
        typical = [log1p(20 * as_part / (total + 2)) for total, as_part in uses]
        return {
            "shape": log1p(100 * min(count / (len(lexicon.entries) + 1), 1.0)) - 2,
            "new_shape": float(count == 0),
            "most_typical_word": max(typical) - 2,
            "least_typical_word": min(typical),
        }
