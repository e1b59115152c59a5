#!/usr/bin/env python3
"""How many gold dev MWEs that a dictionary lists get its spelling as their name.

usage: benchmarks/names.py SHARED [LANG...]
`ready-small` names the gold MWEs from their forms alone, with its built-in dictionary withheld.
"""

import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from listed_mwes import FILES, entries_for, gold_of, headwords

import travis

if __name__ == "__main__":
    shared, totals = Path(sys.argv[1]), Counter[bool]()
    model = travis.load("ready-small", builtin_dictionary=False)
    print("| Language | MWEs | Named alike |\n|---|---|---|")
    for language in sys.argv[2:] or FILES:
        listed, counts, faults = headwords(shared, language), Counter[bool](), Counter[str]()
        for sentence in gold_of(shared, language):
            bare = replace(sentence.forms_only(), language=language)
            for mwe in model.pipeline.describe(bare, language).mwes:
                if entries := entries_for(sentence, mwe, language, listed):
                    is_right = mwe.canonical in [entry.replace("’", "'") for entry in entries]
                    counts[is_right] += 1
                    faults[f"{mwe.canonical} [{entries[0]}]"] += not is_right
        totals += counts
        print(
            f"| {language} | {counts.total()} | {100 * counts[True] / max(counts.total(), 1):.1f} |"
        )
        if os.environ.get("SHOW_ERRORS"):
            print(faults.most_common(14), file=sys.stderr)
    print(f"| all | {totals.total()} | {100 * totals[True] / totals.total():.1f} |")
