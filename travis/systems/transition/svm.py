"""Fitting the linear SVM."""

import logging
import warnings

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from travis.settings import SvmSettings
from travis.systems.transition.classifiers import Arrays
from travis.systems.transition.derivations import Derivations, runs_of
from travis.systems.transition.elements import LEMMA, as_table, joined_code
from travis.systems.transition.features import Features
from travis.systems.transition.transitions import TRANSITIONS

log = logging.getLogger(__name__)

_NEVER = -1e9


def fit_svm(derivations: Derivations, settings: SvmSettings, seed: int) -> Arrays:
    mwes = derivations.mwe_texts(LEMMA)
    features = Features(
        settings,
        as_table(joined_code(words) for words in mwes if len(words) == 1),
        as_table(joined_code(run) for words in mwes if len(words) > 1 for run in runs_of(words)),
    )
    active = features.keys(derivations.focus, derivations.elements)
    keys, columns = np.unique(active.ravel(), return_inverse=True)
    starts = np.arange(0, active.size + 1, active.shape[1])
    matrix = csr_matrix((np.ones(active.size), columns, starts), shape=(len(active), len(keys)))
    svm = LinearSVC(C=settings.c, loss="squared_hinge", dual=True, tol=1e-2, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm.fit(matrix, derivations.transitions)
    if svm.n_iter_ >= svm.max_iter:
        log.info("the SVM stopped at its limit of %d iterations", svm.max_iter)

    # A corpus may never need some transition, such as MERGE where all MWEs have one word.
    weights = np.zeros((len(keys), len(TRANSITIONS)), dtype=np.float32)
    bias = np.full(len(TRANSITIONS), _NEVER, dtype=np.float32)
    weights[:, svm.classes_], bias[svm.classes_] = svm.coef_.T, svm.intercept_
    used = np.abs(weights).max(axis=1) > 1e-9
    return {
        "keys": keys[used],
        "weights": weights[used],
        "bias": bias,
        "single_words": features.single_words,
        "parts": features.parts,
    }
