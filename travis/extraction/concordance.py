"""A row for each occurrence, and the counts that give a row for each expression."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from travis.language.joining import join_words
from travis.sentence import MWE, Sentence
from travis.systems.identifier import Identifier

Row = list[str | int | float | None]
_FLAGS = ["in_training", "in_list"]
_OCCURRENCE = ["expression", "category", "confidence", "left", "match", "right", "file", "sentence"]
_TYPE = ["expression", "category", "count", "documents", "confidence", "variants", "example"]
_CONTEXT_WORDS, _MOST_VARIANTS = 40, 20


@dataclass(slots=True)
class _Type:
    categories: Counter[str] = field(default_factory=Counter)
    variants: Counter[str] = field(default_factory=Counter)
    confidence_sum: float = 0.0
    documents: int = 0
    last_document: str | None = None
    # The most confident occurrence.
    example: tuple[float, str] = (-1.0, "")
    in_training: bool = False
    entry: dict[str, str] | None = None


class Concordance:
    """Keeps only the types, so memory does not grow with the text."""

    def __init__(self, model: Identifier) -> None:
        self._model = model
        self.types: dict[str, _Type] = {}
        entries = (*model.lists.marked.entries, *model.lists.dictionary.entries)
        self._columns = list(dict.fromkeys(name for e in entries for name in e.columns or ()))
        taken = {*_OCCURRENCE, *_TYPE, *_FLAGS, "words"}
        listed = [f"list {name}" if name.lower() in taken else name for name in self._columns]
        self.occurrence_header = [*_OCCURRENCE, "words", *_FLAGS, *listed]
        self.type_header = [*_TYPE, *_FLAGS, *listed]

    def occurrences(
        self, sentences: Iterable[Sentence], file: str, language: str | None
    ) -> Iterator[Row]:
        for number, sentence in enumerate(sentences, 1):
            for mwe in sentence.mwes:
                expression, context = sentence.canonical_of(mwe), _context(sentence, mwe)
                words, confidence = join_words(sentence.words_of(mwe)), mwe.confidence or 0.0
                seen = self._model.pipeline.has_seen(sentence, mwe)
                entry = None if mwe.entry is None else dict(mwe.entry)
                kind = self.types.setdefault(expression, _Type())
                kind.categories[mwe.category] += 1
                if words.lower() in kind.variants or len(kind.variants) < _MOST_VARIANTS:
                    kind.variants[words.lower()] += 1
                kind.confidence_sum += confidence
                kind.documents += kind.last_document != file
                kind.last_document, kind.in_training = file, kind.in_training or seen
                kind.example = max(kind.example, (confidence, "".join(context)))
                kind.entry = entry if kind.entry is None else kind.entry
                found: Row = [expression, mwe.category, round(confidence, 3)]
                yield [
                    *found,
                    *map(str.strip, context),
                    file,
                    number,
                    words,
                    *self._facts(seen, entry),
                ]

    def type_rows(self) -> Iterator[Row]:
        """The most frequent first."""
        for expression, kind in sorted(
            self.types.items(), key=lambda t: (-t[1].categories.total(), t[0])
        ):
            count, category = kind.categories.total(), kind.categories.most_common(1)[0][0]
            counts: Row = [count, kind.documents, round(kind.confidence_sum / count, 3)]
            variants = "; ".join(variant for variant, _ in kind.variants.most_common())
            facts = self._facts(kind.in_training, kind.entry)
            yield [expression, category, *counts, variants, kind.example[1], *facts]

    def _facts(self, seen: bool, entry: dict[str, str] | None) -> Row:
        flags = ["yes" if flag else "no" for flag in (seen, entry is not None)]
        return [*flags, *((entry or {}).get(name) for name in self._columns)]


def _context(sentence: Sentence, mwe: MWE) -> tuple[str, str, str]:
    """The text before the MWE, from its first word to its last, and after it."""
    first, last, tokens = mwe.positions[0], mwe.positions[-1], sentence.tokens
    begin, end = max(first - _CONTEXT_WORDS, 0), min(last + _CONTEXT_WORDS, len(tokens) - 1)
    places = [tokens[begin].start, tokens[first].start, tokens[last].end, tokens[end].end]
    if sentence.text and None not in places:
        a, b, c, d = ((place or 0) - (tokens[0].start or 0) for place in places)
        return sentence.text[a:b], sentence.text[b:c], sentence.text[c:d]
    spans = ((begin, first), (first, last + 1), (last + 1, end + 1))
    left, match, right = (join_words(sentence.words[a:b]) for a, b in spans)
    return f"{left} ".lstrip(), match, f" {right}".rstrip()
