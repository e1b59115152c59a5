"""The one spelling in which words are matched and shown to an encoder.

Output and offsets always refer to the text as it was given.
"""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache, lru_cache

from travis.languages import facts_of, known_languages
from travis.sentence import Sentence, compose

_LOOKALIKES = {**dict.fromkeys("’‘ʼ´′＇", "'"), **dict.fromkeys("\u2010\u2011", "-")}


@cache
def _table(language: str | None) -> dict[int, str]:
    return {ord(old): new for old, new in (_LOOKALIKES | dict(facts_of(language).letters)).items()}


def all_variants() -> dict[str, str]:
    """What `normalise` replaces in any language, for a search that does not know which."""
    return {chr(old): new for code in known_languages() for old, new in _table(code).items()}


def normalise(text: str, language: str | None = None) -> str:
    return text if text.isascii() else compose(text).translate(_table(language))


_normalise_word = lru_cache(maxsize=1 << 14)(normalise)


def normalise_with_offsets(text: str, language: str | None) -> tuple[str, list[int] | None]:
    """The normalised text, and where each of its characters, and its end, is in `text`.

    The offsets are None where they are unchanged.
    """
    if unicodedata.is_normalized("NFC", text):
        return normalise(text, language), None
    starts = [0, *(i for i in range(1, len(text)) if not _joins_previous(text[i]))]
    pieces, offsets = [], []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        pieces.append(normalise(text[start:end], language))
        offsets += [start] * len(pieces[-1])
    return "".join(pieces), [*offsets, len(text)]


def _joins_previous(character: str) -> bool:
    """Marks, and the vowels and finals of decomposed Hangul."""
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"


class Speller:
    """Respells sentences as a model knows them."""

    def spell(self, word: str, language: str | None) -> str:
        return _normalise_word(word, language)

    def __call__(self, sentence: Sentence, language: str | None) -> Sentence:
        tokens = tuple(
            token
            if token.form.isascii() and token.lemma.isascii()
            else token._replace(
                form=self.spell(token.form, language), lemma=self.spell(token.lemma, language)
            )
            for token in sentence.tokens
        )
        return replace(sentence, tokens=tokens, language=language)


class VocabularySpeller(Speller):
    """For a model of release 1, which learned its corpus's spelling, whichever that was."""

    def __init__(self, vocabulary: Collection[str]) -> None:
        self._vocabulary = vocabulary
        self._letters = Counter("".join(word for word in vocabulary if len(word) > 1))
        self._tables: dict[str | None, dict[int, str]] = {}

    def __call__(self, sentence: Sentence, language: str | None) -> Sentence:
        tokens = tuple(
            token._replace(
                form=self.spell(token.form, language), lemma=self.spell(token.lemma, language)
            )
            if not (token.form.isascii() and token.form.isalpha() and token.lemma.isascii())
            else token
            for token in sentence.tokens
        )
        return replace(sentence, tokens=tokens, language=language)

    def spell(self, word: str, language: str | None) -> str:
        word = compose(word)
        if len(word) < 2 or word.lower() in self._vocabulary:
            return word
        if language not in self._tables:
            self._tables[language] = self._commonest_variants(language)
        return normalise(word, language).translate(self._tables[language])

    def _commonest_variants(self, language: str | None) -> dict[int, str]:
        variants: dict[str, list[str]] = {}
        for old, new in _table(language).items():
            variants.setdefault(new, [new]).append(chr(old))
        return {
            ord(new): max(options, key=lambda letter: self._letters[letter.lower()])
            for new, options in variants.items()
        }
