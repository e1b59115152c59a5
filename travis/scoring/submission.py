"""Scoring files, and folders with one subfolder for each language."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from travis.errors import InputError, UsageError
from travis.files import PathLike
from travis.formats.cupt.reader import read_cupt
from travis.lines import display_name
from travis.scoring.alignment import line_up
from travis.scoring.reference import SeenMwes, read_reference
from travis.scoring.scorer import Scores, score_pairs
from travis.sentence import Sentence

log = logging.getLogger(__name__)


@contextmanager
def _naming(gold: PathLike, pred: PathLike) -> Iterator[None]:
    """A fault that lies in no one line is laid to both files."""
    try:
        yield
    except InputError as error:
        error.path = error.path or f"{display_name(gold)} and {display_name(pred)}"
        raise


def score_files(gold: PathLike, pred: PathLike, reference: SeenMwes | None) -> Scores:
    with _naming(gold, pred):
        return score_pairs(line_up(read_cupt(gold), read_cupt(pred)), reference)


def score_folders(
    gold: Path, pred: Path, train: Path | None, dev: Path | None
) -> dict[str, Scores]:
    """Without `train` and `dev` folders, the reference is what the shared task used."""
    if train is None and dev is None:
        train, dev = gold, None if gold.resolve().name == "1.1" else gold
    languages, predicted = _languages(gold), _languages(pred)
    if not predicted:
        raise InputError("no predictions; expected LANG/test.system.cupt in it", pred)
    if extra := predicted.keys() - languages.keys():
        raise InputError(f"no gold data for {', '.join(sorted(extra))}; add LANG/test.cupt", gold)
    if missing := languages.keys() - predicted.keys():
        log.warning("no predictions for %s: left out of the averages", ", ".join(sorted(missing)))
    scores = {}
    for language, folder in sorted(predicted.items()):
        own = languages[language]
        own_train, own_dev = _split(train, own.name, "train"), _split(dev, own.name, "dev")
        if own_train:
            log.info(
                "%s: seen means in %s%s", language, own_train, f" or {own_dev}" * bool(own_dev)
            )
        scores[language] = score_files(
            _test_file(own, "test.cupt"),
            _test_file(folder, "test.system.cupt", "test.cupt"),
            read_reference([own_train], own_dev) if own_train else None,
        )
    return scores


def _languages(root: Path) -> dict[str, Path]:
    return {path.parent.name.upper(): path.parent for path in root.glob("[!.]*/*.cupt*")}


def _split(root: Path | None, language: str, name: str) -> Path | None:
    path = root / language / f"{name}.cupt" if root else None
    return path if path and path.is_file() else None


def _test_file(folder: Path, *names: str) -> Path:
    files = {path.name: path for path in folder.glob("[!.]*.cupt*")}
    for name in names:
        if name in files:
            return files[name]
    if len(files) != 1:
        raise InputError(f"cannot tell which file to score; name it {names[0]}", folder)
    return next(iter(files.values()))


def read_systems(
    gold: PathLike, predictions: Sequence[str]
) -> dict[str, list[tuple[Sentence, Sentence]]]:
    """Each prediction lined up with gold, under the shortest name that tells it from the others."""
    if len(set(predictions)) < len(predictions):
        raise UsageError("a prediction is given twice")
    gold_sentence = list(read_cupt(gold))
    names = [Path(path).name for path in predictions]
    systems = {}
    for path, name in zip(predictions, names, strict=True):
        with _naming(gold, path):
            systems[name if len(set(names)) == len(names) else path] = list(
                line_up(gold_sentence, read_cupt(path))
            )
    return systems
