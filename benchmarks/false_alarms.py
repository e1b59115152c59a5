#!/usr/bin/env python3
"""What a model marks in everyday sentences, and how many of its marks were judged false.

usage: benchmarks/false_alarms.py [--show] FOLDER [MODEL]
FOLDER has Tatoeba's sentences as LANG.tatoeba.txt, one a line, and the first 200 of each are read.
No gold exists. results/false_alarms.tsv has the model-labelled false alarms of `ready`, so the
count misses those that only another model has. --show prints each mark, for reading them anew.
"""

import argparse
import sys
from pathlib import Path

import travis
from travis.support.tables import markdown_table

LANGUAGES, SENTENCES = ("DE", "EN", "ES", "FR", "IT", "PT", "RU"), 200
JUDGED = Path(__file__).resolve().parent.parent / "results" / "false_alarms.tsv"


def marks(model: travis.Identifier, folder: Path, language: str, show: bool) -> list[str]:
    """Return each MWE as a row of `JUDGED`: its language, its line's number and its name."""
    lines = (folder / f"{language}.tatoeba.txt").read_text("utf-8").splitlines()[:SENTENCES]
    rows = []
    for number, sentences in enumerate(model.predict_texts(lines, language=language), 1):
        for sentence, mwe in ((s, mwe) for s in sentences for mwe in s.mwes):
            rows.append(f"{language}\t{number}\t{sentence.canonical_of(mwe)}")
            if show:
                print(rows[-1], mwe.category, sentence.text, sep="\t", file=sys.stderr)
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true")
    parser.add_argument("folder", type=Path)
    parser.add_argument("model", nargs="?", default="ready")
    options = parser.parse_args()
    loaded, false = travis.load(options.model), set(JUDGED.read_text("utf-8").splitlines())
    found = [marks(loaded, options.folder, language, options.show) for language in LANGUAGES]
    table = [
        ["", *LANGUAGES],
        ["Marked", *map(len, found)],
        ["False alarms", *(sum(row in false for row in rows) for rows in found)],
    ]
    print(markdown_table(table), end="")
