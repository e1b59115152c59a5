"""A sentence a line, with each MWE as one word, for topic models and embeddings."""

from collections.abc import Iterable, Iterator

from travis.categories import NOT_MWE
from travis.formats.base import Format
from travis.language.spelling import normalise
from travis.sentence import Sentence


class Merged(Format):
    """An MWE's name stands at its first word. Of two that share a word, the surer is merged."""

    def write(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        for sentence in filter(len, sentences):
            words = [normalise(word, sentence.language) for word in sentence.words]
            free = set(range(len(words)))
            for mwe in sorted(
                sentence.mwes, key=lambda m: (-(m.confidence or 0), -len(m.positions))
            ):
                if mwe.category != NOT_MWE and free.issuperset(mwe.positions):
                    free.difference_update(mwe.positions)
                    for position in mwe.positions:
                        words[position] = ""
                    words[mwe.positions[0]] = sentence.canonical_of(mwe)
            for form, first, count in sentence.contractions():
                if free.issuperset(range(first, first + count)):
                    words[first : first + count] = [form] + [""] * (count - 1)
            yield " ".join("_".join(word.split()) for word in words if word.strip()) + "\n"
