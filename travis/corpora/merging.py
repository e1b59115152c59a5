"""One sentence from the annotations that several corpora give it."""

from dataclasses import replace
from itertools import accumulate

from travis.sentence import MWE, Sentence


def merged(first: Sentence, second: Sentence) -> Sentence:
    """`first`, with what `second` says of the categories that `first` leaves unknown.

    Where both speak, `first` is right. The two may differ in case and tokenization.
    """
    known = first.supervision
    if known.scope is None or second.supervision.is_empty or not (places := _align(second, first)):
        return first
    taken, added = {span.positions for span in first.spans}, []
    for span in second.spans:
        positions = tuple(sorted({q for p in span.positions for q in places[p]}))
        if positions and positions not in taken and not known.annotates(span.category):
            added.append(MWE(positions, span.category))
    scope = second.supervision.scope
    scope = None if scope is None else known.scope | scope
    return replace(first, mwes=(*first.mwes, *added), scope=scope, annotated=True)


def _align(source: Sentence, target: Sentence) -> list[set[int]] | None:
    """For each word of `source`, the words of `target` that share letters with it."""
    own, other = ([_letters(word) for word in s.words] for s in (source, target))
    if own == other:
        return [{position} for position in range(len(own))]
    if "".join(own) != "".join(other):
        return None
    owners = [position for position, word in enumerate(other) for _ in word]
    ends = accumulate(map(len, own))
    return [set(owners[end - len(word) : end]) for word, end in zip(own, ends, strict=True)]


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower()))
