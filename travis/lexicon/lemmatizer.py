"""Give a sentence the lemmas and POS that a system sees: the input's own, or guesses."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from functools import cached_property
from itertools import pairwise
from math import log
from os.path import commonprefix
from typing import NamedTuple

from travis.categories import UPOS
from travis.language.lemmas import lemmatize
from travis.language.spelling import fold
from travis.lexicon.vocabulary import storable_words
from travis.sentence import MISSING, Sentence
from travis.support.stored import Stored

_SUFFIX_LENGTHS = (5, 4, 3, 2, 1, 0)
_STEM = 3
_HELD_OUT = 5
# An ending is stored only if this many forms have it, for then it gives away no single word. The
# same holds for a change of ending, unless it has no more than `_SHORT_CHANGE` letters in all.
_LEAST_FORMS, _SHORT_CHANGE = 3, 3
_TWO_DIGITS = re.compile(r"\d.*\d")
# A form's further POS is kept if it was seen so often.
_LEAST_READINGS = 2
Changes = dict[str, list[tuple[str, int]]]
# A lemma, a POS, and their log-odds against the form's commonest ones.
Reading = tuple[str, str, float]


class AnalysedSentence(NamedTuple):
    """A sentence's words, lower-cased, with a lemma and a POS for each."""

    forms: list[str]
    lemmas: list[str]
    tags: list[str]
    guessed: bool
    # Whether the input's POS were put aside, since they are of another tagset.
    foreign_tags: bool = False

    @classmethod
    def as_given(cls, sentence: Sentence) -> "AnalysedSentence":
        """Take the sentence's own lemmas and POS, with the form for a missing lemma."""
        tokens = sentence.tokens
        lemmas = [fold(t.form if t.lemma == MISSING else t.lemma) for t in tokens]
        return cls([fold(t.form) for t in tokens], lemmas, [t.upos for t in tokens], False)

    @property
    def columns(self) -> tuple[list[str], list[str], list[str]]:
        return self.forms, self.lemmas, self.tags


