"""A dictionary's headwords in one language, stored under their rarest words.

Loading them compiles nothing: an entry is parsed when a sentence has all of its words.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from travis.language.facts import facts_of
from travis.language.spelling import is_unspaced
from travis.lexicon.entries import Entry
from travis.lexicon.entry_list import Hit, hits_of
from travis.lexicon.patterns import expression_key, patterns_of, required_words
from travis.lexicon.sentence_index import SentenceIndex
from travis.support.stored import Stored

# Version 1 has no categories, and neither it nor version 2 says what is never literal.
HEADWORDS_VERSION = 3
_NEVER_LITERAL = "!"
Rows = list[tuple[frozenset[str], Entry]]


def file_of(language: str) -> str:
    return f"headwords.{language}.json"


class Headwords(Stored):
    format_version: int = HEADWORDS_VERSION
    # Each source's name, with its licence.
    terms: dict[str, str] = {}
    # A line for each entry: its other required words joined by |, its text, its POS, its kind,
    # its category, and a mark if it is never literal. Empty fields at the end are left out.
    by_word: dict[str, str] = {}

    @classmethod
    def of(
        cls,
        entries: Iterable[Entry],
        language: str,
        terms: Mapping[str, str],
        frequencies: Mapping[str, int] | None = None,
    ) -> "Headwords":
        """Index each entry under its rarest word. `frequencies` count words in the language."""
        ways = [(words, e) for e in entries for words in required_words(patterns_of(e, language))]
        counts, in_text = Counter(word for words, _ in ways for word in words), frequencies or {}
        lines: dict[str, list[str]] = {}
        for words, entry in ways:
            rarest = min(words, key=lambda word: (counts[word] + in_text.get(word, 0), -len(word)))
            other_words = "|".join(word for word in words if word != rarest)
            fields = other_words, " ".join(entry.text.split()), entry.pos or "", entry.kind
            optional = entry.category or "", _NEVER_LITERAL * entry.never_literal
            lines.setdefault(rarest, []).append("\t".join((*fields, *optional)).rstrip())
        by_word = {word: "\n".join(sorted(rows)) for word, rows in sorted(lines.items())}
        return cls(terms=dict(terms), by_word=by_word)

    @cached_property
    def _rows(self) -> dict[str, Rows]:
        return {}

    def _under(self, word: str) -> Rows:
        """Return the entries that are stored under a word, each with its other required words."""
        if word not in self._rows:
            self._rows[word] = [_row(*line.split("\t")) for line in self.by_word[word].split("\n")]
        return self._rows[word]

    def has(self, key: str, language: str | None) -> bool:
        """Tell whether some headword has this `expression_key`."""
        words = set(key.split())
        return any(
            expression_key(entry.text, language) == key
            for word in words & self.by_word.keys()
            for other_words, entry in self._under(word)
            if other_words - words <= facts_of(language).articles
        )

    def find(self, index: SentenceIndex) -> list[Hit]:
        words, stored = set(index.spans), self.by_word
        present = dict.fromkeys(
            entry
            for word in index.spans
            if word in stored
            for other_words, entry in self._under(word)
            if other_words <= words
        )
        hits = (hit for entry in present for hit in hits_of(entry, index))
        return [hit for hit in hits if is_expression(hit) and not _lacks_capitals(hit, index)]


def _row(
    other_words: str, text: str, pos: str, kind: Any, category: str = "", mark: str = ""
) -> tuple[frozenset[str], Entry]:
    entry = Entry(text, category or None, pos=pos or None, kind=kind, never_literal=bool(mark))
    return frozenset(filter(None, other_words.split("|"))), entry


def _lacks_capitals(hit: Hit, index: SentenceIndex) -> bool:
    """Tell whether an entry is a title whose match is in lower case: "The End" is no "the end"."""
    is_title = hit.entry.text.istitle() and not index.facts.capital_nouns
    return is_title and index.sentence.tokens[hit.positions[-1]].form.islower()


def is_expression(hit: Hit) -> bool:
    """Tell whether a hit has several words. Without spaces, a whole idiom is often one token."""
    return len(hit.positions) > 1 or is_unspaced(hit.entry.text[:1])
