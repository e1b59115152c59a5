#!/usr/bin/env python3
"""Sentence boundaries and language detection, on the `# text` lines of treebanks.

usage: benchmarks/raw_text.py boundaries|sentencex|languages TREEBANKS
`boundaries` is the F1 of the sentence starts inside paragraphs of five sentences. `sentencex` is
the same for that library, which must be installed. `languages` is for passages of 200 characters.
"""

import lzma
import sys
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import travis

SENTENCES, PARAGRAPH, PASSAGE = 1500, 5, 200


def texts_of(path: Path) -> list[str]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        texts = [line[9:].strip() for line in lines if line.startswith("# text = ")]
    return texts[:SENTENCES]


def boundaries(texts: list[str], starts_of: Callable[[str], list[int]]) -> float:
    right = found = gold = 0
    for first in range(0, len(texts), PARAGRAPH):
        own = texts[first : first + PARAGRAPH]
        wanted = set(accumulate(len(text) + 1 for text in own[:-1]))
        starts = set(starts_of(" ".join(own))[1:])
        right, found, gold = right + len(wanted & starts), found + len(starts), gold + len(wanted)
    return 200 * right / (found + gold)


def measure(task: str, language: str, texts: list[str], model: travis.Identifier) -> float:
    if task == "boundaries":
        return boundaries(
            texts, lambda t: [s.tokens[0].start for s in model.split_text(t, language)]
        )
    if task == "sentencex":
        from sentencex import get_sentence_boundaries as split

        return boundaries(texts, lambda t: [s["start_index"] for s in split(language.lower(), t)])
    from travis.language.detection import are_close, detect

    whole = " ".join(texts)
    found = [detect(whole[at : at + PASSAGE]) for at in range(0, len(whole) - PASSAGE, PASSAGE)]
    return 100 * sum(bool(code) and are_close(code, language) for code in found) / len(found)


if __name__ == "__main__":
    any_model = travis.load(Path(__file__).parents[1] / "tests/format-1")
    for path in sorted(Path(sys.argv[2]).glob("*/train.conllu.xz")):
        try:
            figure = f"{measure(sys.argv[1], path.parent.name, texts_of(path), any_model):.1f}"
        except travis.TravisError:
            figure = "refused"
        print(path.parent.name, figure, end="; ", flush=True)
    print()
