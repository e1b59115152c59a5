"""A sentence by all the spellings under which an entry may name its words."""

from bisect import bisect_left, insort
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from travis.language.facts import facts_of
from travis.language.joining import is_unspaced
from travis.language.lemmas import citation_lemmas, lemmatize, readings
from travis.language.spelling import lower, match_key
from travis.lexicon.lemmatizer import AnalysedSentence
from travis.sentence import MISSING, Sentence, Token

Span = tuple[int, int]
_MOST_JOINED = 9


@lru_cache(maxsize=1 << 16)
def _spellings(form: str, lemma: str, ask: bool, language: str | None) -> tuple[str, ...]:
    """The first is that of the form itself. With `ask`, the lemmatizer gives one more."""
    key, lemmas = match_key(form, language), readings(lemma)
    if ask:
        spelled = form if facts_of(language).capital_nouns else lower(form, language)
        lemmas = [*lemmas, lemmatize(spelled, language), facts_of(language).irregular.get(key, key)]
        lemmas += [lemmatize(form.lower(), language)] if spelled != form.lower() else []
    found = (key, *lemmas, *citation_lemmas(key, lemmas, language))
    return tuple(dict.fromkeys(match_key(spelling, language) for spelling in found))


def _touching(tokens: Sequence[Token]) -> set[int]:
    """The positions of the tokens that may be one word with the token before."""
    return {
        position
        for position, (before, token) in enumerate(pairwise(tokens), 1)
        if (
            token.form != ","
            if before.end is not None and before.end == token.start
            else before.form.endswith(("'", "-")) or token.form.startswith(("'", "-", "n't"))
        )
    }


def _contracted(
    keys: Sequence[str], contractions: Mapping[tuple[str, ...], str]
) -> dict[int, list[tuple[int, str]]]:
    """For each word that begins a contraction's words, where they end and its form."""
    found: dict[int, list[tuple[int, str]]] = {}
    for length in (2, 3) if contractions else ():
        runs = zip(*(keys[skipped:] for skipped in range(length)), strict=False)
        for start, form in enumerate(map(contractions.get, runs)):
            if form:
                found.setdefault(start, []).append((start + length, form))
    return found


class SentenceIndex:
    """Tokenizers differ on "don't" and "well-being", so runs of tokens are indexed joined too."""

    def __init__(
        self,
        sentence: Sentence,
        analysis: AnalysedSentence,
        contractions: Mapping[tuple[str, ...], str],
    ) -> None:
        self.sentence, self.analysis = sentence, analysis
        self._facts, language = facts_of(sentence.language), sentence.language
        self._spellings = [
            _spellings(token.form, lemma if ask else token.lemma, ask, language)
            for token, lemma in zip(sentence.tokens, analysis.lemmas, strict=True)
            for ask in [token.lemma == MISSING]
        ]
        self.keys = [spellings[0] for spellings in self._spellings]
        self.spans: dict[str, list[Span]] = {}
        add = self.spans.setdefault
        touching, contracted = _touching(sentence.tokens), _contracted(self.keys, contractions)
        for start, spellings in enumerate(self._spellings):
            span = start, start + 1
            for spelling in spellings:
                add(spelling, []).append(span)
            if start in contracted:
                for end, form in contracted[start]:
                    add(form, []).append((start, end))
            if start + 1 in touching:
                self._add_joined(start, touching)
            if len(key := spellings[0]) > 1 and key[0] >= "\u0e00" and is_unspaced(key[0]):
                for letter in dict.fromkeys(key):
                    add(letter, []).append(span)
        for form, first, count in sentence.block.ranges if sentence.block else ():
            insort(add(match_key(form, language), []), (first, first + count))

    def _add_joined(self, start: int, touching: Container[int]) -> None:
        keys, heads = self.keys, self._spellings[start]
        for last in range(start + 1, start + _MOST_JOINED):
            if last not in touching:
                return
            for spelling in {a + b for a in heads for b in self._spellings[last]}:
                self.spans.setdefault(spelling, []).append((start, last + 1))
            heads = tuple(head + keys[last] for head in heads)

    def ends_clause(self, position: int, *, at_verb: bool) -> bool:
        """Whether no expression reaches over this word. With `at_verb`, none does over a verb."""
        form, tag = self.keys[position], self.sentence.tokens[position].upos
        return (
            tag in ("CCONJ", "SCONJ")
            or (at_verb and tag == "VERB")
            # "that" before a noun, or as the whole object, starts no clause.
            or (form in self._facts.conjunctions and tag not in ("DET", "PRON") and form != "that")
            or not (any(map(str.isalnum, form)) or form in "-'\"“”«»„")
        )

    def joins_nouns(self, position: int) -> bool:
        """Whether a conjunction stands before a noun or a name, and so begins no clause."""
        after = self.sentence.tokens[position + 1 : position + 2]
        return self.keys[position].isalpha() and any(token.form.istitle() for token in after)

    def following(self, options: Sequence[str], start: int, reach: int) -> Iterator[Span]:
        """The spans of any of the spellings that begin from `start` to `reach` words later."""
        found = []
        for spans in filter(None, map(self.spans.get, options)):
            found += spans[bisect_left(spans, (start,)) : bisect_left(spans, (start + reach + 1,))]
        return iter(sorted(found))


def joined_forms(
    contractions: Mapping[str, Sequence[str]], language: str | None
) -> dict[tuple[str, ...], str]:
    """The surface token that each run of words may have come from."""
    known = {tuple(words.split()): form for words, form in facts_of(language).contractions.items()}
    return known | {
        tuple(match_key(word, language) for word in words): match_key(form, language)
        for form, words in contractions.items()
    }
