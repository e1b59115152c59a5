"""Fitting the span classifier and the judge of idioms, on candidates that the encoder never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from travis.decoding.cases import Case, add_span_score
from travis.decoding.idioms import IdiomJudge
from travis.decoding.scorer import Weights
from travis.decoding.spans import SpanClassifier
from travis.support.logistic import fit_logistic

_FOLDS = 4
_CLASSIFIER_STRENGTH, _JUDGE_STRENGTH = 3000.0, 2.0
# How much a labelled idiom and a literal use count against a candidate in natural text. Every
# sentence of their corpora has one, so without a list their full weight would cost precision.
_EVEN, _IF_CHOSEN, _IF_UNLISTED = (1.0, 1.0), (3.0, 6.0), (0.2, 0.3)


@dataclass
class Labelled:
    """A span with its pooled states. Without a case, it teaches the span classifier alone."""

    states: np.ndarray
    is_mwe: bool
    # Its corpus, if that labels only idioms and their literal twins, and which expression it is.
    twins: str | None
    expression: str
    case: Case | None = None
    teaches_classifier: bool = True


def _importance(examples: Sequence[Labelled], twins: tuple[float, float]) -> np.ndarray:
    """Each corpus of twins counts as if it had as many literal uses as idiomatic ones."""
    counts = Counter((example.twins, example.is_mwe) for example in examples)

    def weight(example: Labelled) -> float:
        if example.twins is None:
            return 1.0
        total = counts[example.twins, True] + counts[example.twins, False]
        share = total / 2 / counts[example.twins, example.is_mwe]
        return min(share, 4.0) * twins[not example.is_mwe]

    return np.array([weight(example) for example in examples])


def _classifier(examples: Sequence[Labelled], width: int) -> SpanClassifier:
    taught = [example for example in examples if example.teaches_classifier]
    if len({example.is_mwe for example in taught}) < 2:
        return SpanClassifier(inside=[0.0] * width, around=[0.0] * width, bias=0.0)
    states = np.stack([example.states for example in taught]).astype(np.float32)
    labels = np.array([example.is_mwe for example in taught])
    return SpanClassifier.fit(states, labels, _importance(taught, _EVEN), _CLASSIFIER_STRENGTH)


def fold_of(expression: str) -> int:
    return crc32(expression.encode("utf-8", "replace")) % _FOLDS


def fit_classifiers(examples: Sequence[Labelled], width: int) -> list[SpanClassifier]:
    """One for each fold, which has met none of that fold's expressions."""
    folds = [fold_of(example.expression) for example in examples]
    pairs = list(zip(examples, folds, strict=True))
    return [_classifier([e for e, own in pairs if own != fold], width) for fold in range(_FOLDS)]


def score_span(case: Case, states: np.ndarray, classifier: SpanClassifier) -> None:
    add_span_score(case, classifier.of_pooled(states))


def fit_judge(examples: Sequence[Labelled], classifiers: Sequence[SpanClassifier]) -> IdiomJudge:
    """For examples whose cases have their scores from the classifier of their own fold."""
    mean = SpanClassifier(
        inside=np.mean([own.inside for own in classifiers], axis=0).round(6).tolist(),
        around=np.mean([own.around for own in classifiers], axis=0).round(6).tolist(),
        bias=float(np.mean([own.bias for own in classifiers])),
    )
    listed = [example for example in examples if example.case and example.case.hit]
    unlisted = [example for example in examples if example.case and not example.case.hit]
    general = [example for example in listed if example.case and not example.case.is_chosen]
    prior = {"span": 0.5, "reranker": 0.5, "proposed": 1.0}
    return IdiomJudge(
        classifier=mean,
        chosen=_weights(listed, {**prior, "chosen_entry": 1.0}, _IF_CHOSEN),
        listed=_weights(general, prior, _EVEN),
        unlisted=_weights(unlisted, {"reranker": 2.0}, _IF_UNLISTED),
    )


def _weights(examples: Sequence[Labelled], prior: Weights, twins: tuple[float, float]) -> Weights:
    rows = [example.case.features for example in examples if example.case]
    names = sorted({name for row in rows for name in row} | prior.keys())
    fitted = fit_logistic(
        [[row.get(name, 0.0) for name in names] for row in rows],
        [example.is_mwe for example in examples],
        np.array([prior.get(name, 0.0) for name in names]),
        np.full(len(names), _JUDGE_STRENGTH),
        _importance(examples, twins).tolist(),
    )
    return dict(zip(names, fitted, strict=True))
