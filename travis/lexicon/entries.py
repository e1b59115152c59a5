"""An entry of a list or a dictionary, and the names that dictionaries give parts of speech."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from travis.sentence import Meaning

# Who lists an entry, from the most trusted to the least: a user who accepted it in a review
# ("accepted"), a user's own list ("chosen"), a list of idioms, a general dictionary ("headword"),
# or a wordnet ("term").
Kind = Literal["accepted", "chosen", "idiom", "headword", "term"]
KINDS = get_args(Kind)


class Entry(NamedTuple):
    text: str
    category: str | None = None
    # The row's other columns, by their header.
    columns: Mapping[str, str] | None = None
    language: str | None = None
    meanings: tuple[Meaning, ...] = ()
    # As UPOS, where a dictionary gives its part of speech.
    pos: str | None = None
    kind: Kind = "chosen"
    # Whether its list says that nobody means these words literally, as with "rain cats and dogs".
    never_literal: bool = False

    @property
    def is_chosen(self) -> bool:
        """Whether it is from a user's own list, and from no general dictionary."""
        return self.kind in ("accepted", "chosen")


_NAMES = {
    "NOUN": "n noun",
    "VERB": "v verb",
    "ADJ": "a s adj adjective",
    "ADV": "r adv adverb prep_phrase",
    "ADP": "prep preposition postp postposition",
    "CCONJ": "conj conjunction",
    "PRON": "pron pronoun",
    "DET": "det determiner",
    "INTJ": "intj interjection",
    "NUM": "num numeral",
    "PROPN": "name pn propn",
    # An idiom, of whatever part of speech. What is merely called a "phrase" may be "I don't know".
    "X": "idiom proverb phraseologicalunit",
}
_UPOS = {name: tag for tag, names in _NAMES.items() for name in names.split()}


def upos_of(name: str) -> str | None:
    return _UPOS.get(name.lower().rstrip("."))
