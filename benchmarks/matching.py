#!/usr/bin/env python3
"""The matcher's recall and precision on raw text, with the entries that list gold dev MWEs.

usage: benchmarks/matching.py SHARED [LANG...]
A match is right if it holds the words of a gold MWE of its entry, and at most one more.
"""

import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from listed_mwes import entries_for, gold_of, headwords

import travis


def raw_text(sentence: travis.Sentence) -> tuple[str, list[int]]:
    """Its text, and where each word's token starts in it."""
    ranges = {at: (form, count) for form, at, count in sentence.block.ranges}
    text, starts = "", []
    while len(starts) < len(sentence):
        form, count = ranges.get(len(starts), (sentence.tokens[len(starts)].form, 1))
        text += " " * bool(
            text and not re.search(r"\w['’]$", text) and not re.match(r"[,.;:!?]$|-\w", form)
        )
        starts += [len(text)] * count
        text += form
    return text, starts


def measure(shared: Path, language: str) -> str:
    gold, listed = gold_of(shared, language), headwords(shared, language)
    wanted = [
        [(m, own) for m in s.mwes if (own := entries_for(s, m, language, listed))] for s in gold
    ]
    entries = sorted({entry for mwes in wanted for _, own in mwes for entry in own})
    if not entries:
        return f"| {language} | 0 | 0 | - | - |"
    model, texts = travis.load("ready-small", lang=language), [raw_text(s) for s in gold]
    with TemporaryDirectory() as folder:
        Path(folder, "list.txt").write_text("\n".join(["expression", *entries]), "utf-8")
        model.add_lexicon(Path(folder, "list.txt"))
    # The model's own MWEs are of no interest here, and would take most of the time.
    model.find_in_turn = lambda buffers: ((b, [[] for _ in b.spelled]) for b in buffers)
    found = right = matches = 0
    tagged = model.predict_texts([text for text, _ in texts], threshold=0.5)
    for (text, starts), mwes, sentences in zip(texts, wanted, tagged, strict=True):
        hits = [s.offsets_of(m) for s in sentences for m in s.mwes if m.entry is not None]

        def agree(hit: list[tuple[int, int]], mwe: travis.MWE, starts: list[int] = starts) -> bool:
            own = {starts[position] for position in mwe.positions}
            is_held = all(any(a - 1 <= start < b for a, b in hit) for start in own)
            return is_held and len(set(hit)) <= len(mwe.positions) + 1

        missed = [own for mwe, own in mwes if not any(agree(hit, mwe) for hit in hits)]
        wrong = [hit for hit in hits if not any(agree(hit, mwe) for mwe, _ in mwes)]
        found, right = found + len(mwes) - len(missed), right + len(hits) - len(wrong)
        matches += len(hits)
        if os.environ.get("SHOW_ERRORS") and (missed or wrong):
            print(missed, [[text[a:b] for a, b in hit] for hit in wrong], text, file=sys.stderr)
    total = sum(map(len, wanted))
    figures = f"{100 * found / max(total, 1):.1f} | {100 * right / max(matches, 1):.1f}"
    return f"| {language} | {len(entries)} | {total} | {figures} |"


if __name__ == "__main__":
    print("| Language | Entries | MWEs | Recall | Precision |\n|---|---|---|---|---|")
    for code in sys.argv[2:] or ["DE", "NL", "ES", "FR", "IT", "PL", "TR"]:
        print(measure(Path(sys.argv[1]), code), flush=True)
