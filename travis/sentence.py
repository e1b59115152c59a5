"""Words, MWEs and sentences."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

MISSING = "_"


def normalise(text: str) -> str:
    """The one Unicode form in which words are compared and shown to an encoder."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    return normalise(text).lower()


def is_category(text: str) -> bool:
    return ";" not in text and text.split() == [text]


class Token(NamedTuple):
    """One word. `head` is its governor's position, -1 for the root; offsets come with raw text."""

    form: str
    lemma: str = MISSING
    upos: str = MISSING
    head: int | None = None
    deprel: str = MISSING
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True, order=True, slots=True)
class MWE:
    """An expression: the positions of its words in the sentence, from 0, and its category."""

    positions: tuple[int, ...]
    category: str
    confidence: float | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        positions = tuple(sorted({int(position) for position in self.positions}))
        if not positions or positions[0] < 0:
            raise ValueError("an MWE needs at least one position, and none below 0")
        if not is_category(self.category):
            raise ValueError(f"a category is one word without ';', not {self.category!r}")
        object.__setattr__(self, "positions", positions)

    @property
    def gap(self) -> int:
        """How many other words stand between its first and last word."""
        return gap_size(self.positions)


def confident(mwes: Iterable[MWE], threshold: float) -> list[MWE]:
    return [mwe for mwe in mwes if (mwe.confidence or 0.0) >= threshold]


def gap_size(positions: Sequence[int]) -> int:
    return positions[-1] - positions[0] + 1 - len(positions)


@dataclass(slots=True)
class Block:
    """The lines that a sentence was read from, kept so that they can be written back unchanged."""

    path: str
    first_line: int
    columns: tuple[str, ...] = ()
    lines: list[str] = field(default_factory=list)
    # Indexes into `lines`: the words, and the range lines and empty nodes.
    word_rows: list[int] = field(default_factory=list)
    other_rows: list[int] = field(default_factory=list)
    # Each range line's form, the position of its first word and its number of words.
    ranges: list[tuple[str, int, int]] = field(default_factory=list)
    mwes: tuple[MWE, ...] = ()
    annotated: bool = False


@dataclass(frozen=True, slots=True)
class Sentence:
    """Words with their MWEs. With `annotated` false, having none means "not looked for"."""

    tokens: tuple[Token, ...]
    mwes: tuple[MWE, ...] = ()
    annotated: bool = True
    text: str | None = field(default=None, compare=False)
    block: Block | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tokens", tuple(self.tokens))
        object.__setattr__(self, "mwes", tuple(sorted(self.mwes)))
        if any(mwe.positions[-1] >= len(self.tokens) for mwe in self.mwes):
            raise ValueError("an MWE reaches past the end of its sentence")

    @classmethod
    def from_words(cls, words: Iterable[str], mwes: Iterable[MWE] | None = None) -> "Sentence":
        return cls(tuple(map(Token, words)), tuple(mwes or ()), annotated=mwes is not None)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def words(self) -> list[str]:
        return [token.form for token in self.tokens]

    def with_mwes(self, mwes: Iterable[MWE]) -> "Sentence":
        return replace(self, mwes=tuple(mwes), annotated=True)

    def forms_only(self) -> "Sentence":
        """The sentence as raw words would give it: no lemmas, POS or syntax."""
        return replace(self, tokens=tuple(Token(token.form) for token in self.tokens))

    def words_of(self, mwe: MWE) -> list[str]:
        return [self.tokens[position].form for position in mwe.positions]

    def offsets_of(self, mwe: MWE) -> list[tuple[int, int]]:
        """Each word's (start, end) in the raw text; empty if the sentence did not come from one."""
        tokens = (self.tokens[position] for position in mwe.positions)
        return [(t.start, t.end) for t in tokens if t.start is not None and t.end is not None]

    def overlapping(self) -> list[MWE]:
        """The MWEs that share a word with another."""
        uses = Counter(position for mwe in self.mwes for position in mwe.positions)
        return [mwe for mwe in self.mwes if any(uses[p] > 1 for p in mwe.positions)]

    def to_dict(self) -> dict[str, Any]:
        """The sentence as one line of `--format jsonl` holds it."""
        located = bool(self.tokens) and self.tokens[0].start is not None
        return {
            "text": self.text,
            "words": self.words,
            "offsets": [[token.start, token.end] for token in self.tokens] if located else None,
            "mwes": [
                {
                    "positions": list(mwe.positions),
                    "words": self.words_of(mwe),
                    "category": mwe.category,
                    "confidence": None if mwe.confidence is None else round(mwe.confidence, 4),
                    "offsets": [list(span) for span in self.offsets_of(mwe)] if located else None,
                }
                for mwe in self.mwes
            ],
        }

    def _repr_html_(self) -> str:
        from travis.drawing import notebook_html

        return notebook_html(self)
