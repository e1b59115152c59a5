"""Telling a text's language."""

import threading
from functools import cache
from typing import Any

from travis.language.facts import base_code, facts_of

# So much of a document is read. Fewer letters than the least are not guessed at.
SAMPLE_CHARACTERS = 3000
_LEAST_LETTERS = 24
# The lead of the best language over any that is not close to it, in log-probability.
_LEAST_LEAD, _CLEAR_LEAD = 3.0, 12.0
_loading = threading.Lock()


@cache
def _load() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _identifier() -> Any:
    with _loading:
        return _load()


def start_loading() -> None:
    """Unpack the detector on another core, while the encoder is opened."""
    threading.Thread(target=_identifier).start()


def _ranked(text: str, least_letters: int) -> list[tuple[str, float]]:
    sample = text[:SAMPLE_CHARACTERS].encode("utf-8", "replace").decode()
    # A Chinese character or a Hangul syllable tells as much as several letters.
    if sum(1 + 2 * (c >= "\u3040") for c in sample if c.isalpha()) < least_letters:
        return []
    scores = ((code.upper(), score) for code, score in _identifier().rank(sample) if code != "zxx")
    # Most of its languages are rare, and in a short text one of them often wins by chance.
    weighed = ((code, score - _CLEAR_LEAD * (not facts_of(code).name)) for code, score in scores)
    return sorted(weighed, key=lambda pair: -pair[1])


def detect(text: str) -> str | None:
    """The code of the text's language, or None if the text is too short or too mixed to tell."""
    if not (ranked := _ranked(text, _LEAST_LETTERS)):
        return None
    best, score = ranked[0]
    rival = next(other for code, other in ranked if not are_close(code, best))
    return best if score - rival >= _LEAST_LEAD else None


def contradiction(text: str, language: str) -> str | None:
    """The language that the text is plainly in, if that is not this one."""
    ranked = _ranked(text, _LEAST_LETTERS)
    # It cannot vouch for a language that it lacks.
    own = next((score for code, score in ranked if are_close(code, language)), None)
    return ranked[0][0] if own is not None and ranked[0][1] - own >= 2 * _CLEAR_LEAD else None


def are_close(one: str, other: str) -> bool:
    one, other = base_code(one), base_code(other)
    return one == other or other in facts_of(one).close or one in facts_of(other).close
