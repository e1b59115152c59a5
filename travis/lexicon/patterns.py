"""Turn an entry into patterns, which say which of its words inflect and which may be left out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from travis.categories import group_of, in_edition_2
from travis.language.facts import Language, facts_of
from travis.language.lemmas import lemmatize, verbs_of
from travis.language.spelling import lower, match_key, normalise
from travis.lexicon.clauses import Clause, read_clauses
from travis.lexicon.elements import PatternElement, read_elements
from travis.lexicon.entries import Entry

# How an entry behaves in a sentence. A verbal one takes other words in and changes its order, and
# a light verb's article may go too. A prepositional verb has no object before its preposition. The
# words of a nominal one agree, those of a formula may take endings, and a frozen one's take none.
Shape = Literal["unknown", "verbal", "light", "prepositional", "nominal", "formula", "frozen"]
# An entry's words by their keys, with the capitals and letters that the lemmatizer needs.
Spellings = dict[str, str]
_VERBAL = ("verbal", "light", "prepositional")
_BY_POS: dict[str | None, Shape] = {
    **dict.fromkeys((None, "X"), "unknown"),
    **dict.fromkeys(("NOUN", "ADJ"), "nominal"),
    **dict.fromkeys(("ADV", "ADP", "CCONJ"), "frozen"),
    "VERB": "verbal",
}


class Pattern(NamedTuple):
    """What to search for: an entry's words as written, and its readings as a clause."""

    elements: tuple[PatternElement, ...]
    clauses: tuple[Clause, ...]
    shape: Shape = "unknown"

    @property
    def is_multiword(self) -> bool:
        return sum(element.is_required for element in self.elements) > 1 or bool(self.clauses)

    @property
    def is_fixed(self) -> bool:
        """Whether its words stand together and in order."""
        return self.shape in ("nominal", "formula", "frozen")

    def readings(self) -> list[Sequence[PatternElement]]:
        """Return the words that must be present: as the entry is written, and as each clause."""
        ways = (self.elements, *((c.verb, *c.rest, *c.clitics) for c in self.clauses))
        return [[element for element in way if element.is_required] for way in ways]


def shape_of(entry: Entry) -> Shape:
    """Return how an entry behaves in a sentence, by its category or else its part of speech."""
    category = in_edition_2(entry.category or "")
    if category.startswith("LVC"):
        return "light"
    if not (group := group_of(category)):
        return _BY_POS.get(entry.pos, "formula")
    if group == "verbal":
        return "prepositional" if category == "IAV" else "verbal"
    if category in ("AdvID", "AdpID", "ConjID"):
        return "frozen"
    return "formula" if group == "functional" else "nominal"


def patterns_of(entry: Entry, language: str | None) -> tuple[Pattern, ...]:
    """Return the entry's pattern, and for a light verb also the one without its article."""
    shape = shape_of(entry)
    # A user wants an entry found in any form, but a dictionary has thousands that meet by chance.
    if shape == "unknown" and not entry.is_chosen and _is_set_phrase(entry.text, language):
        shape = "frozen"
    return _patterns(entry.text, language, shape)


@lru_cache(maxsize=1 << 14)
def _is_set_phrase(text: str, language: str | None) -> bool:
    """Tell whether an entry is neither a verb's nor a noun's phrase, where words agree.

    It is an utterance, or begins with a grammatical word. So "que sí" does not match "que le".
    """
    facts, (elements, clauses, _) = facts_of(language), parse(text, language)
    if clauses or not facts.agreement:
        return False
    first = elements[0].options[0] if elements and elements[0].kind == "word" else ""
    return text.endswith(("?", "!")) or facts.is_grammatical(first) or first in facts.subjects


def required_words(patterns: Iterable[Pattern]) -> list[tuple[str, ...]]:
    """Return the ways to choose the words without which none of the patterns can match."""
    found: list[tuple[str, ...]] = []
    for words in (words for pattern in patterns for words in pattern.readings() if words):
        certain = {element.options[0] for element in words if len(element.options) == 1}
        # The longest word is likely to be the rarest.
        longest = max(words, key=lambda element: min(map(len, element.options)))
        found += [tuple(sorted({*certain, option})) for option in longest.options]
    distinct = dict.fromkeys(found)
    return [way for way in distinct if not any(set(other) < set(way) for other in distinct)]


