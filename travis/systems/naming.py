"""The name and the meanings of each MWE that is found."""

from dataclasses import replace

from travis.categories import NOT_MWE
from travis.language.facts import facts_of
from travis.lexicon.expression_types import name_of, words_at
from travis.lexicon.identity import expression_key
from travis.sentence import MWE, Sentence
from travis.systems.resources import LanguageResources
from travis.systems.user_lists import UserLists


def named(sentence: Sentence, mwe: MWE, resources: LanguageResources, lists: UserLists) -> MWE:
    """The name is a list's or a dictionary's, else the training data's, else made by rule."""
    name = mwe.canonical or _trained_name(sentence, mwe, resources)
    typed = replace(mwe, category="VID") if mwe.category == NOT_MWE else mwe
    name = name or name_of(sentence, typed, resources.lookup)
    meanings = mwe.meanings
    if lists.marked or lists.dictionary or resources.wiktionary:
        key = expression_key(name, sentence.language)
        meanings += lists.meanings_of(key, sentence.language)
        meanings += resources.wiktionary.meanings_of(key) if resources.wiktionary else ()
    senses = tuple(dict.fromkeys(meanings))
    return MWE(mwe.positions, mwe.category, mwe.confidence, name, mwe.entry, senses)


def _trained_name(sentence: Sentence, mwe: MWE, resources: LanguageResources) -> str | None:
    known = resources.types.get(words_at(sentence, mwe.positions, resources.lookup))
    name = known.canonical if known else None
    # A name from a lower-cased corpus has lost the capitals of its nouns.
    has_noun = any(sentence.words[position].istitle() for position in mwe.positions if position)
    is_lost = name and name.islower() and has_noun and facts_of(sentence.language).capital_nouns
    return None if is_lost else name
