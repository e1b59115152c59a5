"""The interface that every system implements."""

import io
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from travis import limits
from travis.errors import InputError, UsageError
from travis.files import PathLike, refuse_to_replace, write_text
from travis.formats.cupt.writer import format_cupt, format_jsonl
from travis.formats.inputs import read_input
from travis.formats.text import TextSplitter
from travis.lexicon.lists import Expression, ExpressionIndex, read_expressions
from travis.sentence import MWE, Sentence, confident, fold
from travis.storage.model_folder import Manifest

# Enough words to sort into even batches, and few enough to keep memory flat.
BUFFER_WORDS = 10_000


class Identifier(ABC):
    """A trained system that finds MWEs. Get one from `travis.load`."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self.threshold = manifest.threshold
        self._own_expressions = ExpressionIndex()

    @abstractmethod
    def find(self, sentences: Sequence[Sentence]) -> list[list[MWE]]:
        """Each sentence's MWEs with their confidence, before the threshold. None is empty."""

    @abstractmethod
    def write_files(self, folder: Path) -> None:
        """Write what the system needs beside `travis.json`."""

    def find_in_turn(self, buffers: Iterable[Sequence[Sentence]]) -> Iterator[list[list[MWE]]]:
        """`find` for each buffer, which may be empty. A system may read one buffer ahead."""
        return (self.find(buffer) if buffer else [] for buffer in buffers)

    def guess_lemmas(self, sentence: Sentence) -> list[str]:
        return [fold(word) for word in sentence.words]

    def add_expressions(self, expressions: Sequence[Expression]) -> None:
        self._own_expressions.add(expressions)

    @property
    def system(self) -> str:
        return self.manifest.system

    @property
    def languages(self) -> list[str]:
        return list(self.manifest.languages)

    @property
    def categories(self) -> list[str]:
        return list(self.manifest.categories)

    def add_lexicon(self, path: PathLike) -> None:
        """Also look for the expressions in a file: one a line, then a tab and its category."""
        self.add_expressions(read_expressions(path))

    def predict(
        self, sentences: Iterable[Sentence | Sequence[str]], *, threshold: float | None = None
    ) -> list[Sentence]:
        """Tag a batch of sentences, each a `Sentence` or a list of words."""
        return list(self.stream(sentences, threshold=threshold))

    def stream(
        self, sentences: Iterable[Sentence | Sequence[str]], *, threshold: float | None = None
    ) -> Iterator[Sentence]:
        """Like `predict`, but lazily and in bounded memory."""
        least = self.threshold if threshold is None else threshold
        if not 0 <= least <= 1:
            raise UsageError(f"the threshold is a number from 0 to 1, not {least}")
        waiting: deque[list[Sentence]] = deque()

        def with_words(buffer: list[Sentence]) -> list[Sentence]:
            waiting.append(buffer)
            return [sentence for sentence in buffer if sentence.tokens]

        buffers = map(with_words, _buffers(map(_as_sentence, sentences)))
        for found in map(iter, self.find_in_turn(buffers)):
            for sentence in waiting.popleft():
                mwes = next(found) if sentence.tokens else []
                if self._own_expressions:
                    own = self._own_expressions.find(sentence, self.guess_lemmas(sentence))
                    mwes = list({mwe.positions: mwe for mwe in [*mwes, *own]}.values())
                yield sentence.with_mwes(confident(mwes, least))

    def predict_text(
        self, text: str, *, language: str | None = None, threshold: float | None = None
    ) -> list[Sentence]:
        """Split raw text into sentences and words, with offsets into it, and tag them."""
        splitter = TextSplitter(self._text_language(language), self.manifest.contractions)
        return self.predict(splitter.split(io.StringIO(text, newline="")), threshold=threshold)

    def predict_file(
        self,
        source: PathLike,
        output: PathLike | None = None,
        *,
        input_format: str | None = None,
        output_format: str = "cupt",
        language: str | None = None,
        threshold: float | None = None,
        overwrite: bool = False,
    ) -> None:
        """Tag a cupt, CoNLL-U or text file into `output`, or onto standard output."""
        if output_format not in ("cupt", "jsonl"):
            raise UsageError(f"the output format is cupt or jsonl, not {output_format!r}")
        refuse_to_replace(output, [source], overwrite)
        language = self._text_language(language)
        sentences = read_input(source, input_format, language, self.manifest.contractions)
        tagged = self.stream(sentences, threshold=threshold)
        as_cupt = output_format == "cupt"
        write_text(output, format_cupt(tagged, complete=True) if as_cupt else format_jsonl(tagged))

    def __call__(self, rows: Mapping[str, Any]) -> dict[str, Any]:
        """For `Dataset.map`, batched or not: reads `tokens`, and adds `predicted_mwes`."""
        from travis.integrations.hf_datasets import tag_rows

        return tag_rows(self, rows)

    def _text_language(self, language: str | None) -> str | None:
        return language or next(iter(self.manifest.languages), None)


def _as_sentence(item: Sentence | Sequence[str]) -> Sentence:
    if not isinstance(item, Sentence):
        if isinstance(item, str) or not all(isinstance(word, str) for word in item):
            raise TypeError(
                "predict takes a batch of sentences, such as [['It', 'took', 'off']]; "
                "for raw text use predict_text"
            )
        item = Sentence.from_words(item)
    if len(item) > limits.SENTENCE_WORDS:
        raise InputError(f"sentence longer than the limit of {limits.SENTENCE_WORDS:,} words")
    return item


def _buffers(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    buffer: list[Sentence] = []
    words = characters = 0
    for sentence in sentences:
        buffer.append(sentence)
        words += len(sentence) or 1
        characters += sum(map(len, sentence.block.lines if sentence.block else sentence.words))
        if words >= BUFFER_WORDS or characters >= limits.SENTENCE_CHARACTERS:
            yield buffer
            buffer, words, characters = [], 0, 0
    if buffer:
        yield buffer
