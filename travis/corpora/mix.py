"""A mix: corpora that annotate different things, as one training set in edition 2.0's names."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from travis.categories import EDITION_2, GROUPS, NAME, in_edition_2
from travis.config import line_of, read_config
from travis.corpora.editions import Corpus
from travis.corpora.fingerprints import fingerprints_of
from travis.corpora.training_data import Part, TrainingData
from travis.errors import InputError
from travis.formats.inputs import read_sentences
from travis.languages import language_code
from travis.sentence import MWE, Sentence, fold

log = logging.getLogger(__name__)

Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Corpus(_Strict):
    language: str
    train: Names
    dev: str | None = None
    # Names, groups or "all". By default, those that occur in it.
    categories: Names = []
    weight: float = Field(1.0, gt=0, le=100)
    calibrate: bool = True
    rename: dict[str, str] = {}
    # Categories that hold names too, and ones that stand for any category of another corpus.
    with_names: Names = []
    unspecified: Names = []


class Mix(_Strict):
    corpus: list[_Corpus] = Field(min_length=1)
    # Patterns of files none of whose sentences may be learned.
    exclude: Names = []
    settings: dict[str, Any] = {}


def read_mix(path: Path) -> Mix:
    try:
        return Mix.model_validate(read_config(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(p + 1) if isinstance(p, int) else p for p in first["loc"])
        cause = f"{place}: {first['msg'].lower()}; see configs/mixes for examples"
        raise InputError(cause, path, line_of(str(first["loc"][-1]), path)) from error


def load_mix(path: Path, root: Path | None) -> TrainingData:
    """Paths in the mix start from `root`, or else from the mix's own folder."""
    mix, root, data = read_mix(path), root or path.parent, TrainingData(is_mix=True)
    data.note_file(path, "mix")
    for corpus in mix.corpus:
        files, language = [root / name for name in corpus.train], language_code(corpus.language)
        folder = files[0].parent
        source = Corpus(language, folder.parent.name, folder)
        dev = root / corpus.dev if corpus.dev else None
        part = data.add(language, files, dev, source if source.readme.is_file() else None)
        part.name = str(Path(corpus.train[0]).parent if "/" in corpus.train[0] else files[0].stem)
        part.name += "+" * sum(other.name.rstrip("+") == part.name for other in data.parts[:-1])
        part.weight, part.calibrates = corpus.weight, corpus.calibrate
        _relabel(part, corpus, path)
    for part, corpus in zip(data.parts, mix.corpus, strict=True):
        if corpus.unspecified:
            _specify(part, set(corpus.unspecified), data)
    if not any(part.calibrates for part in data.parts):
        raise InputError("no corpus has calibrate = true; give one of natural text", path)
    data.excluded = _excluded(mix.exclude, root, path)
    _keep_apart(data)
    return data


def _relabel(part: Part, corpus: _Corpus, path: Path) -> None:
    def renamed(sentence: Sentence, mwe: MWE) -> MWE:
        proper = sum(sentence.tokens[position].upos == "PROPN" for position in mwe.positions)
        if mwe.category in corpus.with_names and 2 * proper >= len(mwe.positions):
            return MWE(mwe.positions, NAME)
        return MWE(mwe.positions, corpus.rename.get(mwe.category, in_edition_2(mwe.category)))

    splits = [
        [s.with_mwes(renamed(s, m) for m in s.mwes) for s in split] for split in _splits(part)
    ]
    present = {m.category for split in splits for s in split for m in s.mwes}
    present -= set(corpus.unspecified)
    groups = {**GROUPS, "all": EDITION_2}
    declared = (groups.get(name, {in_edition_2(name)}) for name in corpus.categories)
    scope = frozenset().union(*declared) or frozenset(present)
    if undeclared := present - scope - {NAME}:
        names = ", ".join(sorted(undeclared))
        cause = f"{part.name} has {names}; add it to its categories, or rename it"
        raise InputError(cause, path, line_of("categories", path))
    scope |= present
    part.train, part.dev = ([replace(s, scope=scope) for s in split] for split in splits)


def _splits(part: Part) -> tuple[list[Sentence], list[Sentence]]:
    return part.train, part.dev


def _specify(part: Part, unspecified: set[str], data: TrainingData) -> None:
    """Give each such MWE the category that its language's other corpora give its like."""

    def features(sentence: Sentence, mwe: MWE) -> list[object]:
        tokens = [sentence.tokens[position] for position in mwe.positions]
        tags = [token.upos for token in tokens]
        return [" ".join(fold(t.lemma) for t in tokens), tuple(tags), (tags[0], "", tags[-1]), None]

    specified = {mwe.category for sentence in part.train for mwe in sentence.mwes}
    votes: dict[object, Counter[str]] = defaultdict(Counter)
    for sentence in (s for p in data.parts if p.language == part.language for s in p.train):
        for mwe in (mwe for mwe in sentence.mwes if mwe.category not in specified):
            for feature in features(sentence, mwe):
                votes[feature][mwe.category] += 1
    if not votes:
        raise InputError(
            f"no other corpus says what {part.name}'s unspecified MWEs are; rename them"
        )

    def specify(sentence: Sentence, mwe: MWE) -> MWE:
        if mwe.category not in unspecified:
            return mwe
        counts = next(votes[feature] for feature in features(sentence, mwe) if feature in votes)
        return MWE(mwe.positions, counts.most_common(1)[0][0])

    part.train, part.dev = (
        [replace(s, mwes=tuple(specify(s, mwe) for mwe in s.mwes)) for s in split]
        for split in _splits(part)
    )


def _excluded(patterns: Sequence[str], root: Path, path: Path) -> set[int]:
    excluded: set[int] = set()
    for pattern in patterns:
        if not (files := sorted((root / pattern).parents[-1].glob(_relative(root / pattern)))):
            raise InputError(f"no file to exclude matches {pattern}; check --data", path)
        excluded.update(
            key for file in files for s in read_sentences(file) for key in fingerprints_of(s)
        )
    return excluded


def _relative(pattern: Path) -> str:
    return str(pattern.relative_to(pattern.parents[-1]))


def _keep_apart(data: TrainingData) -> None:
    """No excluded sentence stays, no dev sentence in train, and none in two corpora."""
    barred = set(data.excluded)

    def keep(sentences: Iterable[Sentence], name: str) -> list[Sentence]:
        keyed = [(sentence, fingerprints_of(sentence)) for sentence in sentences]
        kept = [(sentence, keys) for sentence, keys in keyed if barred.isdisjoint(keys)]
        barred.update(key for _, keys in kept for key in keys)
        if len(kept) < len(keyed):
            log.info("%s: %d sentences stand elsewhere: left out", name, len(keyed) - len(kept))
        return [sentence for sentence, _ in kept]

    for part in data.parts:
        part.dev = keep(part.dev, f"{part.name}, dev")
    for part in data.parts:
        part.train = keep(part.train, part.name)
    data.parts = [part for part in data.parts if part.train]
