"""A sentence by all the spellings under which an entry may name its words."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from travis.language.citation import is_unspaced
from travis.language.facts import facts_of
from travis.language.lemmas import lemmatize
from travis.lexicon.lemmatizer import AnalysedSentence
from travis.sentence import MISSING, Sentence

Span = tuple[int, int]
_MOST_JOINED = 9


@lru_cache(maxsize=1 << 16)
def _spellings(form: str, lemma: str, ask: bool, language: str | None) -> tuple[str, ...]:
    extra = (lemmatize(form, language), facts_of(language).irregular.get(form, form)) if ask else ()
    return tuple(dict.fromkeys((form.lower(), lemma, *extra)))


class SentenceIndex:
    """Tokenizers differ on "don't" and "well-being", so runs of tokens are indexed joined too."""

    def __init__(
        self,
        sentence: Sentence,
        analysis: AnalysedSentence,
        contractions: Mapping[tuple[str, ...], str],
    ) -> None:
        self.sentence, self.analysis = sentence, analysis
        self.spans: dict[str, list[Span]] = defaultdict(list)
        tokens, forms = sentence.tokens, analysis.forms
        self._spellings = [
            _spellings(t.form, lemma, True, sentence.language)
            if t.lemma == MISSING
            else (*_spellings(form, lemma, False, None), t.lemma.lower())
            for t, form, lemma in zip(tokens, forms, analysis.lemmas, strict=True)
        ]
        for start, spellings in enumerate(self._spellings):
            for spelling in dict.fromkeys(spellings):
                self.spans[spelling].append((start, start + 1))
            if start + 1 < len(tokens):
                self._add_joined(start, contractions)
            if len(forms[start]) > 1 and is_unspaced(forms[start][0]):
                for letter in dict.fromkeys(forms[start]):
                    self.spans[letter].append((start, start + 1))
        for form, first, count in sentence.block.ranges if sentence.block else ():
            self.spans[form.lower()].append((first, first + count))
            self.spans[form.lower()].sort()
        self.spans = dict(self.spans)

    def _add_joined(self, start: int, contractions: Mapping[tuple[str, ...], str]) -> None:
        forms = self.analysis.forms
        if contractions:
            for end in (start + 2, start + 3):
                if end <= len(forms) and (form := contractions.get(tuple(forms[start:end]))):
                    self.spans[form].append((start, end))
        heads = self._spellings[start]
        for last in range(start + 1, min(start + _MOST_JOINED, len(forms))):
            if not self._touches(last):
                return
            for spelling in {a + b for a in heads for b in self._spellings[last]}:
                self.spans[spelling].append((start, last + 1))
            heads = tuple(head + forms[last] for head in heads)

    def _touches(self, position: int) -> bool:
        """Whether a token may have been written without a space before it."""
        before, token = self.sentence.tokens[position - 1 : position + 1]
        if before.end is not None and before.end == token.start:
            return True
        return before.form.endswith(("'", "-")) or token.form.startswith(("'", "-", "n't"))

    def following(self, options: Sequence[str], start: int, reach: int) -> Iterator[Span]:
        """The spans of any of the spellings that begin from `start` to `reach` words later."""
        found = []
        for spans in filter(None, map(self.spans.get, options)):
            found += spans[bisect_left(spans, (start,)) : bisect_left(spans, (start + reach + 1,))]
        return iter(sorted(found))
