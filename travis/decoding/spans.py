"""The span classifier: from the encoder's states, whether some words are used idiomatically."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from travis.support.stored import Stored

_CONTEXT_WORDS = 8


def pooled(rows: np.ndarray, positions: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the span's rows, and that of the words around it."""
    inside = rows[list(positions)].sum(axis=0)
    around = rows[max(positions[0] - _CONTEXT_WORDS, 0) : positions[-1] + _CONTEXT_WORDS + 1]
    others = max(len(around) - len(positions), 1)
    return inside / len(positions), (around.sum(axis=0) - inside) / others


class SpanClassifier(Stored):
    """A logistic regression on `pooled` states. It knows no language and no idiom by name."""

    inside: list[float]
    around: list[float]
    bias: float

    @classmethod
    def fit(
        cls, features: np.ndarray, labels: np.ndarray, weights: np.ndarray, strength: float
    ) -> "SpanClassifier":
        """Each row of `features` is the two parts of `pooled`, end to end."""
        from sklearn.linear_model import LogisticRegression

        mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
        fitted = LogisticRegression(C=1 / strength, max_iter=300)
        fitted.fit((features - mean) / spread, labels, weights / weights.mean())
        slopes = fitted.coef_[0].astype(float) / spread
        inside, around = (part.round(6).tolist() for part in np.split(slopes, 2))
        return cls(inside=inside, around=around, bias=float(fitted.intercept_[0] - slopes @ mean))

    @cached_property
    def _matrix(self) -> np.ndarray:
        return np.array([self.inside, self.around], np.float32).T

    def of_pooled(self, states: np.ndarray) -> float:
        return self.bias + float(states.astype(np.float32) @ self._matrix.T.ravel())

    def log_odds(self, states: np.ndarray, spans: Sequence[Sequence[int]]) -> list[float]:
        """Being linear, it needs two numbers for each word, however many spans there are."""
        inside, around = (states @ self._matrix).T.tolist()
        scores = []
        for span in spans:
            near = around[max(span[0] - _CONTEXT_WORDS, 0) : span[-1] + _CONTEXT_WORDS + 1]
            others = (sum(near) - sum([around[p] for p in span])) / max(len(near) - len(span), 1)
            scores.append(self.bias + sum([inside[p] for p in span]) / len(span) + others)
        return scores