@lru_cache(maxsize=1 << 14)
def parse(text: str, language: str | None) -> Pattern:
    """Read an entry's text as it is written, with no regard to its kind."""
    text, facts = normalise(text, language), facts_of(language)
    elements = _settled(read_elements(text, language), language)
    clauses = () if _ends_in_noun(text, facts) else read_clauses(elements, language)
    return Pattern(tuple(elements), clauses)


def _ends_in_noun(text: str, facts: Language) -> bool:
    """Tell whether a capital shows the last word to be a German noun, and no infinitive."""
    has_capital = text.split()[-1:] != text.lower().split()[-1:]
    return facts.capital_nouns and has_capital and not text.isupper()


def _settled(elements: list[PatternElement], language: str | None) -> list[PatternElement]:
    """Turn placeholders that are meant as words, as in "or something", into words.

    Also make the "to" before a cited verb optional.
    """
    facts, words = facts_of(language), sum(element.is_required for element in elements)
    # "jemanden anrufen" has two words, though it is written as one.
    words += words == 1 and bool(read_clauses(elements, language))
    objects_lead = facts.verb_final or facts.free_order
    for index, element in enumerate(elements):
        at_edge = index == 0 and not objects_lead
        at_edge |= index == len(elements) - 1 and element.kind == "possessive"
        is_slot = element.is_slot and element.options[0][0] not in ".…"
        if is_slot and not element.optional and (words < 2 or at_edge):
            elements[index] = element._replace(kind="word")
    # "to kick the bucket", but not "to date", "to the point" or "to one's heart's content".
    if words > 2 and elements[0].options == (facts.infinitive_marker,):
        rest = set(elements[1].options)
        if rest.isdisjoint(facts_of("EN").function_words) and elements[1].kind != "possessive":
            elements[0] = elements[0]._replace(optional=True)
    return elements


@lru_cache(maxsize=1 << 14)
def _patterns(text: str, language: str | None, shape: Shape) -> tuple[Pattern, ...]:
    facts, written = facts_of(language), parse(text, language)
    spelled = {match_key(w, language): w for w in re.findall(r"\w+", normalise(text, language))}
    elements, is_verbal = _with_contractions(written.elements, facts), shape in _VERBAL
    if facts.capital_nouns:
        nouns = {key for key, word in spelled.items() if word.istitle()}
        elements[1:] = (e._replace(has_capital=e.options[0] in nouns) for e in elements[1:])
    if facts.inflects_all:
        elements[:-1] = _by_lemmas(elements[:-1], spelled, language)
    if is_verbal or (shape == "unknown" and written.clauses):
        return _verbal_patterns(elements, spelled, language, shape)
    if shape == "frozen" and not facts.inflects_all:
        elements = [_in_any_person(element, facts)._replace(inflects=False) for element in elements]
    elif facts.agreement and shape != "formula":
        elements = _up_to_preposition(elements, spelled, language)
    return (Pattern(tuple(elements), (), shape),)


def _verbal_patterns(
    written: list[PatternElement], spelled: Spellings, language: str | None, shape: Shape
) -> tuple[Pattern, ...]:
    """Return the patterns of a verbal entry, each with its readings as a clause."""
    facts = facts_of(language)
    # A last "sein" or "zijn" is the verb, and no possessive.
    verb_last = written[-1:] * facts.cites_verb_last
    elements = [
        _in_clause(e, language) for e in written[: len(written) - len(verb_last)]
    ] + verb_last
    ways = [elements]
    bare = [element for element in elements if element.options[0] not in facts.articles]
    if shape == "light" and 1 < len(bare) < len(elements):
        ways.append(bare)
    patterns = []
    for way in ways:
        clauses = read_clauses(way, language, is_verbal=True)
        if _ends_in_noun(" ".join(spelled.values()), facts) or not clauses:
            way, clauses = _with_finite_verb(way, spelled, language)
        for clause in clauses if facts.genitive_of_negation else ():
            rest = tuple(_up_to_preposition(clause.rest, spelled, language))
            clauses += (clause._replace(rest=rest, is_negated=True),) * (rest != clause.rest)
        patterns.append(Pattern(tuple(way), clauses, shape))
    return tuple(patterns)


