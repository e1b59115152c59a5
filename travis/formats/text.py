"""Raw text to sentences whose words know their place in it."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, ClassVar

from travis.errors import InputError, TravisError, require_extra, summarise
from travis.formats.base import Contractions, Format, ReadOptions
from travis.hardware.process import without_torch
from travis.language.facts import base_code, facts_of
from travis.language.spelling import compose, normalise, normalise_with_offsets
from travis.sentence import Sentence, Token
from travis.support import limits

log = logging.getLogger(__name__)

_CHUNK_CHARACTERS = 50_000
_LONG_RUN = re.compile(r"(?:[^\w\s]|_){40,}")
# Armenian, Indic scripts, Georgian, Ethiopic, and the letters of Egyptological transliteration.
_UNLISTED = (
    r"[\u0531-\u0587\u0900-\u0dff\u10a0-\u10ff\u1200-\u135a\u1c90-\u1cbf\u1e00-\u1fff\ua720-\ua7ff]"
)


def fit_contractions(sentences: Iterable[Sentence]) -> dict[str, list[str]]:
    """The surface tokens that the corpus's range lines split more often than not."""
    splits: dict[str, Counter[tuple[str, ...]]] = {}
    whole: Counter[str] = Counter()
    for sentence in sentences:
        words = [compose(word) for word in sentence.words]
        whole.update(words)
        for form, first, count in sentence.block.ranges if sentence.block else ():
            parts = tuple(words[first : first + count])
            splits.setdefault(compose(form), Counter())[parts] += 1
            whole.subtract(parts)
    return {
        form: list(parts)
        for form, counts in sorted(splits.items())
        if counts.total() > whole[form] and len(parts := counts.most_common(1)[0][0]) > 1
    }


def expand(surface: str, contractions: Contractions, language: str | None = None) -> Sequence[str]:
    """The words that the corpus would make of one surface token."""
    form = normalise(surface, language)
    if parts := contractions.get(form):
        return parts
    if not (parts := contractions.get(form.lower())):
        return [surface]
    return (
        [p.upper() for p in parts]
        if form.isupper() and len(form) > 1
        else [parts[0].capitalize(), *parts[1:]]
    )


@cache
def _pipeline(language: str) -> Any:
    require_extra("spacy", "raw text", "spacy")
    with without_torch():  # which takes seconds to import, and splits no text
        import spacy

    marks = facts_of(language).sentence_ends
    try:
        spacy.util.get_lang_class(language)
    except ImportError:
        log.info("spaCy has no rules for %r: splitting at spaces and punctuation", language)
        language = "xx"
    return _blank_pipeline(language, marks)


@cache
def _blank_pipeline(language: str, marks: str) -> Any:
    import spacy
    from spacy.pipeline import Sentencizer

    # spaCy's default for Chinese is one word for each character.
    config = {"nlp": {"tokenizer": {"segmenter": "jieba"}}} if language == "zh" else {}
    try:
        pipeline = spacy.blank(language, config=config)
    except ImportError as error:
        raise TravisError(
            f"raw text in {language!r} needs the 'spacy' extra, or a package: {summarise(error)}"
        ) from error
    ends = [*Sentencizer.default_punct_chars, *marks, *(f"{a}{b}" for a in "!?" for b in "!?")]
    pipeline.add_pipe("sentencizer", config={"punct_chars": ends})
    pipeline.max_length = 2 * limits.SENTENCE_CHARACTERS
    if pipeline.Defaults.suffixes and hasattr(pipeline.tokenizer, "suffix_search"):
        # spaCy's rules part a mark only from the scripts that they list, and not from Georgian.
        others = re.escape("".join(end for end in ends if len(end) == 1 and end != "."))
        added = [rf"(?<={_UNLISTED})(?<=\S\S)\.", f"[{others}]"]
        suffixes = spacy.util.compile_suffix_regex([*pipeline.Defaults.suffixes, *added])
        pipeline.tokenizer.suffix_search = suffixes.search
    return pipeline


class TextSplitter:
    def __init__(self, language: str | None, contractions: Contractions) -> None:
        self._language = language
        self._pipeline = _pipeline(base_code(language).lower() or "xx")
        self._contractions = {normalise(form, language): v for form, v in contractions.items()}

    def split_text(self, text: str) -> Iterator[Sentence]:
        if not isinstance(text, str):
            raise TypeError("predict_text takes one string; for several texts use predict_texts")
        return self.split(io.StringIO(text, newline=""))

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
        sentences = []
        for spans in self._word_spans(text, whole) if text.strip() else ():
            tokens = tuple(
                Token(form, start=offset + start, end=offset + end)
                for start, end in spans
                for form in expand(text[start:end], self._contractions, self._language)
            )
            own_text = text[spans[0][0] : spans[-1][1]]
            if len(tokens) > limits.SENTENCE_WORDS or len(own_text) > limits.LINE_CHARACTERS:
                cause = (
                    f"sentence longer than the limit of {limits.SENTENCE_WORDS:,} words or "
                    f"{limits.LINE_CHARACTERS:,} characters; if each line is one, use "
                    "--input-format lines"
                )
                raise InputError(cause, name, line)
            sentences.append(Sentence(tokens, annotated=False, text=own_text))
        return sentences

    def _word_spans(self, text: str, whole: bool) -> Iterator[list[tuple[int, int]]]:
        """Each sentence's words, found in the normalised text and located in the given one."""
        normalised, places = normalise_with_offsets(text, self._language)
        # spaCy strips punctuation a character at a time, which for a long run takes minutes.
        document = self._pipeline(_LONG_RUN.sub(lambda run: "x" * len(run[0]), normalised))
        for sentence in [document[:]] if whole else document.sents:
            spans = [(word.idx, word.idx + len(word)) for word in sentence if not word.is_space]
            spans = [(places[a], places[b]) for a, b in spans] if places else spans
            if spans := [(start, end) for start, end in spans if start < end]:
                yield spans


class Text(Format):
    suffixes: ClassVar[tuple[str, ...]] = (".txt",)
    _by_line = False

    def read(self, lines: Iterable[str], options: ReadOptions) -> Iterator[Sentence]:
        splitter = TextSplitter(options.language, options.contractions)
        return splitter.split(lines, options.name, by_line=self._by_line)


class Lines(Text):
    """One sentence a line."""

    suffixes = ()
    _by_line = True
