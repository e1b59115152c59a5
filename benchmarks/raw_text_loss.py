#!/usr/bin/env python3
"""What tagging raw text costs against gold words: benchmarks/raw_text_loss.py MODEL GOLD.cupt

Each sentence's `# text` line is tagged, and MWEs are matched by the characters that they cover.
"""

import logging
import sys

import travis
from travis.scoring.measures import Measure


def gold_offsets(sentence: travis.Sentence) -> list[tuple[int, int]]:
    """Where each gold word stands in the text; a word that is not there gets an empty span."""
    assert sentence.block and sentence.text
    ranges = {first: (form, count) for form, first, count in sentence.block.ranges}
    offsets: list[tuple[int, int]] = []
    end = 0
    while len(offsets) < len(sentence):
        form, count = ranges.get(len(offsets), (sentence.tokens[len(offsets)].form, 1))
        start = sentence.text.find(form, end, end + len(form) + 10)
        start, end = (end, end) if start < 0 else (start, start + len(form))
        offsets += [(start, end)] * count
    return offsets


def characters(spans: list[tuple[int, int]]) -> tuple[int, ...]:
    return tuple(sorted({index for start, end in spans for index in range(start, end)}))


def main(model_name: str, path: str) -> None:
    logging.disable()
    model, gold = travis.load(model_name), list(travis.read_cupt(path))
    from_text = Measure()
    for sentence in gold:
        offsets = gold_offsets(sentence)
        tagged = model.predict_text(sentence.text or "")
        from_text.add_exact(
            {characters([offsets[p] for p in mwe.positions]) for mwe in sentence.mwes},
            {characters(own.offsets_of(mwe)) for own in tagged for mwe in own.mwes},
        )
    for label, sentences in (("with lemmas and POS", gold), ("alone", [s.words for s in gold])):
        f1 = travis.score(gold, model.predict(sentences)).mwe.f1
        print(f"gold words {label}: F1 {100 * f1:.2f}")
    print(f"raw text: F1 {100 * from_text.f1:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
