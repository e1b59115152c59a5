"""The lemmas and POS that a system sees: the input's own, or guesses from the training data."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from os.path import commonprefix
from typing import NamedTuple

from travis.sentence import MISSING, Sentence, fold
from travis.storage.model_folder import Stored

log = logging.getLogger(__name__)

_SUFFIX_LENGTHS = (3, 2, 1, 0)
_STEM = 3
_LEAST_WORDS, _MOST_UNKNOWN = 20, 0.8


class AnalysedSentence(NamedTuple):
    """A sentence's words, lower-cased, with a lemma and a POS for each."""

    forms: list[str]
    lemmas: list[str]
    tags: list[str]
    guessed: bool

    @property
    def columns(self) -> tuple[list[str], list[str], list[str]]:
        return self.forms, self.lemmas, self.tags


class LookupLemmatizer(Stored):
    # What the training data had. What it lacked is ignored in the input too.
    has_lemmas: bool
    has_tags: bool
    # Each training form's most frequent lemma and POS, and each ending's most frequent POS.
    words: dict[str, tuple[str, str]]
    endings: dict[str, str]

    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> "LookupLemmatizer":
        counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for (form, lemma, tag), count in Counter(
            t[:3] for s in sentences for t in s.tokens
        ).items():
            counts[fold(form)][fold(form if lemma == MISSING else lemma), tag] += count
        words = {form: analyses.most_common(1)[0][0] for form, analyses in counts.items()}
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

    def read(self, sentence: Sentence) -> AnalysedSentence:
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
        return AnalysedSentence(forms, lemmas, tags, guessed)

    @cached_property
    def _lemma_tags(self) -> dict[str, str]:
        return dict(self.words.values())

    @cached_property
    def _changes(self) -> dict[str, list[tuple[str, int]]]:
        """For each ending of a form, its lemmas' most frequent endings, with their counts."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for form, (lemma, _) in self.words.items():
            if (shared := len(commonprefix([form, lemma]))) >= _STEM:  # noqa: RUF071 (not paths)
                counts[form[shared:]][lemma[shared:]] += 1
        return {old: news.most_common(8) for old, news in counts.items()}

    def _guess(self, form: str) -> tuple[str, str]:
        if known := self.words.get(form):
            return known
        # An unseen inflection: try the changes of ending that lead known forms to their lemmas.
        stems = (
            (form[:cut], form[cut:]) for cut in range(max(len(form) - 6, _STEM), len(form) + 1)
        )
        options = [
            (count, stem + new)
            for stem, old in stems
            for new, count in self._changes.get(old, ())
            if stem + new in self._lemma_tags
        ]
        if options:
            return (lemma := max(options)[1]), self._lemma_tags[lemma]
        endings = (_ending(form, length) for length in _SUFFIX_LENGTHS)
        return form, next((self.endings[end] for end in endings if end in self.endings), MISSING)


def _ending(form: str, length: int) -> str:
    return form[-length:] if length else ""


class InputAnalyser:
    """Reads input for a system that lives on its glossary, and says once what will hurt it."""

    def __init__(self, glossary: LookupLemmatizer) -> None:
        self._glossary = glossary
        self._said: set[str] = set()

    def read(self, sentences: Sequence[Sentence]) -> list[AnalysedSentence]:
        analyses = [self._glossary.read(sentence) for sentence in sentences]
        if 2 * sum(analysis.guessed for analysis in analyses) > len(analyses):
            self._warn(
                "the input has no lemmas or no POS: falling back to word forms, looked up in the "
                "training vocabulary. Lemmatised CoNLL-U input finds more MWEs"
            )
        words = [form for analysis in analyses for form in analysis.forms if form[:1].isalpha()]
        unknown = sum(word not in self._glossary.words for word in words)
        if len(words) >= _LEAST_WORDS and unknown > _MOST_UNKNOWN * len(words):
            self._warn("most of the input's words are unknown. Is it in the model's language?")
        return analyses

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            log.warning(message)
