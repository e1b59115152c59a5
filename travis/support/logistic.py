"""Logistic regression with a prior, and the threshold for its probabilities."""

from collections.abc import Sequence

import numpy as np

# Candidates below this confidence are never shown, whatever the threshold.
LEAST_CONFIDENCE = 0.02
# Where annotators left much unmarked, no cut gives a high precision, and a higher one only loses.
_HIGHEST_CUT = 0.4


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def fit_logistic(
    features: Sequence[Sequence[float]],
    labels: Sequence[bool],
    prior: np.ndarray,
    l2_strength: np.ndarray,
    importance: Sequence[float] | None = None,
) -> list[float]:
    """Logistic regression that is drawn to `prior`, not to zero, so that little data is safe.

    scikit-learn offers no such prior, hence these few steps of Newton's method.
    """
    x = np.array(features, dtype=float).reshape(-1, len(prior))
    y = np.array(labels, dtype=float)
    counts = np.ones(len(y)) if importance is None else np.array(importance)

    def loss(w: np.ndarray) -> float:
        scores = x @ w
        return float(
            counts @ (np.logaddexp(0, scores) - y * scores) + l2_strength @ (w - prior) ** 2 / 2
        )

    weights = prior.astype(float)
    for _ in range(50):
        p = sigmoid(x @ weights)
        gradient = x.T @ (counts * (p - y)) + l2_strength * (weights - prior)
        step = np.linalg.solve((x.T * (counts * p * (1 - p))) @ x + np.diag(l2_strength), gradient)
        current = loss(weights)
        while loss(weights - step) > current and np.abs(step).max() > 1e-9:
            step /= 2
        weights = weights - step
        if np.abs(step).max() < 1e-6:
            break
    return [round(float(weight), 6) for weight in weights]


def choose_threshold(outcomes: Sequence[tuple[float, bool]], gold: int) -> float:
    """Half the best F1 that any cut of the (confidence, correct) pairs gives.

    For calibrated confidences that is the cut which maximises F1 on new data, and it varies much
    less between samples than the best cut itself.
    """
    correct = np.cumsum([right for _, right in sorted(outcomes, key=lambda pair: -pair[0])])
    f1 = 2 * correct / (np.arange(1, len(correct) + 1) + gold)
    return round(max(float(f1.max(initial=0.0)) / 2, 0.15), 3)


def threshold_for_precision(outcomes: Sequence[tuple[float, bool]], precision: float) -> float:
    """The lowest cut above which so many of the pairs are correct, as far as that costs little."""
    for cut in np.arange(0, _HIGHEST_CUT, 0.025).round(3).tolist():
        kept = [right for confidence, right in outcomes if confidence >= cut]
        if sum(kept) >= precision * len(kept):
            return float(cut)
    return _HIGHEST_CUT
