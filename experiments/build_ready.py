#!/usr/bin/env python3
"""Train the ready models, pack them, score them as users get them, and write their cards.

`ready` and `ready-small` go on from the weights of release 0.3, which are read from git's history.
What is finished is not repeated, and an interrupted run is resumed. The step `refit` is taken only
on request: it fits a packed model's decoders and headwords anew, and keeps its encoder.

example:
  scripts/build-ready ready ready-open ready-small --data CORPORA
"""

import argparse
import json
import logging
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download
from ready_scores import score_model, write_tables
from refit_ready import refit

import travis
from travis.hardware.process import claim_cores, keep_freed_memory, thread_count
from travis.ready.cache import fetch_base
from travis.ready.cards import write_cards
from travis.ready.package import (
    PACKAGE,
    Package,
    borrow,
    pack,
    read_packed_record,
    replace_packed,
    stop_borrowing,
    unpack,
)
from travis.storage.model_folder import RUN_RECORD, WEIGHTS, ModelFolder
from travis.storage.notices import credits_in
from travis.terms.credits import credit_of

PROJECT = Path(__file__).resolve().parent.parent
MIXES = PROJECT / "configs" / "mixes"
MODELS = Path("travis", "ready", "models")
XLM_R = "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
MINI_LM = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
RELEASE = "dec83f1"
STEPS = ("train", "pack", "score", "cards")


class Recipe(NamedTuple):
    summary: str
    base: tuple[str, str]
    # Each round's mix and options. It goes on from the round before, with new adapters.
    rounds: list[tuple[str, dict[str, Any]]]
    # If it goes on from the model of `RELEASE`: how many rounds that one has had.
    released_rounds: int = 0


_TAUGHT = {"epochs": 1, "budget_share": 0.2, "learning_rate": 1e-4, "candidate_floor": 0.02}
RECIPES = {
    "ready": Recipe(
        "the most accurate",
        XLM_R,
        # A new seed draws other sentences than the released model has read.
        [("ready", {"seed": 2, "settings": {"budget_share": 0.25, "learning_rate": 3e-4}})],
        released_rounds=4,
    ),
    "ready-open": Recipe(
        "the one whose sources are chosen for their licences",
        XLM_R,
        [("ready-open-first", {}), ("ready-open", {})],
    ),
    "ready-small": Recipe(
        "the fastest, with a small encoder",
        MINI_LM,
        [("ready", {"seed": 3, "config": "ready-small", "teacher": "ready", "settings": _TAUGHT})],
        released_rounds=4,
    ),
}


def unpack_released(name: str, project: Path, target: Path) -> Path:
    """Unpack the model that `RELEASE` shipped under this name into `target`, once."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as scratch:
            archive, packed = Path(scratch, "release.tar"), Path(scratch, MODELS, name)
            command = ["git", "archive", "-o", archive.resolve(), RELEASE, MODELS]
            subprocess.run(list(map(str, command)), cwd=project, check=True)
            shutil.unpack_archive(archive, scratch, filter="data")
            (staging := Path(scratch, name)).mkdir()
            unpack(packed, fetch_base(Package.read(packed)), staging)
            staging.rename(target)
    return target


def train(name: str, run: Path, data: Path, project: Path) -> None:
    recipe = RECIPES[name]
    encoder: Path | str = recipe.base[0]
    if recipe.released_rounds:
        encoder = unpack_released(name, project, run.with_name(f"{name}-{RELEASE}"))
    for number, (mix, options) in enumerate(recipe.rounds, 1):
        output = run if number == len(recipe.rounds) else run.with_name(f"{run.name}-{number}")
        path = MIXES / f"{mix}.toml"
        shared = {"data": data, "fit_dev": True, "resume": True, "threads": thread_count()}
        travis.Trainer(mix=path, encoder=encoder, **shared, **options).write_model(
            output, None, None
        )
        encoder = output


def pack_into(shelf: Path, name: str, run: Path) -> None:
    (summary, (base, revision), rounds, released_rounds), target = RECIPES[name], shelf / name
    weights = Path(hf_hub_download(base, WEIGHTS, revision=revision))
    shutil.rmtree(target, ignore_errors=True)
    facts = {"summary": summary, "base": base, "revision": revision}
    pack(ModelFolder(run), weights, target, **facts, rounds=released_rounds + len(rounds))
    if released_rounds:
        credit_released_corpora(target)
    write_cards(target)  # a model is unpacked with its card


def credit_released_corpora(packed: Path) -> None:
    """Credit each corpus that the released model learned once, under today's name and licence.

    That model's record has the same corpora as the mix, and Maltese, but in outdated words.
    """
    record = read_packed_record(packed)
    credits = [c for c in credits_in(record) if not (c.inherited and c.role == "corpus")]
    facts = {"languages": ["MT"], "inherited": True}
    credits.append(credit_of("1.0/MT", "corpus").model_copy(update=facts))
    record["credits"] = [credit.model_dump(exclude_defaults=True) for credit in credits]
    replace_packed(packed, RUN_RECORD, json.dumps(record, ensure_ascii=False).encode())


@contextmanager
def changing(shelf: Path) -> Iterator[None]:
    """Let the packed models change. Before and after, a file that `ready` has is stored once."""

    def others() -> list[Path]:
        return [path.parent for path in shelf.glob(f"ready-*/{PACKAGE}")]

    for model in others():
        stop_borrowing(model)
    yield
    if (shelf / "ready").exists():
        for model in others():
            borrow(model, shelf / "ready")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="+", choices=RECIPES)
    add("--data", type=Path, metavar="DIR", help="the corpora, beside the pool")
    add("--steps", nargs="+", choices=(*STEPS, "refit"), default=STEPS)
    add("--models", type=Path, default=Path("runs"), metavar="DIR")
    add("--project", type=Path, default=PROJECT, metavar="DIR", help="gets models and results")
    options = parser.parse_args()
    if not options.data and {"train", "refit", "score"} & set(options.steps):
        parser.error("training, refitting and scoring need --data")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("travis").setLevel(logging.INFO)
    claim_cores(None)
    keep_freed_memory()
    shelf = options.project / MODELS
    os.environ["TRAVIS_READY"] = str(shelf)
    for name in options.names:
        run = options.models / name
        if "train" in options.steps:
            train(name, run, options.data, options.project)
        if "pack" in options.steps:
            with changing(shelf):
                pack_into(shelf, name, run)
        if "refit" in options.steps:
            with changing(shelf):
                refit(shelf / name, MIXES / f"{RECIPES[name].rounds[-1][0]}.toml", options.data)
        if "score" in options.steps:
            score_model(name, options.data, options.project)
            write_tables(options.project)
        if {"refit", "score", "cards"} & set(options.steps):
            write_cards(shelf / name)


if __name__ == "__main__":
    main()
