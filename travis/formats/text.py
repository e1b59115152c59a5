"""Raw text to sentences whose words know their place in it."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from travis import limits
from travis.errors import InputError, TravisError, require_extra, summarise
from travis.sentence import Sentence, Token, normalise

log = logging.getLogger(__name__)

Contractions = Mapping[str, Sequence[str]]
_CHUNK_CHARACTERS = 50_000


def learn_contractions(sentences: Iterable[Sentence]) -> dict[str, list[str]]:
    """The surface tokens that the corpus's range lines split more often than not."""
    splits: dict[str, Counter[tuple[str, ...]]] = {}
    whole: Counter[str] = Counter()
    for sentence in sentences:
        words = [normalise(word) for word in sentence.words]
        whole.update(words)
        for form, first, count in sentence.block.ranges if sentence.block else ():
            parts = tuple(words[first : first + count])
            splits.setdefault(normalise(form), Counter())[parts] += 1
            whole.subtract(parts)
    return {
        form: list(parts)
        for form, counts in sorted(splits.items())
        if counts.total() > whole[form] and len(parts := counts.most_common(1)[0][0]) > 1
    }


def expand(surface: str, contractions: Contractions) -> Sequence[str]:
    """The words that the corpus would make of one surface token."""
    form = normalise(surface)
    if parts := contractions.get(form):
        return parts
    if parts := contractions.get(form.lower()):
        return [parts[0].capitalize(), *parts[1:]]
    return [surface]


@cache
def _pipeline(language: str) -> Any:
    require_extra("spacy", "raw text", "spacy")
    import spacy

    try:
        spacy.util.get_lang_class(language)
    except ImportError:
        log.warning("spaCy has no rules for %r: splitting at spaces and punctuation", language)
        language = "xx"
    # spaCy's default for Chinese is one word for each character.
    config = {"nlp": {"tokenizer": {"segmenter": "jieba"}}} if language == "zh" else {}
    try:
        pipeline = spacy.blank(language, config=config)
    except ImportError as error:
        raise TravisError(
            f"raw text in {language!r} needs a package: {summarise(error)}"
        ) from error
    pipeline.add_pipe("sentencizer")
    pipeline.max_length = 2 * limits.SENTENCE_CHARACTERS
    return pipeline


class TextSplitter:
    def __init__(self, language: str | None, contractions: Contractions) -> None:
        self._pipeline = _pipeline((language or "xx").lower())
        self._contractions = contractions

    def split(
        self, lines: Iterable[str], name: str | None = None, *, by_line: bool = False
    ) -> Iterator[Sentence]:
        """A blank line always ends a sentence; with `by_line`, each line is exactly one."""
        pending: list[str] = []
        start = end = flushed = number = 0
        for number, line in enumerate(lines, 1):
            pending.append(line)
            end += len(line)
            finished = by_line or line.isspace()
            if not finished and end - flushed < _CHUNK_CHARACTERS:
                continue
            text = "".join(pending)
            sentences = self._sentences(text, start, by_line, name, number)
            # In a long paragraph the last sentence may go on, so it is split again later.
            resume = end if finished or not sentences else sentences.pop().tokens[0].start or 0
            yield from sentences
            pending, start, flushed = [text[resume - start :]], resume, end
        yield from self._sentences("".join(pending), start, by_line, name, number)

    def _sentences(
        self, text: str, offset: int, whole: bool, name: str | None, line: int
    ) -> list[Sentence]:
        if not text.strip():
            return []
        too_long = InputError(
            f"sentence longer than the limit of {limits.SENTENCE_WORDS:,} words or "
            f"{limits.LINE_CHARACTERS:,} characters; if each line is one, use --input-format lines",
            name,
            line,
        )
        document = self._pipeline(text)
        sentences = []
        for span in [document[:]] if whole else document.sents:
            found = [(word.text, word.idx) for word in span if not word.is_space]
            tokens = tuple(
                Token(form, start=offset + at, end=offset + at + len(surface))
                for surface, at in found
                for form in expand(surface, self._contractions)
            )
            if not tokens:
                continue
            own_text = text[found[0][1] : found[-1][1] + len(found[-1][0])]
            if len(tokens) > limits.SENTENCE_WORDS or len(own_text) > limits.LINE_CHARACTERS:
                raise too_long
            sentences.append(Sentence(tokens, annotated=False, text=own_text))
        return sentences
