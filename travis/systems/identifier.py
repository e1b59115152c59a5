"""The interface of every system, and all of prediction that is the same for each."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from travis.categories import unwanted_categories
from travis.corpora.fingerprints import Overlap
from travis.corpora.normalizer import Normalizer
from travis.errors import ModelError, UsageError
from travis.formats.base import Contractions
from travis.formats.inputs import read_input, writer_of
from travis.formats.rows import tag_rows
from travis.formats.text import TextSplitter
from travis.language.codes import language_code
from travis.lexicon.dictionaries import read_dictionary
from travis.lexicon.expression_types import ExpressionTypes, words_at
from travis.lexicon.lemmatizer import LookupLemmatizer
from travis.lexicon.lists import read_list
from travis.sentence import MWE, Sentence, confident
from travis.settings.systems import Settings
from travis.storage.installing import copy_model
from travis.storage.model_folder import Manifest, ModelFolder
from travis.storage.upgrades import normalizer_of
from travis.support.files import PathLike, claim_output, write_text
from travis.systems.buffers import Buffer, in_buffers, within_limits
from travis.systems.load_options import LoadOptions
from travis.systems.run import Run
from travis.systems.training_summary import ANY_LANGUAGE, TrainingSummary
from travis.systems.user_lists import LanguageResources, UserLists

Sentences = Iterable[Sentence | Sequence[str]]
Categories = str | Iterable[str] | None


class Identifier(ABC):
    """A trained system that finds MWEs. Get one from `travis.load` or `travis.Trainer`.

    A new system implements `fit`, `load`, `write_files` and `find`.
    """

    settings_class: ClassVar[type[Settings]] = Settings
    # For the card, after "Finds MWEs using".
    description: ClassVar[str] = "a system of its author's own"
    # Whether it fine-tunes an encoder: only then do encoders, mixes, devices and ranks apply.
    has_encoder: ClassVar[bool] = False

    def __init__(self, manifest: Manifest | None = None) -> None:
        self.manifest = manifest or Manifest(system="")
        self.memory, self.lists = TrainingSummary(), UserLists()
        self.folder: ModelFolder | None = None
        self.language: str | None = None  # from `travis.load`, for calls that name none
        self.wanted_categories: Categories = None
        self._threshold: float | None = None
        self._normalizer = Normalizer()
        self._knowledge: dict[str | None, LanguageResources] = {}

    @classmethod
    @abstractmethod
    def fit(cls, run: Run) -> Self:
        """Train on `run.sentences`."""

    @classmethod
    @abstractmethod
    def load(cls, folder: ModelFolder, options: LoadOptions) -> Self:
        """Open what `write_files` wrote."""

    @abstractmethod
    def write_files(self, folder: Path) -> None:
        """Write what the system needs beside `travis.json`."""

    @abstractmethod
    def find(self, sentences: Sequence[Sentence]) -> list[list[MWE]]:
        """Each sentence's MWEs with their confidence, before the threshold. None is empty."""

    @classmethod
    def limits(cls, settings: Mapping[str, Any]) -> list[str]:
        """For the card."""
        return []

    def find_in_turn(self, buffers: Iterable[Buffer]) -> Iterator[tuple[Buffer, list[list[MWE]]]]:
        """`find` for each buffer. A system may read one buffer ahead."""
        return ((buffer, self.find(buffer.spelled) if buffer.spelled else []) for buffer in buffers)

    def lemmatizer(self, language: str | None) -> LookupLemmatizer | None:
        return None

    def dictionary_weights(self) -> Mapping[str, float] | None:
        """None for a system whose `find` weighs the dictionary's matches."""
        return self.manifest.dictionary_weights or {}

    def attach(self, folder: ModelFolder) -> None:
        """Complete a loaded system with what every model's folder holds."""
        self.folder, self.manifest, self.memory = (
            folder,
            folder.manifest,
            TrainingSummary.load(folder),
        )
        self.lists.dictionary.extend(self.memory.dictionary)
        self._normalizer = normalizer_of(folder, self.lemmatizer(None))

    def forget(self) -> None:
        """Drop what was worked out from the manifest and the memory, which have changed."""
        self._knowledge.clear()

    def knowledge(self, language: str | None) -> LanguageResources:
        if language not in self._knowledge:
            types = self.memory.types
            self._knowledge[language] = LanguageResources(
                types.get(self.manifest.in_mix(language) or ANY_LANGUAGE, ExpressionTypes()),
                self.lemmatizer(language),
                {tuple(words): form for form, words in self.contractions(language).items()},
            )
        return self._knowledge[language]

    def contractions(self, language: str | None) -> Contractions:
        return self.manifest.of_language(language).contractions

    @property
    def system(self) -> str:
        return self.manifest.system

    @property
    def languages(self) -> list[str]:
        return list(self.manifest.languages)

    @property
    def categories(self) -> list[str]:
        return list(self.manifest.categories)

    @property
    def threshold(self) -> float:
        return self.threshold_for(self.language)

    @threshold.setter
    def threshold(self, value: float) -> None:
        self._threshold = value

    def threshold_for(self, language: str | None) -> float:
        if self._threshold is not None:
            return self._threshold
        return self.manifest.of_language(language).threshold

    def text_language(self, language: str | None = None) -> str | None:
        """The one whose rules split raw text."""
        first = None if self.manifest.by_language else next(iter(self.languages), None)
        return language_code(language) if language else self.language or first

    def add_lexicon(self, path: PathLike) -> None:
        """Mark every match of a list's entries. The file is CSV, TSV, XLSX or plain lines."""
        self.lists.marked.extend(read_list(path))

    def add_dictionary(self, source: PathLike) -> None:
        """Take a list, a wordnet (`wn:ID` or WN-LMF) or Wiktextract's JSONL as evidence."""
        self.lists.dictionary.extend(read_dictionary(source))

    def exclude(self, path: PathLike) -> None:
        """Never mark the expressions of a list."""
        self.lists.excluded.extend(read_list(path, may_be_empty=True))

    def has_seen(self, sentence: Sentence, mwe: MWE, language: str | None = None) -> bool:
        """Whether the training data had an MWE with these lemmas."""
        spelled = self.spell(sentence, language)
        knowledge = self.knowledge(spelled.language)
        return bool(knowledge.types.get(words_at(spelled, mwe.positions, knowledge.lookup)))

    def predict(
        self,
        sentences: Sentences,
        *,
        threshold: float | None = None,
        language: str | None = None,
        categories: Categories = None,
    ) -> list[Sentence]:
        """Tag a batch of sentences.

        Args:
            sentences: each a `Sentence` or a list of words.
            threshold: the least confidence of an MWE, in place of the model's own.
            language: a code such as "EN", in place of the one given to `travis.load`.
            categories: "all", a group such as "verbal", or the names of those to keep.

        Returns:
            The sentences with the MWEs found, in the same order.

        Example:
            >>> (sentence,) = model.predict([["She", "gave", "up"]])
        """
        options: Any = {"threshold": threshold, "language": language, "categories": categories}
        return list(self.stream(sentences, **options))

    def stream(
        self,
        sentences: Sentences,
        *,
        threshold: float | None = None,
        language: str | None = None,
        categories: Categories = None,
    ) -> Iterator[Sentence]:
        """Like `predict`, but lazily and in bounded memory."""
        if not 0 <= (least := self.threshold if threshold is None else threshold) <= 1:
            raise UsageError(f"the threshold is a number from 0 to 1, not {least}")
        known = {*self.categories, *self.lists.categories()}
        wanted = categories or self.wanted_categories
        hidden = unwanted_categories(wanted, known, self.manifest.hidden_categories)
        overlaps = Overlap(self.memory.learned), Overlap(self.memory.counted)
        buffers = (
            Buffer(given, [self.spell(sentence, language) for sentence in given if sentence.tokens])
            for given in in_buffers(sentences)
        )
        for buffer, found in self.find_in_turn(buffers):
            results = zip(buffer.spelled, found, strict=True)
            for sentence in buffer.given:
                mwes = self._finish(*next(results), threshold, hidden) if sentence.tokens else []
                yield sentence.with_mwes(mwes)
            for overlap in overlaps:
                overlap.count(buffer.spelled)
        for overlap in overlaps:
            overlap.warn("the input", "this model")

    def spell(self, sentence: Sentence, language: str | None = None) -> Sentence:
        """The sentence in the model's spelling, and with its language."""
        only = self.languages[0] if len(self.languages) == 1 else None
        code = language or sentence.language or self.language or only
        return self._normalizer(sentence, code and code.upper())

    def _finish(
        self, sentence: Sentence, found: list[MWE], threshold: float | None, hidden: set[str]
    ) -> list[MWE]:
        least = self.threshold_for(sentence.language) if threshold is None else threshold
        knowledge = self.knowledge(sentence.language)
        mwes = self.lists.apply(
            sentence, confident(found, least), knowledge, self.dictionary_weights()
        )
        shown = [mwe for mwe in confident(mwes, least) if mwe.category not in hidden]
        return self.lists.finish(sentence, within_limits(shown), knowledge)

    def split_text(self, text: str, language: str | None = None) -> list[Sentence]:
        """Raw text as sentences and words, with offsets into it."""
        code = self.text_language(language)
        return list(TextSplitter(code, self.contractions(code)).split_text(text))

    def predict_text(
        self,
        text: str,
        *,
        language: str | None = None,
        threshold: float | None = None,
        categories: Categories = None,
    ) -> list[Sentence]:
        """Split raw text into sentences and words, with offsets into it, and tag them."""
        sentences = self.split_text(text, language)
        return self.predict(
            sentences, threshold=threshold, language=language, categories=categories
        )

    def predict_texts(
        self,
        texts: Iterable[str],
        *,
        language: str | None = None,
        threshold: float | None = None,
        categories: Categories = None,
    ) -> list[list[Sentence]]:
        """Tag several raw texts in shared batches.

        Args:
            texts: the strings. The other arguments are those of `predict`.

        Returns:
            A list of sentences for each text, with offsets into that text.

        Example:
            >>> first, second = model.predict_texts(["She gave up.", "Take a look!"])
        """
        if isinstance(texts, str):
            raise TypeError("predict_texts takes several strings; for one use predict_text")
        split = [self.split_text(text, language) for text in texts]
        options: Any = {"threshold": threshold, "language": language, "categories": categories}
        tagged = iter(self.predict((s for sentences in split for s in sentences), **options))
        return [[next(tagged) for _ in sentences] for sentences in split]

    def read(
        self, source: PathLike, input_format: str | None = None, language: str | None = None
    ) -> Iterator[Sentence]:
        """The sentences of a file of any format, with raw text split as the model expects."""
        code = self.text_language(language)
        return read_input(source, input_format, code, self.contractions(code))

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
        categories: Categories = None,
    ) -> None:
        """Tag a file of any format into `output`, or onto standard output."""
        writer = writer_of(output_format)
        with claim_output(output, [source], overwrite):
            given = self.read(source, input_format, language)
            tagged = self.stream(
                given, threshold=threshold, language=language, categories=categories
            )
            write_text(output, writer.write(tagged))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model as it was trained to a folder, which `travis.load` opens.

        Args:
            path: a new or empty folder.
            overwrite: replace a model that is there. Other files are left alone.

        Example:
            >>> model.save("runs/fr")
        """
        copy_model(self.stored(), Path(path), overwrite)

    def push_to_hub(
        self, repo: str, *, private: bool | None = None, overwrite: bool = False
    ) -> str:
        """Upload the model with its card, in one commit.

        Args:
            repo: the repository's id. It is made if need be.
            private: by default, as the account or organisation has it.
            overwrite: also push to a repository that holds other files and no travis model.

        Returns:
            The repository's address.

        Example:
            >>> model.push_to_hub("your-name/travis-fr")
        """
        from travis.storage.hub import push_model

        return push_model(self.stored(), repo, private, overwrite)

    def stored(self) -> ModelFolder:
        if self.folder is None:
            raise ModelError("this model has no folder; get it from travis.load or travis.Trainer")
        return self.folder

    def __call__(self, rows: Mapping[str, Any]) -> dict[str, Any]:
        """For `Dataset.map`, batched or not: reads `tokens`, and adds `predicted_mwes`."""
        return tag_rows(self.predict, rows)
