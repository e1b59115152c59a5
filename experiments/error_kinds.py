#!/usr/bin/env python3
"""Sort the errors of predicted test files by kind, with a column for each file.

usage: experiments/error_kinds.py CORPUS_FOLDER PREDICTED.cupt [CORPUS_FOLDER PREDICTED.cupt]...
"""

import sys
from collections import Counter
from pathlib import Path

import travis
from travis.reporting.findings import findings
from travis.scoring.reference import read_reference
from travis.support.tables import markdown_table

FATES = ("Found", "Missed", "False")
FATE_OF = {"correct": "Found", "category": "Found", "missed": "Missed"}
FATE_OF |= {"boundary": "False", "invented": "False"}
KINDS = ("wrong words", "seen", "unseen")
ROWS = [(fate, kind) for fate in FATES for kind in KINDS if (fate, kind) != ("Found", KINDS[0])]


def count(corpus: Path, predicted: Path) -> list[object]:
    dev = corpus / "dev.cupt"
    reference = read_reference([corpus / "train.cupt"], dev if dev.exists() else None)
    assert reference is not None
    counts: Counter[tuple[str, str]] = Counter()
    pairs = zip(travis.read_cupt(corpus / "test.cupt"), travis.read_cupt(predicted), strict=True)
    for gold_sentence, pred_sentence in pairs:
        judged = list(findings(gold_sentence, pred_sentence))
        near = {
            p for finding in judged if finding.kind == "boundary" for p in finding.mwe.positions
        }
        # By word set, as the scorer counts.
        for kind, mwe, _ in {(FATE_OF[f.kind], f.mwe.positions): f for f in judged}.values():
            wrong_words = FATE_OF[kind] != "Found" and not near.isdisjoint(mwe.positions)
            seen = "seen" if reference.is_seen(gold_sentence, mwe) else "unseen"
            counts[FATE_OF[kind], "wrong words" if wrong_words else seen] += 1
    return [corpus.name, *(counts[row] for row in ROWS)]


if __name__ == "__main__":
    paths = list(map(Path, sys.argv[1:]))
    if not paths or len(paths) % 2:
        sys.exit(__doc__)
    columns = [["MWEs", *map(", ".join, ROWS)], *map(count, paths[::2], paths[1::2])]
    print(markdown_table(list(zip(*columns, strict=True))), end="")
