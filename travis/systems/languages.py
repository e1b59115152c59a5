"""Which language a document is taken to be in."""

import logging
from collections.abc import Sequence

from travis.language.codes import AUTO
from travis.language.detection import are_close, contradiction, detect
from travis.language.facts import facts_of

log = logging.getLogger(__name__)


def _spoken(code: str) -> str:
    return f"{name} ({code})" if (name := facts_of(code).name) else code


class LanguageChooser:
    def __init__(self) -> None:
        # Whether a document is checked against the language that was named for it.
        self.checks = False
        self._last_said: tuple[object, ...] = ()

    def choose(self, given: str | None, sample: str, name: str, known: Sequence[str]) -> str | None:
        """`given` is a code, AUTO or None, and `known` are the model's languages."""
        if given == AUTO:
            return self._detected(sample, name, known)
        if given and self.checks and (found := contradiction(sample, given)):
            message = "%s seems to be in %s, and not in %s; correct --lang, or leave it out"
            self._say(logging.WARNING, message, name, _spoken(found), _spoken(given))
        return given

    def _detected(self, sample: str, name: str, known: Sequence[str]) -> str | None:
        if not (found := detect(sample)):
            return None
        if found not in known:
            found = next((code for code in known if are_close(code, found)), found)
        self._say(logging.INFO, "%s: taken to be in %s", name, _spoken(found))
        return found

    def _say(self, level: int, *message: str) -> None:
        """A server, or a batch of texts, would repeat itself."""
        if message != self._last_said:
            self._last_said = message
            log.log(level, *message)
