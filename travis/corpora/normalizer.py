"""Sentences in the spelling that a model knows."""

from dataclasses import replace

from travis.language.spelling import normalise_word
from travis.sentence import Sentence, Token


class Normalizer:
    """Gives a sentence its language, and its words that language's normal spelling."""

    def spell(self, word: str, language: str | None) -> str:
        return normalise_word(word, language)

    def is_normal(self, token: Token) -> bool:
        return token.form.isascii() and token.lemma.isascii() and "\n" not in token.form

    def __call__(self, sentence: Sentence, language: str | None) -> Sentence:
        tokens = tuple(
            token
            if self.is_normal(token)
            else token._replace(
                form=self.spell(token.form, language), lemma=self.spell(token.lemma, language)
            )
            for token in sentence.tokens
        )
        return replace(sentence, tokens=tokens, language=language)
