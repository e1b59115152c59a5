#!/usr/bin/env python3
"""Train the default recipe with one thing changed at a time, and score each on dev.

The small encoder and a sample of train keep a trial to a few minutes. What is already in
results/training_trials.json is skipped.

example:
  experiments/training_trials.py --lang HR --edition 1.1 --trials default parsing --seeds 0 1
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from result_tables import TRIALS, TRIALS_STORE, counts, stored_results, write_tables

import travis
from travis.commands.options import add_corpus_arguments
from travis.corpora.editions import Corpus, find_corpus
from travis.storage.model_folder import read_record
from travis.support.files import write_json

SENTENCES = 600


def run_trial(corpus: Corpus, trial: str, seed: int, scratch: Path) -> dict[str, Any]:
    train, dev = corpus.split("train"), corpus.split("dev")
    if train is None or dev is None:
        sys.exit(f"{corpus.folder} needs a train and a dev split")
    sentences = list(travis.read_cupt(train))
    sample = random.Random(0).sample(sentences, min(SENTENCES, len(sentences)))
    travis.write_cupt(sample, scratch / "train.cupt")
    write_json(scratch / "trial.json", TRIALS[trial]["settings"])
    flags = {
        "lang": corpus.language,
        "train": scratch / "train.cupt",
        "dev": dev,
        "encoder": "small",
        "config": scratch / "trial.json",
        "seed": seed,
        "output": scratch / "model",
    }
    command = [sys.executable, "-m", "travis", "train"]
    subprocess.run(command + [f"--{name}={value}" for name, value in flags.items()], check=True)
    record = read_record(scratch / "model")
    return {
        "language": corpus.language,
        "trial": trial,
        "seed": seed,
        **counts(record["scores"]["dev"][corpus.language], "mwe", "unseen"),
        "steps": sum(run["steps"] for run in record["runs"]),
        "best_of_each_run": [max(e["dev_f1"] for e in run["epochs"]) for run in record["runs"]],
        "kept_seeds": record["kept_seeds"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_corpus_arguments(parser)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--project", type=Path, default=Path(__file__).resolve().parent.parent)
    options = parser.parse_args()
    store = options.project / TRIALS_STORE
    for language in options.lang:
        corpus = find_corpus(language, options.edition, options.data)
        for seed, trial in ((seed, trial) for seed in options.seeds for trial in options.trials):
            results = stored_results(store)
            name = f"{corpus.edition}-{corpus.language}-{trial}-seed{seed}".lower()
            if name not in results:
                with tempfile.TemporaryDirectory() as scratch:
                    results[name] = run_trial(corpus, trial, seed, Path(scratch))
                write_json(store, dict(sorted(results.items())))
    write_tables(options.project)


if __name__ == "__main__":
    main()
