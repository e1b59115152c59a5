"""The expressions of some texts. Only they are kept, so memory does not grow with the text."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from travis.categories import NOT_MWE
from travis.extraction.context import pieces
from travis.language.joining import join_words
from travis.language.spelling import normalise
from travis.lexicon.identity import expression_key
from travis.sentence import MWE, Meaning, Sentence

_MOST_VARIANTS, _MOST_PLACES = 20, 20
# An example of so many words shows an expression at work, and still fits a card.
_EXAMPLE_WORDS = range(6, 31)


class Key(NamedTuple):
    language: str | None
    expression: str
    is_literal: bool


@dataclass(slots=True)
class Expression:
    key: Key
    number: int
    names: Counter[str] = field(default_factory=Counter)
    categories: Counter[str] = field(default_factory=Counter)
    variants: Counter[str] = field(default_factory=Counter)
    meanings: dict[Meaning, None] = field(default_factory=dict)
    places: dict[str, None] = field(default_factory=dict)
    confidence_sum: float = 0.0
    documents: int = 0
    last_document: str | None = None
    # The best occurrence, as `pieces` gives it, and where it is.
    example: list[tuple[str, bool]] = field(default_factory=list)
    example_rank: tuple[bool, float] = (False, -1.0)
    example_source: str = ""
    in_training: bool = False
    entry: dict[str, str] | None = None

    @property
    def name(self) -> str:
        return self.names.most_common(1)[0][0]

    @property
    def category(self) -> str:
        return self.categories.most_common(1)[0][0]

    @property
    def count(self) -> int:
        return self.categories.total()


class Occurrence(NamedTuple):
    mwe: MWE
    expression: Expression
    text: list[tuple[str, bool]]
    in_training: bool


class Glossary:
    def __init__(self) -> None:
        self.expressions: dict[Key, Expression] = {}

    def add(self, sentence: Sentence, mwe: MWE, file: str, in_training: bool) -> Occurrence:
        name, language = sentence.canonical_of(mwe), sentence.language
        key = Key(language, expression_key(name, language), mwe.category == NOT_MWE)
        own = self.expressions.setdefault(key, Expression(key, len(self.expressions)))
        confidence = 1.0 if mwe.confidence is None else mwe.confidence
        own.names[name] += 1
        own.categories[mwe.category] += 1
        words = normalise(join_words(sentence.words_of(mwe)), language).lower()
        if words in own.variants or len(own.variants) < _MOST_VARIANTS:
            own.variants[words] += 1
        if (place := sentence.place_of(mwe)) and len(own.places) < _MOST_PLACES:
            own.places[place] = None
        own.meanings.update(dict.fromkeys(mwe.meanings))
        own.confidence_sum += confidence
        own.documents += own.last_document != file
        own.last_document, own.in_training = file, own.in_training or in_training
        text = list(pieces(sentence, mwe))
        if (rank := (len(sentence) in _EXAMPLE_WORDS, confidence)) > own.example_rank:
            own.example, own.example_rank = text, rank
            own.example_source = ", ".join(
                filter(None, [file.replace("\\", "/").rpartition("/")[2], place])
            )
        if own.entry is None and mwe.entry is not None:
            own.entry = dict(mwe.entry)
        return Occurrence(mwe, own, text, in_training)

    @property
    def has_meanings(self) -> bool:
        return any(own.meanings for own in self.expressions.values())

    def hint(self) -> str:
        """How to get meanings, if there are none."""
        codes = " ".join(sorted({key.language for key in self.expressions if key.language}))
        command = f"travis download --dictionary --lang {codes or 'CODE'}"
        return "" if self.has_meanings else f"For meanings, run “{command}” and extract again."


def sources_of(meanings: Iterable[Meaning]) -> str:
    return "; ".join(
        dict.fromkeys(m.source + f" ({m.licence})" * bool(m.licence) for m in meanings)
    )
