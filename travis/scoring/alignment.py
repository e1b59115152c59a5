"""Pairing gold and predicted sentences."""

import logging
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from travis.corpus.reader import BLIND, locate
from travis.errors import InputError, excerpt
from travis.sentence import Sentence, fold

log = logging.getLogger(__name__)


def line_up(
    gold: Iterable[Sentence], predicted: Iterable[Sentence]
) -> Iterator[tuple[Sentence, Sentence]]:
    """The pairs to score: those whose gold sentence is annotated."""
    number = skipped = untagged = reworded = 0
    first: tuple[Sentence, Sentence] | None = None
    for number, (truth, guess) in enumerate(zip_longest(gold, predicted), 1):
        if truth is None and number == 1:
            break
        if truth is None or guess is None or len(truth) != len(guess):
            raise _mismatch(number, truth, guess)
        first = first or (truth, guess)
        if not truth.annotated:
            skipped += 1
            continue
        untagged += not guess.annotated and not guess.mwes
        reworded += _has_other_words(truth, guess)
        yield truth, guess
    if first is None:
        raise InputError("the gold data is empty; give an annotated cupt file")
    if skipped == number:
        raise InputError(BLIND, *locate(first[0]))
    if untagged == number - skipped:
        raise InputError(BLIND, *locate(first[1]))
    if skipped:
        log.warning("%d gold sentences are not annotated ('_') and are not scored", skipped)
    if untagged:
        log.warning("%d predicted sentences are not annotated ('_'): scored as empty", untagged)
    if reworded:
        log.warning("%d sentences have mostly other words than gold: the right file?", reworded)


def _has_other_words(truth: Sentence, guess: Sentence) -> bool:
    pairs = zip(truth.words, guess.words, strict=True)
    different = sum(a != b and fold(a) != fold(b) for a, b in pairs)
    return len(truth) > 3 and different > 0.75 * len(truth)


def _mismatch(number: int, truth: Sentence | None, guess: Sentence | None) -> InputError:
    def describe(sentence: Sentence | None) -> str:
        if sentence is None:
            return "has already ended"
        path, line = locate(sentence)
        place = f"{path}:{line}, " if path else ""
        return f"has {len(sentence)} words ({place}{excerpt(' '.join(sentence.words[:8]))})"

    return InputError(
        f"the files do not line up at sentence {number}: the gold {describe(truth)}, the "
        f"prediction {describe(guess)}; predict from the same file as the gold"
    )
