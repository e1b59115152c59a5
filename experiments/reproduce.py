#!/usr/bin/env python3
"""Train, predict and score a grid of languages and systems, and write docs/results.md's tables.

A system is lexicon, svm, mlp, mlp-open, or RECIPE:ENCODER such as paper:multi. What is already in
results/runs.json is skipped, and an interrupted run is resumed.

examples:
  scripts/reproduce --paper transition     the main table of Al Saied et al. (2019)
  scripts/reproduce --paper travis         the main table of Kurfalı (2020)
  scripts/reproduce --lang EN HR --edition 1.1 --systems svm mlp --seeds 0 1 2
  scripts/reproduce                        only rewrite the tables
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path

from result_tables import PUBLISHED, counts, stored_results, write_tables

from travis.commands.options import add_corpus_arguments
from travis.corpora.editions import EDITIONS, Corpus, find_corpus
from travis.errors import TravisError
from travis.storage.model_folder import MANIFEST, read_record
from travis.support.files import write_json


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_corpus_arguments(parser)
    add = parser.add_argument
    add("--paper", choices=("transition", "travis"), help="the grid of that paper's main table")
    add("--systems", nargs="+", default=["lexicon", "svm", "mlp"], metavar="SYSTEM")
    add("--seeds", nargs="+", type=int, help="default: 0, and 0 1 2 for the MLP")
    add("--runs", type=int, help="passed on to the encoder's training")
    add("--epochs", type=int, help="passed on to the encoder's training")
    add("--no-fit-dev", action="store_true", help="as the paper recipe always runs")
    add("--vectors", metavar="PATTERN", help="for mlp-open, such as vectors/cc.{lang}.300.vec.gz")
    add("--models", type=Path, default=Path("runs"), metavar="DIR")
    add(
        "--project",
        type=Path,
        default=Path(__file__).resolve().parent.parent,
        metavar="DIR",
        help="where results/ and docs/ are",
    )
    return parser.parse_args()


def grid(options: argparse.Namespace) -> list[tuple[str, str | None, str]]:
    if options.paper == "travis":
        cells = (
            (code, "1.2", row["system"])
            for row in PUBLISHED["travis"]
            for code in row["languages"].split()
        )
        return list(dict.fromkeys(cells))
    if options.paper == "transition":
        systems = ["svm", "mlp"] + ["mlp-open"] * bool(options.vectors)
        return [(code, "1.1", system) for code in EDITIONS["1.1"].split() for system in systems]
    return [(code, options.edition, system) for code in options.lang for system in options.systems]


def travis(*arguments: object) -> str:
    command = [sys.executable, "-m", "travis", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def system_flags(system: str, corpus: Corpus, options: argparse.Namespace) -> list[str]:
    if ":" in system:
        recipe, encoder = system.split(":", 1)
        return ["--recipe", recipe, "--encoder", encoder]
    if system != "mlp-open":
        return ["--system", system]
    if not options.vectors:
        raise TravisError("mlp-open needs --vectors")
    return ["--system", "mlp", "--vectors", options.vectors.format(lang=corpus.language.lower())]


def run_cell(corpus: Corpus, system: str, seed: int, options: argparse.Namespace) -> None:
    changed = {k: v for k in ("runs", "epochs") if ":" in system and (v := getattr(options, k))}
    fit_dev = not options.no_fit_dev and not system.startswith("paper:")
    recipe, _, encoder = system.rpartition(":")
    parts = [corpus.edition, corpus.language, recipe, Path(encoder).name]
    parts += [f"{key}{value}" for key, value in changed.items()] + ["train"] * (not fit_dev)
    name = "-".join([*filter(None, parts), f"seed{seed}"]).lower()
    store = options.project / "results" / "runs.json"
    if name in stored_results(store):
        print(f"{name}: done before", file=sys.stderr)
        return
    gold, dev = corpus.split("test"), corpus.split("dev")
    if gold is None:
        raise TravisError(f"{corpus.folder} has no annotated test split")

    command = ["train", "--lang", corpus.language, "--edition", corpus.edition]
    command += system_flags(system, corpus, options) + ["--fit-dev"] * fit_dev
    command += [part for key, value in changed.items() for part in (f"--{key}", str(value))]
    command += ["--seed", str(seed)]
    model, prediction = options.models / name, options.models / f"{name}.test.cupt"
    if not (model / MANIFEST).exists():
        data = ["--data", options.data] if options.data else []
        travis(*command, *data, "--output", model, "--resume")
    travis(
        "predict",
        "--model",
        model,
        "--backend",
        "torch",
        gold,
        "--output",
        prediction,
        "--skip-existing",
    )
    reference = ["--train", corpus.split("train"), *(["--dev", dev] if dev else [])]
    scores = json.loads(
        travis(
            "evaluate",
            "--gold",
            gold,
            "--pred",
            prediction,
            *reference,
            "--json",
            "--record",
            model,
        )
    )
    # Read anew: another run may have ended meanwhile.
    results = stored_results(store)
    results[name] = {
        "edition": corpus.edition,
        "language": corpus.language,
        "system": system,
        "changed": changed,
        "fit_dev": fit_dev,
        "seed": seed,
        "command": shlex.join(["travis", *command]),
        "inexpressible_mwes": read_record(model).get("inexpressible_mwes"),
        **counts(scores, "mwe", "token", "unseen", "discontinuous"),
    }
    write_json(store, dict(sorted(results.items())))
    print(f"{name}: F1 {100 * scores['mwe']['f1']:.2f}", flush=True)


def main() -> int:
    options, status = parse_arguments(), 0
    for language, edition, system in grid(options):
        for seed in options.seeds or ([0, 1, 2] if system.startswith("mlp") else [0]):
            try:
                run_cell(find_corpus(language, edition, options.data), system, seed, options)
            except (TravisError, subprocess.CalledProcessError) as error:
                print(f"{language} {system} failed: {error}", file=sys.stderr)
                status = 1
    write_tables(options.project)
    return status


if __name__ == "__main__":
    sys.exit(main())
