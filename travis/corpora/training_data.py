"""The sentences to train on, and where they came from."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from travis.corpora.editions import Corpus, find_corpus, language_code
from travis.errors import InputError, TravisError, UsageError
from travis.files import sha256_of
from travis.formats.cupt.reader import read_annotated, read_dev
from travis.sentence import Sentence

log = logging.getLogger(__name__)

UNNAMED_LANGUAGE = "und"


@dataclass
class Part:
    """One language's data."""

    language: str
    train: list[Sentence]
    dev: list[Sentence]
    corpus: Corpus | None = None
    held_out: bool = False


@dataclass
class TrainingData:
    parts: list[Part] = field(default_factory=list)
    files: list[tuple[Path, dict[str, Any]]] = field(default_factory=list)

    @property
    def train(self) -> list[Sentence]:
        return [sentence for part in self.parts for sentence in part.train]

    @property
    def dev(self) -> list[Sentence]:
        return [sentence for part in self.parts for sentence in part.dev]

    @property
    def languages(self) -> list[str]:
        return [part.language for part in self.parts if part.language != UNNAMED_LANGUAGE]

    def hold_out(self, share: float, seed: int) -> None:
        """Give each language without a dev split one, made from its train split."""
        for part in self.parts:
            if not part.dev:
                part.train, part.dev = split_off(part.train, share, seed)
                part.held_out = True
                log.info("%s: no dev split; holding out %d sentences", part.language, len(part.dev))

    def note_file(self, path: Path, role: str, **facts: Any) -> None:
        # A pipe can be read only once.
        digest = sha256_of(path) if path.is_file() else None
        self.files.append((path, {"role": role, "name": path.name, "sha256": digest, **facts}))

    def add(
        self, language: str, train: Sequence[Path], dev: Path | None, corpus: Corpus | None = None
    ) -> None:
        part = Part(
            language, [s for path in train for s in self._read(path, "train", language)], []
        )
        if not any(sentence.mwes for sentence in part.train):
            cause = "no MWE to learn from; give training data with codes in its MWE column"
            raise InputError(cause, ", ".join(map(str, train)))
        part.dev = self._read(dev, "dev", language) if dev else []
        if part.dev and not any(sentence.mwes for sentence in part.dev):
            raise InputError("no MWE to score; give a dev file that has some, or none", dev)
        part.corpus = corpus
        self.parts.append(part)

    def _read(self, path: Path, role: str, language: str) -> list[Sentence]:
        if not (sentences := read_dev(path) if role == "dev" else read_annotated(path)):
            return []
        counts = {
            "sentences": len(sentences),
            "words": sum(map(len, sentences)),
            "mwes": sum(len(sentence.mwes) for sentence in sentences),
        }
        self.note_file(path, role, language=language, **counts)
        log.info("%s: %s", path, ", ".join(f"{n:,} {name}" for name, n in counts.items()))
        return sentences


def load_data(
    languages: Sequence[str],
    *,
    edition: str | None = None,
    root: str | None = None,
    train: Sequence[str] = (),
    dev: str | None = None,
) -> TrainingData:
    codes = list(dict.fromkeys(map(language_code, languages)))
    if not codes and not train:
        raise UsageError("say what to train on, with --lang or --train")
    if len(codes) > 1 and (train or dev):
        raise UsageError("--train and --dev go with one language; for several, use --data")
    data = TrainingData()
    own_dev = Path(dev) if dev else None
    if train:
        data.add(codes[0] if codes else UNNAMED_LANGUAGE, [Path(name) for name in train], own_dev)
        return data
    for code in codes:
        corpus = find_corpus(code, edition, root)
        split = corpus.split("train")
        assert split is not None
        data.add(code, [split], own_dev or corpus.split("dev"), corpus)
    return data


def split_off(
    sentences: Sequence[Sentence], share: float, seed: int
) -> tuple[list[Sentence], list[Sentence]]:
    """The rest and a seeded share, with MWEs in both."""
    with_mwes = [index for index, sentence in enumerate(sentences) if sentence.mwes]
    without = [index for index, sentence in enumerate(sentences) if not sentence.mwes]
    if len(with_mwes) < 2:
        raise TravisError("one sentence with MWEs is too few to hold any out; give --dev")
    rng = random.Random(seed)
    count = min(max(round(share * len(with_mwes)), 1), len(with_mwes) - 1)
    held = {*rng.sample(with_mwes, count), *rng.sample(without, round(share * len(without)))}
    rest = [sentence for index, sentence in enumerate(sentences) if index not in held]
    return rest, [sentences[index] for index in sorted(held)]
