#!/usr/bin/env python3
"""Train the ready models, pack them into the package, and score them as users get them.

A finished run is not repeated, and an interrupted one is resumed.

example:
  scripts/build-ready ready ready-open ready-small --data CORPORA --text TEXTS
"""

import argparse
import logging
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download
from result_tables import READY_STORE, counts, stored_results, write_tables

import travis
from travis.hardware.process import claim_cores, keep_freed_memory, thread_count
from travis.ready.package import pack
from travis.settings.files import resolve_encoder
from travis.storage.card import render_card
from travis.storage.model_folder import CARD, WEIGHTS, ModelFolder, read_record
from travis.storage.record import add_scores
from travis.support.files import write_json, write_text

PROJECT = Path(__file__).resolve().parent.parent
XLM_R = "FacebookAI/xlm-roberta-base"
# Each test file's folder, with the categories that it annotates. Names count in STREUSLE alone.
TESTS = {
    "1.1/EN": "verbal",
    "1.2/GA": "verbal",
    "1.1/HR": "verbal",
    "1.1/FA": "verbal",
    "1.2-rebuilt/HI": "verbal",
    "1.1/EU": "verbal",
    "streusle/EN": "all",
    "sequoia-mwe/FR": None,
    "2.0-sample/SV": None,
}
# Every model is scored on it, also one that has not learned its language.
NEW_LANGUAGE = "1.1/EU"


class Recipe(NamedTuple):
    summary: str
    mix: str
    options: dict[str, Any]
    # Of a second run, which goes on from the first.
    then: dict[str, Any] | None = None


RECIPES = {
    "ready": Recipe(
        "the most accurate, in 22 languages",
        "ready",
        {"encoder": XLM_R},
        # Another seed draws other sentences without MWEs.
        {"seed": 1},
    ),
    "ready-open": Recipe(
        "learned only from corpora whose licence allows any use", "ready-open", {"encoder": XLM_R}
    ),
    "ready-small": Recipe(
        "the fastest, with a small encoder",
        "ready",
        {"encoder": "small", "config": "ready-small"},
        {"teacher": "ready", "config": "ready-small", "epochs": 1},
    ),
}


def train(recipe: Recipe, run: Path, data: Path, text: Path | None) -> None:
    mix = PROJECT / "configs" / "mixes" / f"{recipe.mix}.toml"
    trainer = partial(
        travis.Trainer, mix=mix, data=data, fit_dev=True, resume=True, threads=thread_count()
    )
    then = dict(recipe.then or {})
    if "teacher" in then:
        if not (text and (unlabelled := sorted(text.glob("*.txt")))):
            sys.exit(f"{run.name} needs --text, a folder of .txt files")
        then["unlabelled"] = unlabelled
    trainer(**recipe.options).write_model(first_run(run), None, None)
    if then:
        trainer(encoder=first_run(run), **then).write_model(run, None, None)


def first_run(run: Path) -> Path:
    return run.with_name(f"{run.name}-first") if RECIPES[run.name].then else run


def pack_into(shelf: Path, name: str, run: Path) -> None:
    base = resolve_encoder(RECIPES[name].options["encoder"], [])
    revision = read_record(first_run(run))["encoder_revision"]
    weights = Path(hf_hub_download(base, WEIGHTS, revision=revision))
    shutil.rmtree(shelf / name, ignore_errors=True)
    facts = {"summary": RECIPES[name].summary, "base": base, "revision": revision}
    pack(ModelFolder(run), weights, shelf / name, rounds=1 + bool(RECIPES[name].then), **facts)
    write_card(shelf, name, run)


def write_card(shelf: Path, name: str, run: Path) -> None:
    method = "Those on test are of the packed model, from forms alone, on its default back end."
    card = render_card(run, name).replace("## Scores\n", f"## Scores\n\n{method}\n")
    write_text(shelf / name / CARD, [card])


def score(name: str, run: Path, data: Path) -> dict[str, Any]:
    """From forms alone, through packing and the default back end."""
    results = {}
    with TemporaryDirectory() as shelf:
        pack_into(Path(shelf), name, run)
        os.environ["TRAVIS_READY"] = shelf
        model = travis.load(name, threads=thread_count())
        del os.environ["TRAVIS_READY"]
    for corpus, categories in TESTS.items():
        if corpus != NEW_LANGUAGE and Path(corpus).name not in model.languages:
            continue
        gold = list(travis.read_cupt(test := data / corpus / "test.cupt"))
        bare = [sentence.forms_only() for sentence in gold]
        tagged = model.predict(bare, language=test.parent.name, categories=categories)
        # With the gold lemmas, by which the scorer tells seen from unseen.
        pred = [sentence.with_mwes(own.mwes) for sentence, own in zip(gold, tagged, strict=True)]
        files = (path for path in test.parent.glob("*.cupt") if path.stem in ("train", "dev"))
        scores = travis.score(gold, pred, [s for path in files for s in travis.read_cupt(path)])
        add_scores(run, test, scores)
        results[corpus] = counts(scores.to_dict(), "mwe", "token", "unseen")
        print(f"{name} on {corpus}: F1 {100 * scores.mwe.f1:.1f}", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="+", choices=RECIPES)
    add("--data", type=Path, required=True, metavar="DIR", help="the corpora of the mixes")
    add("--text", type=Path, metavar="DIR", help="unlabelled .txt files, for ready-small")
    add("--models", type=Path, default=Path("runs"), metavar="DIR")
    add("--project", type=Path, default=PROJECT, metavar="DIR", help="gets models and results")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("travis").setLevel(logging.INFO)
    claim_cores(None)
    keep_freed_memory()
    for name in options.names:
        train(RECIPES[name], run := options.models / name, options.data, options.text)
        results, store = score(name, run, options.data), options.project / READY_STORE
        pack_into(options.project / "travis" / "ready" / "models", name, run)
        write_json(store, stored_results(store) | {name: results})
        write_tables(options.project)


if __name__ == "__main__":
    main()
