"""Telling a text's language."""

import threading
from functools import cache
from typing import Any

from travis.language.facts import base_code, facts_of

# So much of a document is read. Fewer letters than the least are not guessed at.
SAMPLE_CHARACTERS = 3000
_LEAST_LETTERS = 24
# The lead of the best language over any that is not close to it, in log-probability.
_LEAST_LEAD = 3.0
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


def detect(text: str, least_letters: int = _LEAST_LETTERS) -> str | None:
    """The code of the text's language, or None if the text is too short or too mixed to tell."""
    sample = text[:SAMPLE_CHARACTERS].encode("utf-8", "replace").decode()
    # A Chinese character or a Hangul syllable tells as much as several letters.
    if sum(1 + 2 * (c >= "\u3040") for c in sample if c.isalpha()) < least_letters:
        return None
    (best, score), *others = ((code.upper(), s) for code, s in _identifier().rank(sample))
    rivals = (s for code, s in others if facts_of(code).name and not are_close(code, best))
    return best if best != "ZXX" and score - next(rivals) >= _LEAST_LEAD else None


def are_close(one: str, other: str) -> bool:
    one, other = base_code(one), base_code(other)
    return one == other or other in facts_of(one).close or one in facts_of(other).close
