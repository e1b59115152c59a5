"""The lemmas and POS that a system sees: the input's own, or guesses from the training data."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from travis.model_folder import Stored
from travis.sentence import MISSING, Sentence, fold

log = logging.getLogger(__name__)

_SUFFIX_LENGTHS = (3, 2, 1, 0)


class Reading(NamedTuple):
    """A sentence's words, lower-cased, with a lemma and a POS for each."""

    forms: list[str]
    lemmas: list[str]
    tags: list[str]
    guessed: bool

    @property
    def columns(self) -> tuple[list[str], list[str], list[str]]:
        return self.forms, self.lemmas, self.tags


class Glossary(Stored):
    # What the training data had. What it lacked is ignored in the input too.
    has_lemmas: bool
    has_tags: bool
    # Each training form's most frequent lemma and POS, and each ending's most frequent POS.
    words: dict[str, tuple[str, str]]
    endings: dict[str, str]

    @classmethod
    def learn(cls, sentences: Sequence[Sentence]) -> "Glossary":
        counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for (form, lemma, tag), count in Counter(
            t[:3] for s in sentences for t in s.tokens
        ).items():
            counts[fold(form)][fold(form if lemma == MISSING else lemma), tag] += count
        words = {form: readings.most_common(1)[0][0] for form, readings in counts.items()}
        endings: dict[str, Counter[str]] = defaultdict(Counter)
        for form, (_, tag) in words.items():
            for length in _SUFFIX_LENGTHS:
                endings[_ending(form, length)][tag] += 1
        return cls(
            has_lemmas=any(t.lemma != MISSING for s in sentences for t in s.tokens),
            has_tags=any(t.upos != MISSING for s in sentences for t in s.tokens),
            words=words,
            endings={end: n.most_common(1)[0][0] for end, n in endings.items() if n.total() >= 3},
        )

    def read(self, sentence: Sentence) -> Reading:
        tokens = sentence.tokens
        forms = [fold(token.form) for token in tokens]
        lemmas, tags = forms, [MISSING] * len(tokens)
        guessed = False
        if self.has_lemmas and any(token.lemma != MISSING for token in tokens):
            pairs = zip(tokens, forms, strict=True)
            lemmas = [form if t.lemma == MISSING else fold(t.lemma) for t, form in pairs]
        elif self.has_lemmas:
            lemmas, guessed = [self._guess(form)[0] for form in forms], True
        if self.has_tags and any(token.upos != MISSING for token in tokens):
            tags = [token.upos for token in tokens]
        elif self.has_tags:
            tags, guessed = [self._guess(form)[1] for form in forms], True
        return Reading(forms, lemmas, tags, guessed)

    def _guess(self, form: str) -> tuple[str, str]:
        if known := self.words.get(form):
            return known
        endings = (_ending(form, length) for length in _SUFFIX_LENGTHS)
        return form, next((self.endings[end] for end in endings if end in self.endings), MISSING)


def _ending(form: str, length: int) -> str:
    return form[-length:] if length else ""


class FormsWarning:
    """Says once that a system which wants lemmas and POS has had to do without."""

    def __init__(self) -> None:
        self._given = False

    def check(self, readings: Sequence[Reading]) -> None:
        if not self._given and 2 * sum(reading.guessed for reading in readings) > len(readings):
            self._given = True
            log.warning(
                "the input has no lemmas or no POS: falling back to word forms, looked up in the "
                "training vocabulary. Lemmatised CoNLL-U input finds more MWEs"
            )