def _with_contractions(elements: Sequence[PatternElement], facts: Language) -> list[PatternElement]:
    """Let a preposition whose noun the entry leaves open match its contractions with articles."""
    joined = list(elements)
    for index, element in enumerate(elements):
        is_open = all(after.kind == "object" for after in elements[index + 1 : index + 2])
        if is_open and element.kind == "word":
            pairs = ((words.split()[0], whole) for words, whole in facts.contractions.items())
            joined[index] = element.or_else(*(w for first, w in pairs if first in element.options))
    return joined


def _in_clause(element: PatternElement, language: str | None) -> PatternElement:
    """Return an element as it may vary in a verbal entry.

    A definite article keeps its number, and a verb keeps the pronoun that it is cited with.
    """
    facts, word = facts_of(language), element.options[0]
    has_pronoun = facts.enclitic and word.endswith("r" + facts.enclitic)
    inflects = not (has_pronoun or word in facts.definite_articles)
    return _in_any_person(element._replace(inflects=inflects), facts)


def _in_any_person(element: PatternElement, facts: Language) -> PatternElement:
    """Let a possessive that stands for the subject's own match that of any person."""
    if element.options[0] not in facts.own_possessives:
        return element
    return element.or_else(*sorted(facts.owners))._replace(inflects=False)


def _by_lemmas(
    elements: Sequence[PatternElement], spelled: Spellings, language: str | None
) -> list[PatternElement]:
    """Let each word also match by its lemma, under which its other forms are indexed."""

    def lemmas(element: PatternElement) -> Iterator[str]:
        for option in element.options if element.kind == "word" else ():
            word = spelled.get(option, option)
            cased = word if facts_of(language).capital_nouns else lower(word, language)
            yield match_key(lemmatize(cased, language), language)

    return [element.or_else(*lemmas(element)) for element in elements]


def _up_to_preposition(
    elements: Sequence[PatternElement], spelled: Spellings, language: str | None
) -> list[PatternElement]:
    """Let the words inflect as far as the first preposition, which fixes the form of the rest."""
    facts = facts_of(language)
    words = enumerate(element.options[0] for element in elements)
    stops = (i for i, word in words if word in facts.function_words and not facts.is_article(word))
    stop = next(stops, len(elements))
    return [*_by_lemmas(elements[:stop], spelled, language), *elements[stop:]]


def _with_finite_verb(
    elements: list[PatternElement], spelled: Spellings, language: str | None
) -> tuple[list[PatternElement], tuple[Clause, ...]]:
    """Let the verb of an idiom with a subject of its own take any tense: "the penny dropped"."""
    facts = facts_of(language)
    has_subject = facts.infinitives or elements[0].options[0] in facts.definite_articles
    is_proverb = any(element.kind == "comma" for element in elements)
    for at, element in enumerate(elements if has_subject and not is_proverb else ()):
        words = [spelled.get(option, option) for option in element.options]
        lemma = lemmatize(words[0], language)
        is_verb = lemma != words[0] and facts.may_be_infinitive(lemma)
        is_plain = (
            words[0].islower() and words[0].isalpha() and words[0] not in facts.function_words
        )
        if is_verb and is_plain and element.is_required:
            verbs = (match_key(v, language) for word in words for v in verbs_of(word, language))
            before, verb, after = elements[:at], element.or_else(*verbs), elements[at + 1 :]
            moves = facts.verb_second and facts.verb_cited_last
            return [*before, verb, *after], (Clause(verb, (*before, *after)),) * moves
    return elements, ()


@lru_cache(maxsize=1 << 14)
def expression_key(name: str, language: str | None) -> str:
    """Return the key of an expression's name.

    It ignores case, placeholders and indefinite articles: "Make a decision" is "make decision".
    """
    words = [e.options[0] for e in parse(name, language).elements if e.is_required]
    bare = [word for word in words if word not in facts_of(language).articles]
    return " ".join(bare if len(bare) > 1 else words) or name
