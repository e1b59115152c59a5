"""The last word on each candidate: the reranker's, a dictionary's and the span classifier's."""

from collections.abc import Sequence

from travis.decoding.candidates import Context
from travis.decoding.cases import Case, add_span_score
from travis.decoding.scorer import Weights, score
from travis.decoding.spans import SpanClassifier
from travis.language.facts import base_code
from travis.sentence import MWE
from travis.support.logistic import LEAST_CONFIDENCE
from travis.support.stored import Stored

# Of the listed phrases in ready's dev data, in languages without twins, annotators marked so many.
_PHRASE_CONFIDENCE = 0.52


class IdiomJudge(Stored):
    classifier: SpanClassifier
    # For candidates on a user's own list, in a general dictionary, and in neither.
    chosen: Weights
    listed: Weights
    unlisted: Weights
    # Those in which the classifier has met literal uses. In others it calls far too many literal.
    twin_languages: list[str] = []

    def confidence(self, case: Case, language: str | None) -> float:
        if case.is_headword:
            confidence = score(case.features, self.listed)
        elif case.may_be_idiom and case.confidence is not None:
            confidence = score(case.features, self.unlisted)
        else:
            confidence = case.confidence or 0.0
        if case.is_phrase and base_code(language) not in self.twin_languages:
            confidence = max(confidence, _PHRASE_CONFIDENCE)
        # Putting an expression on one's own list never makes it less likely.
        return max(confidence, score(case.features, self.chosen)) if case.is_chosen else confidence

    def likely(self, cases: Sequence[Case], language: str | None) -> list[MWE]:
        """For cases that have their span scores."""
        variants: dict[tuple[int, ...], list[tuple[float, Case]]] = {}
        for case in cases:
            own = variants.setdefault(case.variant_of or case.positions, [])
            own.append((self.confidence(case, language), case))
        mwes = []
        for own in variants.values():
            top, best = max(own, key=lambda pair: pair[0])
            name = best.name or next((case.name for _, case in own if case.name), None)
            # They exclude each other, but were judged apart, and so may add up to more than 1.
            if (confidence := max(top, min(sum(p for p, _ in own), 0.99))) >= LEAST_CONFIDENCE:
                mwes.append(MWE(best.positions, best.category, confidence, name))
        return mwes

    def judge(self, cases: Sequence[Case], context: Context) -> list[MWE]:
        if judged := [case for case in cases if case.is_judged]:
            assert context.states is not None
            scores = self.classifier.log_odds(context.states, [case.positions for case in judged])
            for case, log_odds in zip(judged, scores, strict=True):
                add_span_score(case, log_odds)
        return self.likely(cases, context.sentence.language)
