"""What became of each gold and predicted MWE."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from travis.language.spelling import fold
from travis.lexicon.expression_types import name_of
from travis.lexicon.identity import expression_key
from travis.scoring.scorer import word_sets
from travis.sentence import MISSING, MWE, Sentence

KINDS = {
    "correct": "✓ correct",
    "category": "≈ wrong category",
    "boundary": "± wrong words",
    "invented": "✗ invented",
    "missed": "○ missed",
}
EXPLAINED = {
    "correct": "the same words and category as in gold",
    "category": "the same words, in another category",
    "boundary": "it shares some words with a gold MWE that was missed",
    "invented": "gold has nothing there",
    "missed": "a gold MWE that was not predicted",
}


class Finding(NamedTuple):
    kind: str
    mwe: MWE
    gold_category: str | None


def findings(gold_sentence: Sentence, pred_sentence: Sentence) -> Iterator[Finding]:
    gold: dict[tuple[int, ...], list[str]] = {}
    for mwe in gold_sentence.mwes:
        gold.setdefault(mwe.positions, []).append(mwe.category)
    predicted = word_sets(pred_sentence)
    missed = [mwe for mwe in gold_sentence.mwes if mwe.positions not in predicted]
    missed_words = {position for mwe in missed for position in mwe.positions}
    for mwe in pred_sentence.mwes:
        if mwe.category in gold.get(mwe.positions, ()):
            yield Finding("correct", mwe, mwe.category)
        elif mwe.positions in gold:
            yield Finding("category", mwe, gold[mwe.positions][0])
        else:
            yield Finding(
                "invented" if missed_words.isdisjoint(mwe.positions) else "boundary", mwe, None
            )
    yield from (Finding("missed", mwe, mwe.category) for mwe in missed)


class Expressions:
    """Numbers each expression by its key, and names it by its most frequent dictionary form."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._names: list[Counter[str]] = []
        self._lemmas: list[str] = []

    def number(self, sentence: Sentence, mwe: MWE) -> int:
        tokens = (sentence.tokens[position] for position in mwe.positions)
        lemmas = [fold(token.form if token.lemma == MISSING else token.lemma) for token in tokens]
        name = mwe.canonical or name_of(sentence, mwe)
        # Uses with the same key are one expression, and so are those with the same lemmas.
        keys = expression_key(name, sentence.language), tuple(sorted(lemmas))
        number = next((self._numbers[k] for k in keys if k in self._numbers), len(self._names))
        self._numbers.update({key: number for key in keys if key not in self._numbers})
        if number == len(self._names):
            self._names.append(Counter())
            self._lemmas.append(" ".join(lemmas))
        self._names[number][name] += 1
        return number

    def name(self, number: int) -> str:
        return self._names[number].most_common(1)[0][0]

    def spellings(self) -> list[list[str]]:
        """For each expression its name, and what else a search should find it by."""
        return [[self.name(number), lemmas] for number, lemmas in enumerate(self._lemmas)]
