#!/usr/bin/env python3
"""What `ready` could save by doing less: experiments/doing_less.py LANG/dev.cupt...

The cascade gives a sentence to `ready` only if `ready-small` has a candidate near its threshold.
The early exit is a bound: it knows which sentences have no likely MWE, and leaves them after a
third of the layers. Times are shares of `ready`'s, on the first words of each file.
"""

import logging
import sys
import time
from itertools import accumulate
from pathlib import Path

import travis
from travis.hardware.process import claim_cores, thread_count
from travis.sentence import confident
from travis.support.tables import markdown_table

WORDS, MARGINS, UNLIKELY = 4000, (0.1, 0.2), 0.1


def trial(path: Path) -> list[str]:
    gold = list(travis.read_cupt(path))
    gold = gold[: sum(total <= WORDS for total in accumulate(map(len, gold)))]
    bare, words = [sentence.forms_only() for sentence in gold], sum(map(len, gold))
    scope = "all" if "streusle" in path.parts else "verbal"

    def run(name: str) -> tuple[list[travis.Sentence], list[travis.Sentence], float, float]:
        model = travis.load(name, lang=path.parent.name, threads=thread_count())
        candidates = model.predict(bare, threshold=0.02)
        started = time.process_time()
        tagged = model.predict(bare, categories=scope)
        seconds = time.process_time() - started
        return candidates, tagged, seconds, model.threshold_for(path.parent.name)

    def cell(tagged: list[travis.Sentence], share: float) -> str:
        return f"{100 * travis.score(gold, tagged).mwe.f1:.1f} in {share:.2f}"

    seen, by_ready, slow, _ = run("ready")
    candidates, by_small, quick, threshold = run("ready-small")
    row = [path.parent.name, cell(by_ready, 1), cell(by_small, quick / slow)]
    for margin in MARGINS:
        unsure = [
            any(abs((mwe.confidence or 0) - threshold) < margin for mwe in sentence.mwes)
            for sentence in candidates
        ]
        chosen = [own[passed] for *own, passed in zip(by_small, by_ready, unsure, strict=True)]
        passed_on = sum(len(s) for s, passed in zip(gold, unsure, strict=True) if passed) / words
        row.append(cell(chosen, quick / slow + passed_on))
    empty = sum(len(s) for s in seen if not confident(s.mwes, UNLIKELY)) / words
    return [*row, f"{1 - empty * 2 / 3:.2f}"]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.disable()
    claim_cores(None)
    cascades = (f"Cascade, within {margin}" for margin in MARGINS)
    header = ["F1 in time", "ready", "ready-small", *cascades, "Early exit, at best"]
    print(markdown_table([header, *(trial(Path(name)) for name in sys.argv[1:])]), end="")
