"""The phrasebook that comes with the package: its entries, their hits and their meanings."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import product

from travis.formats.phrasebook import Phrase, read_phrases
from travis.language.facts import base_code
from travis.lexicon.entries import Entry
from travis.lexicon.entry_list import EntryList, Hit
from travis.lexicon.headwords import is_expression
from travis.lexicon.patterns import expression_key
from travis.lexicon.sentence_index import SentenceIndex
from travis.sentence import Meaning
from travis.settings.files import CONFIGS
from travis.support.lines import read_lines

SOURCE, _LICENCE = "built-in phrasebook, model-written", "Apache-2.0"


def entries_of(phrase: Phrase) -> list[Entry]:
    """Return an entry for each wording of a row, so that "take/have a look" gives two names."""
    # A slash after a digit is part of its word, as in "24/7".
    choices = (re.split(r"(?<=\D)/", word) for word in re.split(r"([ ,()])", phrase.expression))
    label = f"({phrase.register}) " if phrase.register else ""
    meanings = (Meaning(label + phrase.meaning, SOURCE, _LICENCE),)
    # A row without any example does not say whether there is a literal use.
    never_literal = [example.is_literal for example in phrase.examples] == [False]
    entry = Entry("", phrase.category, meanings=meanings, kind="idiom", never_literal=never_literal)
    return [entry._replace(text="".join(words)) for words in product(*choices)]


class Phrasebook:
    """One language's phrases. They are indexed when they are first looked for."""

    def __init__(self, phrases: Iterable[Phrase], language: str | None) -> None:
        self.phrases, self._language = tuple(phrases), language
        self._entries = EntryList(entry for phrase in self.phrases for entry in entries_of(phrase))

    def __len__(self) -> int:
        return len(self.phrases)

    def find(self, index: SentenceIndex) -> list[Hit]:
        return list(filter(is_expression, self._entries.find(index)))

    def spelled(self, name: str) -> Entry | None:
        """Return the entry that has just this text."""
        return self._by_text.get(name)

    def look_up(self, name: str) -> Entry | None:
        """Return the entry of the expression with this name, which may lack the entry's article.

        It may add none: "take a place" is no "take place".
        """
        entries = self._by_key.get(expression_key(name, self._language), ())
        fitting = [entry for entry in entries if len(entry.text.split()) >= len(name.split())]
        return min(fitting, key=lambda entry: len(entry.text), default=None)

    @cached_property
    def _by_text(self) -> dict[str, Entry]:
        return {entry.text: entry for entry in self._entries.entries}

    @cached_property
    def _by_key(self) -> dict[str, list[Entry]]:
        by_key: dict[str, list[Entry]] = {}
        for entry in self._entries.entries:
            by_key.setdefault(expression_key(entry.text, self._language), []).append(entry)
        return by_key


@cache
def shipped_phrasebook(language: str | None) -> Phrasebook:
    """Return a language's phrasebook, which is empty if the package has none."""
    path = CONFIGS / "idioms" / f"{base_code(language)}.tsv"
    return Phrasebook(read_phrases(read_lines(path), str(path)) if path.is_file() else (), language)
