"""Where a paragraph's sentences end."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from travis.language.facts import base_code, facts_of
from travis.language.words import FOOTNOTE, Span, end_marks

_CLOSERS = frozenset("\"'”“»«›‹)]}）」』》")
_BULLET = re.compile(r"[ \t]*(?:[-*+•·‣▪◦–]|#{1,6}|\(?(?:\d{1,3}|[a-z])[.)])[ \t]+\S")
_NUMBER = re.compile(r"\d+|[IVXLC]+")
# A wrapped line fills this share of its paragraph's width, which is between these two.
_FULL_LINE, _NARROWEST, _WIDEST = 0.75, 30, 200


def split_sentences(text: str, spans: Sequence[Span], language: str | None) -> Iterator[list[Span]]:
    """The spans of a paragraph's words, by sentence."""
    paragraph, start = _Paragraph(text, spans, language), 0
    for end in [*sorted(paragraph.starts()), len(spans)]:
        if end > start:
            yield list(spans[start:end])
        start = end


class _Paragraph:
    def __init__(self, text: str, spans: Sequence[Span], language: str | None) -> None:
        self._text, self._spans, self._facts = text, spans, facts_of(language)
        self._words = [text[start:end] for start, end in spans]
        self._ends = end_marks(base_code(language).lower() or "xx")

    def starts(self) -> set[int]:
        starts, words, first, index = self._starts_at_lines(), self._words, 0, 0
        while index < len(words):
            first, mark, index = index if index in starts else first, index, index + 1
            if words[mark][-1] in self._ends or words[mark][-1] == "…":
                while index < len(words) and self._closes(index):
                    index += 1
                if index < len(words) and self._ends_sentence(first, mark, index):
                    starts.add(first := index)
        return starts

    def _is_glued(self, index: int) -> bool:
        return index < len(self._spans) and self._spans[index - 1][1] == self._spans[index][0]

    def _closes(self, index: int) -> bool:
        """Whether a word after a sentence's mark still belongs to that sentence."""
        word = self._words[index]
        if self._is_glued(index):
            is_note = FOOTNOTE.fullmatch(word) and not self._is_glued(index + 1)
            return bool(is_note or word[0] == "[") or set(word) <= _CLOSERS | self._ends
        # French sets a space inside its guillemets, and some writers before any closing mark.
        return (word in ("»", ")", "”", "]") or word in self._ends) and not self._is_glued(
            index + 1
        )

    def _ends_sentence(self, first: int, mark: int, following: int) -> bool:
        words = self._words
        word, ahead = words[mark], words[following : following + 4]
        after = next((w for w in ahead if w[0].isalnum()), "")
        if words[following] in (",", ";", ":") and words[following] not in self._ends:
            return False
        before = word[:-1] or (words[mark - 1] if mark > first and self._is_glued(mark) else "")
        if word[-1] == "." and _NUMBER.fullmatch(before):
            if mark - first <= (word == ".") and before.isdecimal():
                return False  # the number of a list's item
            if self._facts.ordinal_stop:
                return following > mark + 1 or self._follows_cardinal(before, after)
        if word.endswith(("..", "…")):
            return after[:1].isupper() and self._is_glued(mark) and after != "I"
        if not set(word) <= self._ends:
            return False  # an abbreviation
        if word == "." and len(before) == 1 and before.isupper():
            return False  # an initial
        if not after[:1].islower():
            return True
        opening = next((w for w in words[first:mark] if w[0].isalpha()), "")
        is_quoted = any(w in _CLOSERS for w in words[mark + 1 : following])
        is_short = word == "." and 0 < len(before) <= 4
        return not (is_quoted or (opening[:1].isupper() and is_short))

    def _follows_cardinal(self, number: str, after: str) -> bool:
        """Whether the stop after a number is a full stop, in a language where it may be none."""
        if not after[:1].isupper():
            return False
        if self._facts.capital_nouns:
            return len(number) > 2 or after.lower() in self._facts.function_words
        return number.isdecimal() and int(number[:9]) > 31 if self._facts.verb_final else True

    def _starts_at_lines(self) -> set[int]:
        """Those of bullets, and after lines that no wrapping would have left so short."""
        if "\n" not in self._text.strip():
            return set()
        lines = self._text.split("\n")
        width = min(max(map(len, lines)), _WIDEST)
        starts, offset, index = set[int](), 0, 0
        for previous, line in pairwise(lines):
            offset += len(previous) + 1
            while index < len(self._spans) and self._spans[index][0] < offset:
                index += 1
            if line.strip() and previous.strip() and self._breaks(previous.rstrip(), line, width):
                starts.add(index)
        return starts

    def _breaks(self, previous: str, line: str, width: int) -> bool:
        word, last = line.split()[0], previous.split()[-1]
        is_short = len(previous) + 1 + len(word) <= _FULL_LINE * width or width < _NARROWEST
        if _BULLET.match(line):
            # A wrapped line may begin with a dash or a date by chance.
            return is_short or word in "•·‣▪◦*" or last[-1] == ":" or bool(_BULLET.match(previous))
        letter = next(filter(str.isalnum, word), "")
        goes_on = last[-1] in ",-–—(" or last.lower() in self._facts.function_words
        if goes_on or letter.islower() or last.lower() in self._facts.conjunctions:
            return False
        is_item = bool(_BULLET.match(previous)) and not line[0].isspace()
        return is_short or is_item or len(previous) > _WIDEST
