"""The sentences to train on, and where they came from."""

import hashlib
import logging
import math
import os
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from travis.corpora.editions import Corpus, find_corpus
from travis.corpora.fingerprints import fingerprints_of
from travis.corpora.holding_out import held_out_groups, held_out_indexes
from travis.corpora.mix_file import MixDictionary
from travis.corpora.normalizer import Normalizer
from travis.corpora.sampling import Sampling, choose
from travis.errors import InputError, UsageError
from travis.formats.inputs import is_usable, read_annotated, read_dev, read_sentences
from travis.formats.paths import annotated_files
from travis.formats.rows import is_dataset, sentences_of_rows
from travis.language.codes import training_code
from travis.sentence import Sentence
from travis.support.files import PathLike, sha256_of
from travis.terms.credits import Credit

log = logging.getLogger(__name__)

UNNAMED_LANGUAGE = "und"
# A file or a folder, several, some sentences, or a `datasets.Dataset`.
Data = PathLike | Iterable[Any]
Reader = Callable[[Path], list[Sentence]]


@dataclass
class Part:
    """One corpus's share of the training data."""

    language: str
    train: list[Sentence]
    dev: list[Sentence]
    corpus: Corpus | None = None
    held_out: bool = False
    # In a mix: its name, how often an epoch sees it, and whether it is natural text, on which
    # confidences are calibrated.
    name: str = ""
    weight: float = 1.0
    calibrates: bool = True
    # Whether its sentences were chosen for their spans, even if they settle some categories too.
    labels_spans: bool = False
    # Whether the lexicon learns its MWEs too.
    in_lexicon: bool = True
    # Where in the train split the held-out sentences stood.
    held_out_indexes: list[int] = field(default_factory=list)
    # In a mix: its credit, and how much of it the encoder reads.
    credit: Credit | None = None
    sampling: Sampling = field(default_factory=Sampling)
    # The most words of its dev set, and the key in MISC whose values stay on one side of the split.
    dev_words: int | None = None
    group_by: str | None = None
    # What a dev file has beyond those words. It is not scored, and is learned only as dev is.
    spare: list[Sentence] = field(default_factory=list)
    # What the encoder reads of train, if not all: whole sentences, and the pieces cut from them.
    read: list[Sentence] | None = None
    pieces: list[Sentence] | None = None

    @property
    def is_partial(self) -> bool:
        """Whether only its marked spans are labelled."""
        return self.labels_spans or all(
            not s.annotated or s.scope == frozenset() for s in self.train
        )

    @property
    def for_encoder(self) -> list[Sentence]:
        """The sentences that the encoder trains on: the sampled pieces, or else all of train."""
        return self.train if self.pieces is None else self.pieces

    def set_aside(self, indexes: Sequence[int]) -> None:
        """Move the train sentences at these indexes into the dev split."""
        held = set(indexes)
        self.dev = [self.train[index] for index in indexes]
        self.train = [s for index, s in enumerate(self.train) if index not in held]
        self.held_out, self.held_out_indexes = True, list(indexes)

    def limit_dev(self) -> None:
        """Keep an even sample of a dev split that has more than `dev_words`."""
        if self.dev_words and (words := sum(map(len, self.dev))) > self.dev_words:
            count = math.ceil(len(self.dev) * self.dev_words / words)
            kept = {number * len(self.dev) // count for number in range(count)}
            self.spare = [s for index, s in enumerate(self.dev) if index not in kept]
            self.dev = [s for index, s in enumerate(self.dev) if index in kept]


@dataclass
class TrainingData:
    """All the corpora of one training run, with a record of the files that were read."""

    parts: list[Part] = field(default_factory=list)
    files: list[tuple[Path | None, dict[str, Any]]] = field(default_factory=list)
    is_mix: bool = False
    # Corrections may be rejections alone.
    needs_mwes: bool = True
    normalizer: Normalizer = field(default_factory=Normalizer)
    # The fingerprints of the sentences that a mix excludes.
    excluded: set[int] = field(default_factory=set)
    # The dictionaries whose headwords a mix's model carries.
    dictionaries: list[tuple[Path, MixDictionary]] = field(default_factory=list)

    @property
    def train(self) -> list[Sentence]:
        return [sentence for part in self.parts for sentence in part.train]

    @property
    def dev(self) -> list[Sentence]:
        return [sentence for part in self.parts for sentence in part.dev]

    @property
    def spare(self) -> list[Sentence]:
        return [sentence for part in self.parts for sentence in part.spare]

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(p.language for p in self.parts if p.language != UNNAMED_LANGUAGE))

    def hold_out(self, share: float, seed: int, learned: Container[Sentence] = ()) -> None:
        """Hold out a dev split from each part that needs one, avoiding `learned` sentences."""
        for part in self.parts:
            if not part.dev and part.calibrates:
                part.set_aside(
                    held_out_groups(part.train, share, part.dev_words, part.group_by, learned)
                    if part.dev_words or part.group_by
                    else held_out_indexes(part.train, share, seed, learned)
                )
                name = part.name or part.language
                log.info("%s: no dev split; holding out %d sentences", name, len(part.dev))

    def sample(self, seed: int, share: float = 1.0) -> None:
        """Choose what the encoder reads of each part that has a budget, or that share of it."""
        for part in (part for part in self.parts if part.sampling.words):
            sampling = part.sampling._replace(
                words=max(round(share * (part.sampling.words or 0)), 1)
            )
            part.read, part.pieces = choose(part.train, sampling, seed)
            words = sum(map(len, part.pieces))
            log.info("%s: the encoder reads %s words", part.name, f"{words:,}")

    def never_scored(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Return the sentences that are not excluded, not in dev, and in no test split."""
        if not sentences:
            return []
        tests = (part.corpus.split("test") for part in self.parts if part.corpus)
        # A mix says itself what it excludes.
        scored = [] if self.is_mix else [s for test in tests if test for s in read_sentences(test)]
        barred = self.excluded.union(*map(fingerprints_of, self.dev + self.spare + scored))
        kept = [s for s in sentences if barred.isdisjoint(fingerprints_of(s))]
        if left_out := len(sentences) - len(kept):
            log.info("%d unlabelled sentences stand in dev or test: left out", left_out)
        return kept

    def note_file(self, path: Path, role: str, **facts: Any) -> None:
        """Record an input file with its role, its checksum and any further facts."""
        # A pipe can be read only once.
        digest = sha256_of(path) if path.is_file() else None
        self.files.append((path, {"role": role, "name": path.name, "sha256": digest, **facts}))

    def add(
        self,
        language: str,
        train: Data,
        dev: Data | None,
        corpus: Corpus | None = None,
        reader: Reader | None = None,
    ) -> Part:
        """Read one corpus's train and dev data, and add it as a part."""
        first = len(self.files)
        part = Part(language, self._read(train, "train", language, reader), [], corpus)
        if self.needs_mwes and not any(sentence.mwes for sentence in part.train):
            cause = "no MWE to learn from; give training data with codes in its MWE column"
            raise InputError(cause, ", ".join(str(p) for p, _ in self.files[first:] if p) or None)
        part.dev = [] if dev is None else self._read(dev, "dev", language, reader)
        if part.dev and not any(sentence.mwes for sentence in part.dev):
            cause = "no MWE to score; give a dev file that has some, or none"
            raise InputError(cause, self.files[-1][0])
        self.parts.append(part)
        return part

    def _read(self, data: Data, role: str, language: str, reader: Reader | None) -> list[Sentence]:
        if is_dataset(data):
            data = sentences_of_rows(data)
        items: list[Any] = [data] if isinstance(data, str | os.PathLike) else list(data)
        if all(isinstance(item, Sentence) for item in items):
            sentences = [
                sentence for sentence in items if is_usable(sentence, True) and sentence.tokens
            ]
            content = repr([(s.tokens, s.mwes) for s in sentences]).encode("utf-8", "replace")
            facts = {"name": "(in memory)", "sha256": hashlib.sha256(content).hexdigest()}
            self.files.append((None, {"role": role, **facts, **_counts(sentences, language)}))
        elif all(isinstance(item, str | os.PathLike) for item in items):
            paths = [Path(path) for item in items for path in annotated_files(item, role)]
            sentences = [s for path in paths for s in self._read_file(path, role, language, reader)]
        else:
            raise TypeError(f"{role} takes paths, annotated Sentences or a datasets.Dataset")
        code = None if language == UNNAMED_LANGUAGE else language
        return [self.normalizer(sentence, code) for sentence in sentences]

    def _read_file(
        self, path: Path, role: str, language: str, reader: Reader | None
    ) -> list[Sentence]:
        reader = reader or (read_dev if role == "dev" else partial(read_annotated, partial=True))
        if sentences := reader(path):
            counts = _counts(sentences, language)
            self.note_file(path, role, **counts)
            log.info("%s: %s", path, ", ".join(f"{counts[n]:,} {n}" for n in list(counts)[1:]))
        return sentences


def _counts(sentences: Sequence[Sentence], language: str) -> dict[str, Any]:
    return {
        "language": language,
        "sentences": len(sentences),
        "words": sum(map(len, sentences)),
        "mwes": sum(len(sentence.mwes) for sentence in sentences),
    }


def load_data(
    languages: Sequence[str],
    *,
    edition: str | None = None,
    root: PathLike | None = None,
    train: Data | None = None,
    dev: Data | None = None,
    normalizer: Normalizer | None = None,
    needs_mwes: bool = True,
) -> TrainingData:
    """Read the given train and dev data, or else the PARSEME corpus of each language."""
    codes = list(dict.fromkeys(map(training_code, languages)))
    if not codes and train is None:
        raise UsageError("say what to train on, with --lang or --train")
    if len(codes) > 1 and not (train is None and dev is None):
        raise UsageError("--train and --dev go with one language; for several, use --data or --mix")
    data = TrainingData(normalizer=normalizer or Normalizer(), needs_mwes=needs_mwes)
    if train is not None:
        data.add(codes[0] if codes else UNNAMED_LANGUAGE, train, dev)
        return data
    for code in codes:
        corpus = find_corpus(code, edition, None if root is None else str(root))
        split = corpus.split("train")
        assert split is not None
        data.add(code, split, corpus.split("dev") if dev is None else dev, corpus)
    return data
