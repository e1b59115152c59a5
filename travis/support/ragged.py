"""Rows of different lengths, in NumPy."""

import numpy as np


def ranges(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the ranges end to end: for each value, the number of its range, and the value."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(counts) + counts)[owners]


def widened(rows: np.ndarray, width: int) -> np.ndarray:
    """Padded with each row's last value, which changes neither its least nor its greatest."""
    return rows[:, np.minimum(np.arange(width), rows.shape[1] - 1)]


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What `np.unique` gives along axis 0 with the inverse, many times sooner."""
    order = np.lexsort(rows.T[::-1])
    ranked = rows[order]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (ranked[1:] != ranked[:-1]).any(axis=1)
    inverse = np.empty(len(rows), np.intp)
    inverse[order] = np.cumsum(is_new) - 1
    return ranked[is_new], inverse


def greatest_by(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` groups the greatest of its values, and at least 0."""
    greatest = np.zeros(count, values.dtype)
    np.maximum.at(greatest, groups, values)
    return greatest
