"""Finding the entries of lists and dictionaries in a sentence: inflected, and with gaps."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from travis.categories import group_of
from travis.language.citation import is_unspaced
from travis.language.facts import Language, base_code, facts_of
from travis.lexicon.entries import Element, Entry, parse, required_words
from travis.lexicon.matching import Matcher
from travis.lexicon.sentence_index import SentenceIndex
from travis.sentence import MISSING, gap_size

# The most words between a verb and the rest, and in a placeholder's place.
_FREE_GAP, _FREE_ORDER_GAP, _SLOT_WORDS = 2, 4, 4
_MOST_ELEMENTS = 60
_parse = lru_cache(maxsize=1 << 14)(parse)


class Hit(NamedTuple):
    positions: tuple[int, ...]
    number: int
    entry: Entry
    # How many words of its gaps no placeholder accounts for, and whether its verb has moved.
    gap: int
    reordered: bool


class EntryList:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        # The numbers of the entries that have been found so far.
        self.matched: set[int] = set()
        self._matchers: dict[str | None, Matcher[int]] = {}

    def __len__(self) -> int:
        return len(self.entries)

    def extend(self, entries: Iterable[Entry]) -> None:
        self.entries += entries
        self._matchers.clear()

    def unmatched(self) -> list[Entry]:
        return [entry for number, entry in enumerate(self.entries) if number not in self.matched]

    def find(self, index: SentenceIndex) -> list[Hit]:
        """Of the places of one entry that share a word, the tightest."""
        language, hits = index.sentence.language, []
        for number in dict.fromkeys(n for _, n in self._matcher(language).find(index.spans)):
            entry, taken = self.entries[number], set[int]()
            places = _Search(entry, index).places()
            for positions, gap, reordered in sorted(places, key=lambda p: (p[2], gap_size(p[0]))):
                if taken.isdisjoint(positions):
                    taken.update(positions)
                    hits.append(Hit(positions, number, entry, gap, reordered))
        return hits

    def _matcher(self, language: str | None) -> Matcher[int]:
        if language not in self._matchers:
            wanted = base_code(language)
            items = [
                (words, number)
                for number, entry in enumerate(self.entries)
                if not (wanted and entry.language) or entry.language == wanted
                for words in required_words(entry.text, language)
            ]
            counts = Counter(word for words, _ in items for word in words)
            self._matchers[language] = Matcher(items, lambda word: counts[word] + 1 / len(word))
        return self._matchers[language]


class _Search:
    """One entry in one sentence."""

    def __init__(self, entry: Entry, index: SentenceIndex) -> None:
        self._entry, self._index = entry, index
        self._facts: Language = facts_of(index.sentence.language)
        self._elements = _parse(entry.text, index.sentence.language)[:_MOST_ELEMENTS]
        self._dead_ends: set[tuple[int, int, int, str]] = set()

    def places(self) -> Iterator[tuple[tuple[int, ...], int, bool]]:
        elements = self._elements
        words = [element for element in elements if element.kind == "word"]
        orders = [elements]
        if len(words) > 1:
            # The verb on the other side, as in a passive or a German main clause.
            orders += [[*words[1:], words[0]], [words[-1], *words[:-1]]][: len(words) - 1]
        for number, order in enumerate(orders):
            self._dead_ends.clear()
            for positions, gap in self._in_order(order):
                if not (gap or number) or self._is_flexible(positions, words[0]):
                    yield positions, gap, number > 0

    def _in_order(self, elements: Sequence[Element]) -> Iterator[tuple[tuple[int, ...], int]]:
        most = _FREE_ORDER_GAP if self._facts.free_order else _FREE_GAP
        first = next(i for i, element in enumerate(elements) if element.is_required)
        forms = self._index.analysis.forms
        for start, end in self._index.following(elements[first].options, 0, len(forms)):
            if found := self._rest(elements, first + 1, end, most, ""):
                positions = [*range(start, end), *found[0]]
                for before in reversed(elements[:first]):
                    if before.kind == "word" and start and forms[start - 1] in before.options:
                        positions.append(start := start - 1)
                yield tuple(sorted(set(positions))), most - found[1]

    def _rest(
        self, elements: Sequence[Element], at: int, start: int, spare: int, slot: str
    ) -> tuple[list[int], int] | None:
        """The positions of the elements from `at` on, and what is left of the `spare` gap.

        `slot` is the kind of a placeholder that has yet to be filled.
        """
        if at == len(elements):
            return [], spare
        if (state := (at, start, spare, slot)) in self._dead_ends:
            return None
        element = elements[at]
        room = _SLOT_WORDS * bool(slot)
        reach = room + spare if element.is_required else room
        # In a script without spaces an element is a character, and a token may hold several.
        back = is_unspaced(element.options[0][0]) and start > 0
        for begin, end in self._index.following(element.options, start - back, reach + back):
            if begin < start or self._may_skip(start, begin, slot):
                left = spare - max(begin - start - room, 0)
                if found := self._rest(elements, at + 1, end, left, ""):
                    return [*range(begin, end)] * (element.kind != "comma") + found[0], found[1]
        if not element.is_required:
            if element.kind in ("object", "possessive"):
                slot = "object" if element.optional else element.kind
            if found := self._rest(elements, at + 1, start, spare, slot):
                return found
        self._dead_ends.add(state)
        return None

    def _may_skip(self, start: int, end: int, slot: str) -> bool:
        forms, facts = self._index.analysis.forms[start:end], self._facts
        if slot == "possessive" and not (forms and self._has_owner(forms)):
            return False
        tags = [token.upos for token in self._index.sentence.tokens[start:end]]
        ends_clause = ("CCONJ", "SCONJ") if slot else ("CCONJ", "SCONJ", "VERB")
        return not any(
            tag in ends_clause
            # "that" before a noun, or as the whole object, starts no clause.
            or (form in facts.conjunctions and tag not in ("DET", "PRON") and form != "that")
            or not (any(map(str.isalnum, form)) or form in "-'\"“”«»„")
            for form, tag in zip(forms, tags, strict=True)
        )

    def _has_owner(self, forms: Sequence[str]) -> bool:
        owners = self._facts.owners
        return not owners or any(form in owners or form[-2:] in owners & {"'s"} for form in forms)

    def _is_flexible(self, positions: Sequence[int], first: Element) -> bool:
        """Only verbal expressions take other words in, or change their order."""
        if group := group_of(self._entry.category or ""):
            return group == "verbal"
        tags = [self._index.sentence.tokens[position].upos for position in positions]
        if set(tags) - {MISSING, "X"}:
            return "VERB" in tags or "AUX" in tags
        guessed = {self._index.analysis.tags[position] for position in positions}
        if first.options[0] in self._facts.function_words:
            return False
        return "VERB" in guessed or not guessed & {"ADJ", "CCONJ", "PROPN"}
