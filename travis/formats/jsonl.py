"""One JSON object for each sentence, as `Sentence.to_dict` gives it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from travis.errors import InputError, summarise
from travis.formats.base import Format, ReadOptions
from travis.sentence import MISSING, MWE, Origin, Sentence, Token
from travis.support import limits

# Further keys, which a sentence has where its words do: a token's field, and its missing value.
_COLUMNS = {
    "lemmas": ("lemma", MISSING),
    "upos": ("upos", MISSING),
    "heads": ("head", None),
    "deprels": ("deprel", MISSING),
}


def record_of(sentence: Sentence) -> dict[str, Any]:
    record = sentence.to_dict()
    for key, (field, missing) in _COLUMNS.items():
        values = [getattr(token, field) for token in sentence.tokens]
        if values.count(missing) < len(values):
            record[key] = values
    if sentence.block and sentence.block.ranges:
        record["ranges"] = sentence.block.ranges
    return record | ({"id": sentence.id} if sentence.id else {})


class Jsonl(Format):
    suffixes = (".jsonl",)

    def recognises(self, head: Sequence[str]) -> bool:
        first = next((line for line in head if line.strip()), "")
        return bool(re.match(r'\s*\{\s*"(text|words|id|mwes)"\s*:', first))

    def write(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        for sentence in filter(len, sentences):
            line = json.dumps(record_of(sentence), ensure_ascii=False)
            # Some readers take these for line ends.
            yield re.sub("[\x85\u2028\u2029]", lambda c: f"\\u{ord(c[0]):04x}", line) + "\n"

    def read(self, lines: Iterable[str], options: ReadOptions) -> Iterator[Sentence]:
        for number, line in enumerate(lines, 1):
            try:
                if not line.isspace():
                    yield from _sentences(json.loads(line), Origin(options.name, number), options)
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
                fault = f"no key {error}" if isinstance(error, KeyError) else summarise(error)
                cure = 'write one object a line, with "words" and "mwes", or with "text"'
                raise InputError(
                    f"not a sentence ({fault}); {cure}", options.name, number
                ) from error


def _sentences(record: dict[str, Any], origin: Origin, options: ReadOptions) -> Iterator[Sentence]:
    if "words" not in record and not record.get("mwes"):
        from travis.formats.text import TextSplitter

        yield from TextSplitter(options.language, options.contractions).split_text(record["text"])
        return
    words = _checked(record["words"], str, "words")
    if len(words) > limits.SENTENCE_WORDS or len(record.get("mwes") or ()) > limits.SENTENCE_MWES:
        raise ValueError(f"it is longer than the limit of {limits.SENTENCE_WORDS:,} words")
    columns = [
        _checked(record.get(key) or [missing] * len(words), str if missing else int | None, key)
        for key, (_, missing) in _COLUMNS.items()
    ]
    offsets = [_checked(o, int, "offsets") for o in record.get("offsets") or ()] or [[]] * len(
        words
    )
    if any(len(column) != len(words) for column in (*columns, offsets)):
        raise ValueError("its lists differ in length")
    tokens = [Token(*fields, *span) for *fields, span in zip(words, *columns, offsets, strict=True)]
    origin.ranges = [(str(form), int(at), int(n)) for form, at, n in record.get("ranges") or ()]
    text, name = _checked([record.get("text"), record.get("id")], str | int | None, "text and id")
    annotated = record.get("mwes") is not None and record.get("annotated", True)
    mwes = tuple(map(_mwe, record.get("mwes") or ()))
    yield Sentence(tuple(tokens), mwes, annotated, text and str(text), origin, name and str(name))


def _mwe(record: dict[str, Any]) -> MWE:
    (confidence,) = _checked([record.get("confidence")], float | int | None, "confidence")
    category, canonical = _checked(
        [record["category"], record.get("canonical")], str | None, "category"
    )
    positions = tuple(_checked(record["positions"], int, "positions"))
    entry = {str(key): str(value) for key, value in (record.get("entry") or {}).items()}
    return MWE(positions, category, confidence, canonical, entry or None)


def _checked(values: Any, kind: Any, name: str) -> list[Any]:
    if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
        raise ValueError(f"the wrong type of value in {name}")
    return values
