"""An entry of a list or a dictionary, and the pattern that its text spells."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Literal, NamedTuple

from travis.language.citation import is_unspaced
from travis.language.facts import facts_of
from travis.language.spelling import normalise

_PIECES = re.compile(r"[()\[\]]|[,;:]|[^\s()\[\],;:]+")
_EDGES = '!?.…"“”„«»¿¡؟。！？*'
_PLAIN = re.compile(r"[^\W_]+(?: [^\W_]+)*")


class Entry(NamedTuple):
    text: str
    category: str | None = None
    # The row's other columns, by their header.
    columns: Mapping[str, str] | None = None
    language: str | None = None


class Element(NamedTuple):
    """One word of an entry, in any of `options`."""

    options: tuple[str, ...]
    kind: Literal["word", "object", "possessive", "comma"] = "word"
    optional: bool = False

    @property
    def is_required(self) -> bool:
        return self.kind == "word" and not self.optional


@cache
def _slots(language: str | None) -> dict[str, Literal["object", "possessive"]]:
    # Lists in any language borrow English's sb and sth.
    slots: dict[str, Literal["object", "possessive"]] = dict.fromkeys(("...", "…"), "object")
    for facts in (facts_of("EN"), facts_of(language)):
        slots |= dict.fromkeys(facts.placeholders, "object")
        slots |= dict.fromkeys(facts.possessives, "possessive")
    return slots


@cache
def _long_slots(language: str | None) -> list[str]:
    return [slot for slot in _slots(language) if " " in slot]


def required_words(text: str, language: str | None) -> list[tuple[str, ...]]:
    """The ways to choose the words without which an entry cannot match."""
    folded = normalise(text, language).lower()
    words = folded.split()
    if _PLAIN.fullmatch(folded) and not is_unspaced(folded[0]) and _is_literal(words, language):
        return [tuple(words)]
    required = [element.options for element in parse(text, language) if element.is_required]
    if certain := tuple(options[0] for options in required if len(options) == 1):
        return [certain]
    return [(option,) for option in required[0]] if required else []


def _is_literal(words: list[str], language: str | None) -> bool:
    return (
        _slots(language).keys().isdisjoint(words)
        and words[0] != facts_of(language).infinitive_marker
        and not any(slot in " ".join(words) for slot in _long_slots(language))
    )


def parse(text: str, language: str | None) -> list[Element]:
    text, slots, facts = normalise(text, language).lower(), _slots(language), facts_of(language)
    for slot in _long_slots(language):
        text = text.replace(slot, slot.replace(" ", "\0"))
    elements, depth = [], 0
    for piece in _PIECES.findall(text):
        options = tuple(filter(None, (_bare(p, slots) for p in re.split(r"(?<=\D)/", piece))))
        if piece in "([)]":
            depth = max(depth + (1 if piece in "([" else -1), 0)
        elif piece in ",;:":
            elements.append(Element((piece,), "comma", True))
        elif options and is_unspaced(piece[0]):
            elements += [Element((letter,), optional=depth > 0) for letter in options[0]]
        elif options:
            kind = slots[options[0]] if all(option in slots for option in options) else "word"
            elements.append(Element(options, kind, depth > 0))
    return _settled(elements, facts.infinitive_marker, facts.verb_final or facts.free_order)


def _bare(word: str, slots: Mapping[str, str]) -> str:
    word = word.replace("\0", " ")
    # A full stop stays in abbreviations such as "a.m.".
    keeps_stop = word.count(".") > 1 and word.strip(_EDGES) not in slots
    return word if word in slots or keeps_stop else word.strip(_EDGES)


def _settled(elements: list[Element], infinitive: str, objects_lead: bool) -> list[Element]:
    """With the placeholders that are meant as words, as in "or something", made words."""
    words = sum(element.is_required for element in elements)
    for index, element in enumerate(elements):
        at_edge = index == 0 and not objects_lead
        at_edge |= index == len(elements) - 1 and element.kind == "possessive"
        is_slot = element.kind in ("object", "possessive") and element.options[0][0] not in ".…"
        if is_slot and not element.optional and (words < 2 or at_edge):
            elements[index] = element._replace(kind="word")
    # "to kick the bucket", but not "to date" or "to the point".
    if words > 2 and elements[0].options == (infinitive,):
        rest = set(elements[1].options)
        if rest.isdisjoint(facts_of("EN").function_words):
            elements[0] = elements[0]._replace(optional=True)
    return elements
