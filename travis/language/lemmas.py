"""Lemmas of words that no corpus has analysed."""

from functools import lru_cache

from travis.language.facts import facts_of
from travis.language.spelling import fold


@lru_cache(maxsize=1 << 16)
def lemmatize(form: str, language: str | None) -> str:
    """simplemma's lemma in lower case, or the form where it lacks the language."""
    if not language or not form[:1].isalpha() or len(form) > 60:
        return form.lower()
    import simplemma

    try:
        return fold(simplemma.lemmatize(form, facts_of(language).lemmatizer))
    except ValueError:
        return form.lower()
