"""Finding one entry in one sentence: inflected, with gaps, and in any order that it may have."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from travis.categories import group_of
from travis.language.facts import facts_of
from travis.language.joining import is_unspaced
from travis.lexicon.entries import Entry
from travis.lexicon.patterns import Clause, Element, parse
from travis.lexicon.sentence_index import SentenceIndex, Span
from travis.sentence import MISSING, gap_size

# The most words between a verb and the rest, and in a placeholder's place.
_FREE_GAP, _FREE_ORDER_GAP, _SLOT_WORDS = 2, 4, 4
# The most between a verb in second place and the rest, and between any other verb and its parts.
_BRACKET_GAP, _VERB_GAP = 20, 3


class Place(NamedTuple):
    positions: tuple[int, ...]
    # How many words of its gaps no placeholder accounts for, and whether its verb has moved.
    gap: int
    reordered: bool


class Search:
    def __init__(self, entry: Entry, index: SentenceIndex) -> None:
        self._entry, self._index = entry, index
        self._facts = facts_of(index.sentence.language)
        self._pattern = parse(entry.text, index.sentence.language)
        self._most = _FREE_ORDER_GAP if self._facts.free_order else _FREE_GAP
        self._dead_ends: set[tuple[int, int, int, str]] = set()

    def places(self) -> Iterator[Place]:
        elements, clauses = self._pattern
        if self._is_fixed():
            clauses = ()
        words = [element for element in elements if element.kind == "word"]
        orders: list[Sequence[Element]] = [elements]
        if len(words) > 1 and not clauses and not self._is_fixed():
            # The verb on the other side, as in a passive.
            orders += [[*words[1:], words[0]], [words[-1], *words[:-1]]][: len(words) - 1]
        for number, order in enumerate(orders):
            for positions, gap in self._in_order(order, 0 if clauses else self._most):
                if not (gap or number) or self._is_flexible(positions, words[0]):
                    yield Place(positions, gap, number > 0)
        for clause in clauses:
            yield from self._around_verb(clause)

    def _is_fixed(self) -> bool:
        """Only verbal expressions take other words in, or change their order."""
        if group := group_of(self._entry.category or ""):
            return group != "verbal"
        return self._entry.pos not in (None, "VERB", "X")

    def _is_flexible(self, positions: Sequence[int], first: Element) -> bool:
        if self._is_fixed() or group_of(self._entry.category or "") or self._entry.pos == "VERB":
            return not self._is_fixed()
        tags = [self._index.sentence.tokens[position].upos for position in positions]
        if set(tags) - {MISSING, "X"}:
            return "VERB" in tags or "AUX" in tags
        guessed = {self._index.analysis.tags[position] for position in positions}
        if first.options[0] in self._facts.function_words:
            return False
        return "VERB" in guessed or not guessed & {"ADJ", "CCONJ", "PROPN"}

    def _in_order(
        self, elements: Sequence[Element], most: int
    ) -> Iterator[tuple[tuple[int, ...], int]]:
        first = next((i for i, element in enumerate(elements) if element.is_required), None)
        if first is None:
            return
        self._dead_ends.clear()
        forms = self._index.keys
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

    def _may_skip(self, start: int, end: int, slot: str = "") -> bool:
        forms = self._index.keys[start:end]
        if slot == "possessive" and not (forms and self._has_owner(forms)):
            return False
        return not any(self._index.ends_clause(p, at_verb=not slot) for p in range(start, end))

    def _has_owner(self, forms: Sequence[str]) -> bool:
        owners = self._facts.owners
        return not owners or any(form in owners or form[-2:] in owners & {"'s"} for form in forms)

    def _around_verb(self, clause: Clause) -> Iterator[Place]:
        index = self._index
        has_rest = any(element.is_required for element in clause.rest)
        # Only a word or two may come between the complements themselves.
        rests = list(self._in_order(clause.rest, _FREE_GAP)) if has_rest else [((), 0)]
        has_slot = any(element.kind in ("object", "possessive") for element in clause.rest)
        for verb in index.following(clause.verb.options, 0, len(index.keys)) if rests else ():
            parts = [*range(*verb)]
            if clause.particle and (particle := self._particle(clause.particle, verb)) is not None:
                parts.append(particle)
            elif clause.particle:
                continue
            if clause.reflexive and (pronoun := self._pronoun(clause.reflexive, verb)) is not None:
                parts.append(pronoun)
            elif clause.reflexive:
                continue
            near = rests[max(bisect_left(rests, ((verb[0],),)) - 2, 0) :][:4]
            for rest, inner in near:
                if set(parts).isdisjoint(rest) and (
                    found := self._joined(verb, parts, rest, has_slot)
                ):
                    is_plain = not (found.gap or found.reordered)
                    if is_plain or len(parts) > 1 or self._is_verb(verb[0], clause.verb):
                        yield found._replace(gap=min(found.gap + inner, _FREE_ORDER_GAP))

    def _joined(
        self, verb: Span, parts: list[int], rest: tuple[int, ...], has_slot: bool
    ) -> Place | None:
        """The verb's parts with the other words, if they are near enough and in one clause."""
        facts, positions = self._facts, tuple(sorted({*parts, *rest}))
        if not rest:
            return Place(positions, 0, False)
        verb_first = verb[0] < rest[0]
        between = range(verb[1], rest[0]) if verb_first else range(rest[-1] + 1, verb[0])
        skipped = [position for position in between if position not in parts]
        in_bracket = facts.verb_second and facts.verb_cited_last and verb_first
        room = _SLOT_WORDS * has_slot
        if len(skipped) > (_BRACKET_GAP if in_bracket else max(self._most, _VERB_GAP)) + room:
            return None
        if any(self._index.ends_clause(p, at_verb=not (room or in_bracket)) for p in skipped):
            return None
        is_pronoun = len(rest) == 1 and self._index.keys[rest[0]] in ("en", "y")
        moved = verb_first == facts.cites_verb_last and not (in_bracket or is_pronoun)
        if moved and not facts.free_order and not self._may_move(rest):
            return None
        return Place(positions, max(len(skipped) - room, 0) // (1 + 3 * in_bracket), moved)

    def _may_move(self, rest: Sequence[int]) -> bool:
        """In a language of fixed order only an object comes before its verb, as in a passive."""
        return gap_size(rest) == 0 and self._index.analysis.tags[rest[0]] not in ("ADP", "ADV")

    def _is_verb(self, position: int, cited: Element) -> bool:
        """A noun may look like an infinitive, as "cahier" does."""
        token, guessed = self._index.sentence.tokens[position], self._index.analysis.tags[position]
        if token.upos not in (MISSING, "X"):
            return token.upos in ("VERB", "AUX") or self._index.keys[position] not in cited.options
        if self._facts.capital_nouns and position and token.form.istitle():
            return not self._index.keys[position - 1].isalnum()
        return guessed not in ("NOUN", "ADJ") or self._index.keys[position] not in cited.options

    def _particle(self, particle: str, verb: Span) -> int | None:
        """It ends its clause, where a preposition would have its noun after it."""
        index, facts = self._index, self._facts
        for position in range(verb[1], min(verb[1] + _BRACKET_GAP + 1, len(index.keys))):
            if index.keys[position] == particle:
                after = position + 1
                is_last = after == len(index.keys) or index.ends_clause(after, at_verb=False)
                if is_last or not facts.verb_second or index.keys[after] in facts.after_particle:
                    return position
            # Coordinated objects may stand inside the bracket, but another verb may not.
            elif (
                index.ends_clause(position, at_verb=True) and not index.joins_nouns(position)
            ) or not facts.verb_second:
                return None
        return None

    def _pronoun(self, cited: str, verb: Span) -> int | None:
        """The nearest reflexive pronoun of the verb's clause that agrees with it."""
        index, facts = self._index, self._facts
        before = _BRACKET_GAP if facts.verb_cited_last else _VERB_GAP + 2 * facts.free_order
        after = before if facts.free_order else 0
        # Where a dictionary cites "se" and "si" apart, they are two verbs.
        others = [p for p, cues in facts.reflexives.items() if not cues and p != cited]
        others = others if facts.reflexive_form.endswith("{own}") else []
        pronouns = [pronoun for pronoun in facts.reflexives if pronoun not in others]
        start = max(verb[0] - before - 1, 0)
        spans = index.following(pronouns, start, verb[1] + after - start)
        for at, _ in sorted(spans, key=lambda span: abs(span[0] - verb[0] + 0.1)):
            between = range(min(at, verb[0]) + 1, max(at, verb[0]))
            if at == verb[0]:
                return at
            if any(index.ends_clause(p, at_verb=False) for p in between):
                continue
            # A clitic after a verb may be the next verb's.
            is_next = "VERB" in index.analysis.tags[at + 1 : at + 2] and at > verb[1]
            is_loose = not (facts.free_order or facts.enclitic or "-" in index.keys[at])
            is_foreign = at > verb[0] and not facts.verb_second and (is_next or is_loose)
            if not is_foreign and self._agrees(at, verb[0]):
                return at
        return None

    def _agrees(self, pronoun: int, verb: int) -> bool:
        index, facts = self._index, self._facts
        cues = facts.reflexives.get(index.keys[pronoun], "").split()
        is_command = facts.verb_second and not verb
        if not cues or is_command or (pronoun > verb and not facts.verb_second):
            return True
        first, last = min(pronoun, verb), max(pronoun, verb)
        endings = tuple(cue[1:] for cue in cues if cue[0] == "-")
        # The finite verb is the one after the clitic.
        finite = index.keys[min(pronoun + 1, last)]
        if endings and finite.endswith(endings) and f"!{finite}" not in cues:
            return True
        around = range(max(first - _BRACKET_GAP // 2, 0), min(last + 4, len(index.keys)))
        return any(index.keys[p] in cues for p in around if p != pronoun)
