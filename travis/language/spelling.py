"""The one spelling in which words are matched and shown to an encoder.

Output and offsets always refer to the text as it was given.
"""

import unicodedata
from functools import cache, lru_cache

from travis.language.facts import facts_of, known_languages

_LOOKALIKES = {**dict.fromkeys("’‘ʼ´′＇", "'"), **dict.fromkeys("\u2010\u2011", "-")}


def compose(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    return compose(text).lower()


@cache
def variants_of(language: str | None) -> dict[int, str]:
    return {ord(old): new for old, new in (_LOOKALIKES | dict(facts_of(language).letters)).items()}


def all_variants() -> dict[str, str]:
    """What `normalise` replaces in any language, for a search that does not know which."""
    return {chr(old): new for code in known_languages() for old, new in variants_of(code).items()}


def normalise(text: str, language: str | None = None) -> str:
    return text if text.isascii() else compose(text).translate(variants_of(language))


normalise_word = lru_cache(maxsize=1 << 14)(normalise)


def normalise_with_offsets(text: str, language: str | None) -> tuple[str, list[int] | None]:
    """The normalised text, and where each of its characters, and its end, is in `text`.

    The offsets are None where they are unchanged.
    """
    if unicodedata.is_normalized("NFC", text):
        return normalise(text, language), None
    starts = [0, *(i for i in range(1, len(text)) if not _joins_previous(text[i]))]
    pieces, offsets = [], []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        pieces.append(normalise(text[start:end], language))
        offsets += [start] * len(pieces[-1])
    return "".join(pieces), [*offsets, len(text)]


def _joins_previous(character: str) -> bool:
    """Marks, and the vowels and finals of decomposed Hangul."""
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"