class LookupLemmatizer(Stored):
    """Guesses lemmas and POS for input that has none, from the training data's."""

    # What the training data had. What it lacked is ignored in the input too.
    has_lemmas: bool
    has_tags: bool
    # The most frequent lemma and POS of each form that may be stored, and each ending's POS.
    words: dict[str, tuple[str, str]]
    endings: dict[str, str]
    # For each ending of a form, its lemmas' most frequent endings, with their counts. A model of
    # version 1 has every training word instead, from which they are counted.
    changes: Changes | None = None
    # The language in which simplemma is asked for unknown words, if that helps.
    fallback: str | None = None
    # The other readings of each form that has several POS, as "look" has. For two POS, the log of
    # how much more often than by chance the second follows the first. An edge has the POS "".
    readings: dict[str, list[Reading]] = {}
    neighbours: dict[str, dict[str, float]] = {}

    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> "LookupLemmatizer":
        storable = storable_words(sentences)
        # Beside a corpus with lemmas, one of bare forms would pass its forms off as lemmas.
        sentences = [s for s in sentences if any(t.lemma != MISSING for t in s.tokens)] or sentences
        lookup = cls._count(sentences).keeping(storable)
        languages = {sentence.language for sentence in sentences}
        if lookup.has_lemmas and len(languages) == 1 and (language := languages.pop()):
            lookup.fallback = language if cls._fallback_helps(sentences, language) else None
        return lookup

    @classmethod
    def _fallback_helps(cls, sentences: Sequence[Sentence], language: str) -> bool:
        """Tell whether asking simplemma gets the lemmas of more held-out MWEs right.

        It may not, since its conventions can differ from the corpus's.
        """
        rest = cls._count([s for index, s in enumerate(sentences) if index % _HELD_OUT])
        held = [[s.tokens[p] for p in m.positions] for s in sentences[::_HELD_OUT] for m in s.mwes]

        def right(fallback: str | None) -> int:
            rest.fallback = fallback
            return sum(all(rest._guess(fold(t.form))[0] == fold(t.lemma) for t in m) for m in held)

        return right(None) < len(held) and right(language) > right(None)

    @classmethod
    def _count(cls, sentences: Sequence[Sentence]) -> "LookupLemmatizer":
        counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for (form, lemma, tag), count in Counter(
            t[:3] for s in sentences for t in s.tokens
        ).items():
            counts[fold(form)][fold(form if lemma == MISSING else lemma), tag] += count
        words = {form: analyses.most_common(1)[0][0] for form, analyses in counts.items()}
        endings: dict[str, Counter[str]] = defaultdict(Counter)
        for form, (_, tag) in words.items():
            for ending in {_ending(form, length) for length in _SUFFIX_LENGTHS}:
                endings[ending][tag] += 1
        usual = {end: tags for end, tags in endings.items() if tags.total() >= _LEAST_FORMS}
        return cls(
            has_lemmas=any(t.lemma != MISSING for s in sentences for t in s.tokens),
            has_tags=any(t.upos != MISSING for s in sentences for t in s.tokens),
            words=words,
            endings={end: tags.most_common(1)[0][0] for end, tags in usual.items()},
            readings={form: other for form, seen in counts.items() if (other := _readings(seen))},
            neighbours=_neighbours(sentences),
        )

    def keeping(self, storable: Set[str]) -> "LookupLemmatizer":
        """Return a sorted copy with only the `storable` words, and no piece of a longer number."""
        changes = {
            old: [
                (new, count)
                for new, count in news
                if count >= _LEAST_FORMS or len(old + new) <= _SHORT_CHANGE
            ]
            for old, news in sorted(self._changes.items())
        }
        endings = (end for end in sorted(self.endings) if not _TWO_DIGITS.search(end))
        return LookupLemmatizer(
            has_lemmas=self.has_lemmas,
            has_tags=self.has_tags,
            words={form: self.words[form] for form in sorted(storable & self.words.keys())},
            endings={end: self.endings[end] for end in endings},
            changes={old: news for old, news in changes.items() if news},
            fallback=self.fallback,
            readings={f: self.readings[f] for f in sorted(storable & self.readings.keys())},
            neighbours=self.neighbours,
        )

    def analyse(self, sentence: Sentence) -> AnalysedSentence:
        """Return a sentence's lemmas and POS, guessed where the input has none that fit."""
        tokens = sentence.tokens
        forms = [fold(token.form) for token in tokens]
        lemmas, tags = forms, [MISSING] * len(tokens)
        given = [token.upos for token in tokens if token.upos != MISSING] if self.has_tags else []
        foreign = 2 * sum(map(self._tagset.__contains__, given)) < len(given)
        lacks_lemmas = self.has_lemmas and all(token.lemma == MISSING for token in tokens)
        lacks_tags = self.has_tags and (foreign or not given)
        if guessed := lacks_lemmas or lacks_tags:
            known, guess = self.words.get, self._guess
            guesses = self._in_context(forms, [known(form) or guess(form) for form in forms])
        if lacks_lemmas:
            lemmas = [lemma for lemma, _ in guesses]
        elif self.has_lemmas:
            pairs = zip(tokens, forms, strict=True)
            lemmas = [form if t.lemma == MISSING else fold(t.lemma) for t, form in pairs]
        if self.has_tags:
            tags = [tag for _, tag in guesses] if lacks_tags else [token.upos for token in tokens]
        return AnalysedSentence(forms, lemmas, tags, guessed, foreign)

    @property
    def vocabulary(self) -> set[str]:
        return {*self.words, *self._lemma_tags}

    @cached_property
    def _tagset(self) -> frozenset[str]:
        known = frozenset(tag for _, tag in self.words.values())
        return known | UPOS if 2 * len(known & UPOS) > len(known) else known

    @cached_property
    def _lemma_tags(self) -> dict[str, str]:
        return dict(self.words.values())

    @cached_property
    def _changes(self) -> Changes:
        if self.changes is not None:
            return self.changes
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for form, (lemma, _) in self.words.items():
            if (shared := len(commonprefix([form, lemma]))) >= _STEM:  # noqa: RUF071 (not paths)
                counts[form[shared:]][lemma[shared:]] += 1
        return {old: news.most_common(8) for old, news in counts.items()}

    def _in_context(
        self, forms: Sequence[str], guesses: Sequence[tuple[str, str]]
    ) -> list[tuple[str, str]]:
        """From left to right, give each ambiguous form the reading that suits its neighbours."""
        chosen = [("", ""), *guesses, ("", "")]
        for place, form in enumerate(forms, 1):
            if others := self.readings.get(form):
                follows, after = self.neighbours.get(chosen[place - 1][1], {}), chosen[place + 1][1]
                scored = (
                    (odds + follows.get(tag, 0) + self.neighbours[tag].get(after, 0), lemma, tag)
                    for lemma, tag, odds in ((*chosen[place], 0.0), *others)
                )
                chosen[place] = max(scored)[1:]
        return chosen[1:-1]

    def _guess(self, form: str) -> tuple[str, str]:
        """Return the likeliest lemma and POS of a form in lower case."""
        if known := self.words.get(form):
            return known
        lemma = lemmatize(form, self.fallback)
        if lemma != form and lemma in self._lemma_tags:
            return lemma, self._lemma_tags[lemma]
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
        return lemma, next((self.endings[end] for end in endings if end in self.endings), MISSING)


def _readings(seen: Counter[tuple[str, str]]) -> list[Reading]:
    """Return a form's commonest lemma for each of its POS, except for its commonest POS."""
    best: dict[str, tuple[str, int]] = {}
    for (lemma, tag), count in seen.most_common():
        best.setdefault(tag, (lemma, count))
    (_, (_, most)), *others = best.items()
    return sorted(
        (lemma, tag, round(log(count / most), 1))
        for tag, (lemma, count) in others
        if count >= _LEAST_READINGS
    )


def _neighbours(sentences: Sequence[Sentence]) -> dict[str, dict[str, float]]:
    """Return the pointwise mutual information of each POS and the next, with one added to both."""
    pairs = Counter(p for s in sentences for p in pairwise(("", *(t.upos for t in s.tokens), "")))
    tags, total = Counter[str](), pairs.total()
    for (tag, _), count in pairs.items():
        tags[tag] += count
    return {
        first: {
            second: round(log((pairs[first, second] + 1) / (tags[first] * n / total + 1)), 1)
            for second, n in sorted(tags.items())
        }
        for first in sorted(tags)
    }


def _ending(form: str, length: int) -> str:
    return form[-length:] if length else ""
