"""The patterns that an entry's text spells."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from travis.language.facts import Language, facts_of
from travis.language.joining import is_unspaced
from travis.language.lemmas import lemmatize, split_enclitic, split_particle
from travis.language.spelling import match_key, normalise

_PIECES = re.compile(r"[()\[\]]|[,;:]|[^\s()\[\],;:]+")
_EDGES = '!?.…"“”„«»¿¡؟。！？*'
_MOST_ELEMENTS = 60
Slot = Literal["object", "possessive"]


class Element(NamedTuple):
    """One word of an entry, in any of `options`."""

    options: tuple[str, ...]
    kind: Literal["word", "object", "possessive", "comma"] = "word"
    optional: bool = False

    @property
    def is_required(self) -> bool:
        return self.kind == "word" and not self.optional


class Clause(NamedTuple):
    """A verbal entry, in the parts that a sentence may put far apart."""

    verb: Element
    rest: tuple[Element, ...]
    # The pronoun that it is cited with, and the prefix that comes off its verb.
    reflexive: str = ""
    particle: str = ""


class Pattern(NamedTuple):
    elements: tuple[Element, ...]
    clauses: tuple[Clause, ...]

    def required_words(self) -> list[tuple[str, ...]]:
        """The ways to choose the words without which it cannot match."""
        ways = [self.elements, *((clause.verb, *clause.rest) for clause in self.clauses)]
        found: list[tuple[str, ...]] = []
        for elements in ways:
            required = [element.options for element in elements if element.is_required]
            certain = tuple(sorted({options[0] for options in required if len(options) == 1}))
            found += [certain] if certain else [(word,) for own in required[:1] for word in own]
        distinct = dict.fromkeys(found)
        return [way for way in distinct if not any(set(other) < set(way) for other in distinct)]

    @property
    def is_multiword(self) -> bool:
        several = sum(element.is_required for element in self.elements) > 1
        return several or any(clause.reflexive or clause.particle for clause in self.clauses)


@lru_cache(maxsize=256)
def _slots(language: str | None) -> dict[str, Slot]:
    # Lists in any language borrow English's sb and sth.
    slots: dict[str, Slot] = dict.fromkeys(("...", "…"), "object")
    for facts in (facts_of("EN"), facts_of(language)):
        slots |= dict.fromkeys((match_key(word, language) for word in facts.placeholders), "object")
        slots |= dict.fromkeys((match_key(w, language) for w in facts.possessives), "possessive")
    return slots


@lru_cache(maxsize=256)
def _long_slots(language: str | None) -> list[str]:
    return [slot for slot in _slots(language) if " " in slot or is_unspaced(slot[0])]


@lru_cache(maxsize=1 << 14)
def parse(text: str, language: str | None) -> Pattern:
    text, facts = normalise(text, language), facts_of(language)
    elements = _settled(_elements(match_key(text, language), language)[:_MOST_ELEMENTS], facts)
    if facts.inflects_all:
        elements = [*(_with_lemma(element, language) for element in elements[:-1]), *elements[-1:]]
    # A capital marks a noun that only looks like an infinitive.
    ends_in_noun = facts.capital_nouns and text.split()[-1:] != text.lower().split()[-1:]
    clauses = () if ends_in_noun and not text.isupper() else _clauses(elements, facts)
    return Pattern(tuple(elements), clauses)


def _elements(text: str, language: str | None) -> list[Element]:
    slots = _slots(language)
    for slot in _long_slots(language):
        text = text.replace(slot, f" {slot} " if is_unspaced(slot[0]) else slot.replace(" ", "\0"))
    elements, depth = [], 0
    for piece in _PIECES.findall(re.sub(r"\s*/\s*", "/", text)):
        options = tuple(filter(None, (_bare(p, slots) for p in re.split(r"(?<=\D)/", piece))))
        if piece in "([)]":
            depth = max(depth + (1 if piece in "([" else -1), 0)
        elif piece in ",;:":
            elements.append(Element((piece,), "comma", True))
        elif options and is_unspaced(piece[0]) and piece not in slots:
            elements += [Element((letter,), optional=depth > 0) for letter in options[0]]
        elif options:
            kind = slots[options[0]] if all(option in slots for option in options) else "word"
            elements.append(Element(options, kind, depth > 0))
    return elements


def _bare(word: str, slots: Mapping[str, str]) -> str:
    word = word.replace("\0", " ")
    # A full stop stays in abbreviations such as "a.m.".
    keeps_stop = word.count(".") > 1 and word.strip(_EDGES) not in slots
    return word if word in slots or keeps_stop else word.strip(_EDGES)


def _with_lemma(element: Element, language: str | None) -> Element:
    lemmas = (lemmatize(option, language) for option in element.options if element.kind == "word")
    return element._replace(options=tuple(dict.fromkeys((*element.options, *lemmas))))


def _settled(elements: list[Element], facts: Language) -> list[Element]:
    """With the placeholders that are meant as words, as in "or something", made words."""
    words = sum(element.is_required for element in elements)
    # "jemanden anrufen" has two words, though it is written as one.
    words += any(c.particle or c.reflexive for c in _clauses(elements, facts) if words == 1)
    objects_lead = facts.verb_final or facts.free_order
    for index, element in enumerate(elements):
        at_edge = index == 0 and not objects_lead
        at_edge |= index == len(elements) - 1 and element.kind == "possessive"
        is_slot = element.kind in ("object", "possessive") and element.options[0][0] not in ".…"
        if is_slot and not element.optional and (words < 2 or at_edge):
            elements[index] = element._replace(kind="word")
    # "to kick the bucket", but not "to date" or "to the point".
    if words > 2 and elements[0].options == (facts.infinitive_marker,):
        rest = set(elements[1].options)
        if rest.isdisjoint(facts_of("EN").function_words):
            elements[0] = elements[0]._replace(optional=True)
    return elements


def _clauses(elements: list[Element], facts: Language) -> tuple[Clause, ...]:
    """The ways to read an entry as a verb with its complements; none if it cites no verb."""
    rest, reflexive = _without_reflexive(elements, facts)
    words = [i for i, e in enumerate(rest) if e.is_required and e.options[0] not in facts.negation]
    if not words:
        return ()
    verb = rest.pop(words[-facts.cites_verb_last])
    word = verb.options[0]
    is_enclitic = facts.enclitic and word.endswith("r" + facts.enclitic) and len(word) > 3
    if is_enclitic and (split := split_enclitic(word, facts)):
        verb, reflexive = verb._replace(options=split[0]), split[1]
    elif facts.infinitives:
        if word in facts.function_words or not facts.is_infinitive(word):
            return ()
    elif not reflexive and not (len(words) == 1 and facts.particles):
        return ()
    clauses = [Clause(verb, tuple(rest), reflexive)] * (len(words) > 1 or bool(reflexive))
    if parts := split_particle(word, facts):
        clauses.append(Clause(Element((parts[1],)), tuple(rest), reflexive, parts[0]))
    return tuple(clauses)


def _without_reflexive(elements: list[Element], facts: Language) -> tuple[list[Element], str]:
    """A cited pronoun is among the first three words, and may be elided, as in "s'en aller"."""
    for index, element in enumerate(elements[:3]):
        word = element.options[0]
        elided = word[:2] if word[1:2] == "'" else word
        if element.is_required and facts.reflexives.get(elided) == "":
            remainder = [element._replace(options=(word[2:],))] * bool(word[len(elided) :])
            others = [*elements[:index], *remainder, *elements[index + 1 :]]
            # Before a verb, "en" and "y" are pronouns that go with it.
            if facts.elides and len(others) > 1 and others[0].options[0] in ("en", "y"):
                others[:2] = others[1], others[0]
            return others, elided
    return list(elements), ""
