"""Pairing gold and predicted sentences."""

import logging
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from travis.errors import InputError, excerpt
from travis.formats.inputs import BLIND
from travis.language.spelling import fold
from travis.sentence import Sentence

log = logging.getLogger(__name__)


def line_up(
    gold: Iterable[Sentence], predicted: Iterable[Sentence]
) -> Iterator[tuple[Sentence, Sentence]]:
    """The pairs to score: those whose gold sentence is annotated."""
    number = skipped = untagged = reworded = 0
    first: tuple[Sentence, Sentence] | None = None
    for number, (gold_sentence, pred_sentence) in enumerate(zip_longest(gold, predicted), 1):
        if gold_sentence is None and number == 1:
            break
        if (
            gold_sentence is None
            or pred_sentence is None
            or len(gold_sentence) != len(pred_sentence)
        ):
            raise _mismatch(number, gold_sentence, pred_sentence)
        first = first or (gold_sentence, pred_sentence)
        if not gold_sentence.annotated:
            skipped += 1
            continue
        untagged += not pred_sentence.annotated and not pred_sentence.mwes
        reworded += _has_other_words(gold_sentence, pred_sentence)
        yield gold_sentence, pred_sentence
    if first is None:
        raise InputError("the gold data is empty; give an annotated cupt file")
    if skipped == number:
        raise InputError(BLIND, *first[0].location)
    if untagged == number - skipped:
        raise InputError(BLIND, *first[1].location)
    if skipped:
        log.warning("%d gold sentences are not annotated ('_') and are not scored", skipped)
    if untagged:
        log.warning("%d predicted sentences are not annotated ('_'): scored as empty", untagged)
    if reworded:
        log.warning("%d sentences have mostly other words than gold: the right file?", reworded)


def _has_other_words(gold_sentence: Sentence, pred_sentence: Sentence) -> bool:
    pairs = zip(gold_sentence.words, pred_sentence.words, strict=True)
    different = sum(a != b and fold(a) != fold(b) for a, b in pairs)
    return len(gold_sentence) > 3 and different > 0.75 * len(gold_sentence)


def _mismatch(
    number: int, gold_sentence: Sentence | None, pred_sentence: Sentence | None
) -> InputError:
    def describe(sentence: Sentence | None) -> str:
        if sentence is None:
            return "has already ended"
        path, line = sentence.location
        place = f"{path}:{line}, " if path else ""
        return f"has {len(sentence)} words ({place}{excerpt(' '.join(sentence.words[:8]))})"

    return InputError(
        f"the files do not line up at sentence {number}: the gold {describe(gold_sentence)}, the "
        f"prediction {describe(pred_sentence)}; predict from the same file as the gold"
    )
