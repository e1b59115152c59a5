#!/usr/bin/env python3
"""What dictionaries and simplemma earn on dev, from the saved logits of a run on a mix.

usage: experiments/dictionary_gains.py MODEL MIX CORPORA DICTIONARIES

DICTIONARIES holds files named LANG.SOURCE.tsv. The scorer and the threshold are cross-validated in
five folds, and the lexicon is that of train alone.
"""

import logging
import sys
from dataclasses import replace
from pathlib import Path

from saved_dev import SavedDev, cross_validated

from travis.decoding.calibration import DevSet
from travis.decoding.dictionary import DictionarySource
from travis.lexicon.dictionaries import read_dictionary
from travis.lexicon.entry_list import EntryList
from travis.lexicon.expression_types import ExpressionTypes
from travis.support.tables import markdown_table

# Whether each reads gold lemmas, dictionaries, and simplemma's lemmas.
COLUMNS = {
    "Gold lemmas": (True, False, False),
    "With dictionaries": (True, True, False),
    "Forms alone": (False, False, False),
    "With simplemma": (False, False, True),
}


def main(model: Path, mix: Path, corpora: Path, dictionaries: Path) -> None:
    saved, sources = SavedDev.read(model, mix, corpora), {}
    for language in saved.data.languages:
        if files := sorted(dictionaries.glob(f"{language}.*.tsv")):
            sources[language] = DictionarySource(
                entries=EntryList(entry for file in files for entry in read_dictionary(file)),
                types=ExpressionTypes.fit(s for s in saved.data.train if s.language == language),
            )
    parts = [(part, outputs) for part, outputs in saved.parts() if part.language in sources]
    rows = [[part.name, str(sum(len(s.mwes) for s in part.dev))] for part, _ in parts]
    for gold, with_dictionaries, with_simplemma in COLUMNS.values():
        described = []
        for part, outputs in parts:
            decoder = replace(saved.decoders[part.language])
            assert decoder.lexicon
            decoder.lexicon.lemmatizer.fallback = part.language if with_simplemma else None
            decoder.sources += [sources[part.language]] * with_dictionaries
            dev = part.dev if gold else [sentence.forms_only() for sentence in part.dev]
            described.append((decoder, DevSet.describe(decoder, dev, outputs, forms=False)))
        for row, measure in zip(rows, cross_validated(described), strict=True):
            row.append(f"{100 * measure.f1:.1f}")
    print(markdown_table([["Corpus", "MWEs", *COLUMNS], *rows]), end="")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    logging.disable()
    main(*map(Path, sys.argv[1:]))
