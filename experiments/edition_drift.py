#!/usr/bin/env python3
"""Systems against two editions' annotations of the same sentences.

experiments/edition_drift.py GOLD.cupt --older OLDER.cupt... --systems PREDICTED.cupt...
"""

import argparse
from pathlib import Path

import travis
from travis.support.tables import markdown_table


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("gold", type=Path)
    parser.add_argument("--older", type=Path, nargs="+", required=True)
    parser.add_argument("--systems", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    by_words = {tuple(s.words): s for path in options.older for s in travis.read_cupt(path)}
    gold = list(travis.read_cupt(options.gold))
    shared = [number for number, s in enumerate(gold) if tuple(s.words) in by_words]
    newer = [gold[number] for number in shared]
    older = [by_words[tuple(sentence.words)] for sentence in newer]
    systems = {"the older annotation": older}
    for path in options.systems:
        predicted = list(travis.read_cupt(path))
        systems[path.name] = [predicted[number] for number in shared]
    rows = [["System", "P", "R", "F1", "F1 against the older annotation"]]
    for name, tagged in systems.items():
        now, then = (travis.score(own, tagged).mwe for own in (newer, older))
        rows.append(
            [name, *(f"{100 * x:.1f}" for x in (now.precision, now.recall, now.f1, then.f1))]
        )
    print(f"{len(shared)} sentences, with {sum(len(s.mwes) for s in newer)} MWEs")
    print(markdown_table(rows), end="")


if __name__ == "__main__":
    main()
