"""cupt files as a `datasets.Dataset`, and models in `Dataset.map`."""

from collections.abc import Mapping
from typing import Any

import pyarrow
from datasets import Dataset, Features, List, Value

from travis.files import PathLike
from travis.formats.cupt.reader import read_cupt
from travis.sentence import MISSING, Sentence, Token
from travis.systems.identifier import Identifier
from travis.tagging.schemes import encode

_STRINGS = List(Value("string"))
_MWES = List(
    {"positions": List(Value("int32")), "category": Value("string"), "confidence": Value("float64")}
)
FEATURES = Features(
    text=Value("string"), tokens=_STRINGS, lemmas=_STRINGS, upos=_STRINGS, tags=_STRINGS, mwes=_MWES
)


def _annotation(sentence: Sentence) -> dict[str, Any]:
    if not sentence.annotated:
        return {"tags": None, "mwes": None}
    mwes = [
        {"positions": list(mwe.positions), "category": mwe.category, "confidence": mwe.confidence}
        for mwe in sentence.mwes
    ]
    return {"tags": encode(sentence.mwes, len(sentence), "layered"), "mwes": mwes}


def load_dataset(path: PathLike) -> Dataset:
    """One row for each sentence. `tags` (layered) and `mwes` are None where it is not annotated."""
    rows = [
        {
            "text": sentence.text,
            "tokens": sentence.words,
            "lemmas": [token.lemma for token in sentence.tokens],
            "upos": [token.upos for token in sentence.tokens],
            **_annotation(sentence),
        }
        for sentence in read_cupt(path)
    ]
    return Dataset.from_dict({name: [row[name] for row in rows] for name in FEATURES}, FEATURES)


def tag_rows(model: Identifier, rows: Mapping[str, Any]) -> dict[str, Any]:
    batched = len(rows["tokens"]) > 0 and not isinstance(rows["tokens"][0], str)
    words = rows["tokens"] if batched else [rows["tokens"]]
    lemmas, tags = (
        (rows[name] if batched else [rows[name]]) if name in rows else [None] * len(words)
        for name in ("lemmas", "upos")
    )

    def text_column(values: Any, length: int) -> list[str]:
        # Other datasets keep their POS as class numbers, which mean nothing to our models.
        usable = values is not None and all(isinstance(value, str) for value in values)
        return list(values) if usable else [MISSING] * length

    sentences = [
        Sentence(tuple(map(Token, own, text_column(a, len(own)), text_column(b, len(own)))))
        for own, a, b in zip(words, lemmas, tags, strict=True)
    ]
    found = [_annotation(sentence) for sentence in model.predict(sentences)]
    # Typed, or first rows without any MWE would fix the column's type as null.
    mwe_type = FEATURES.arrow_schema.field("mwes").type
    columns = {
        "predicted_tags": [row["tags"] for row in found],
        "predicted_mwes": [pyarrow.scalar(row["mwes"], mwe_type) for row in found],
    }
    return columns if batched else {name: own[0] for name, own in columns.items()}
