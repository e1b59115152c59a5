#!/usr/bin/env python3
"""Whether reviewing pays: correct some sentences of dev from their gold, train on them, and score.

The sentences are those that `travis review` shows first, and as many drawn at random. MODEL should
not have learned the language. Scores are MWE-based F1 on test, from forms alone.

example:
  experiments/simulate_review.py ready-open CORPORA/1.1/EU --categories verbal
"""

import argparse
import logging
import random
from pathlib import Path

import travis
from travis.hardware.process import claim_cores
from travis.review.decisions import from_prediction
from travis.support.tables import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("corpus", type=Path, metavar="DIR", help="LANG, with dev.cupt and test.cupt")
    add("--categories", help="those that the corpus annotates")
    add("--sentences", type=int, default=200)
    add("--epochs", type=int, help="default: the recipe's")
    add("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable()
    claim_cores(None)
    language = options.corpus.name
    dev, test = (
        [s.forms_only().with_mwes(s.mwes) for s in travis.read_cupt(options.corpus / f"{n}.cupt")]
        for n in ("dev", "test")
    )

    def figures(model: travis.Identifier) -> list[str]:
        measure = travis.score(test, model.predict(test)).mwe
        return [f"{100 * figure:.1f}" for figure in (measure.precision, measure.recall, measure.f1)]

    first = travis.load(options.model, lang=language, categories=options.categories)
    doubts = [from_prediction(s, first.threshold)[1] for s in first.predict(dev, threshold=0)]
    orders = {
        "least certain": sorted(range(len(dev)), key=lambda index: -doubts[index]),
        "random": random.Random(options.seed).sample(range(len(dev)), len(dev)),
    }
    rows = [["Reviewed", "MWEs in them", "P", "R", "F1"], ["nothing", "0", *figures(first)]]
    trainer = travis.Trainer(
        lang=language, encoder=options.model, fit_dev=True, epochs=options.epochs, seed=options.seed
    )
    for name, order in orders.items():
        reviewed = [dev[index] for index in order[: options.sentences]]
        mwes = sum(len(sentence.mwes) for sentence in reviewed)
        rows.append([f"{len(reviewed)} {name}", str(mwes), *figures(trainer.fit(reviewed))])
    print(markdown_table(rows), end="")


if __name__ == "__main__":
    main()
