"""What a user's lists do to a system's MWEs, and the dictionary form that each MWE gets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from travis.categories import UNNAMED
from travis.decoding.dictionary import HIT_WEIGHTS, hit_features, score_hit
from travis.language.citation import citation_form
from travis.language.facts import facts_of
from travis.lexicon.expression_types import ExpressionTypes, words_at
from travis.lexicon.lemmatizer import AnalysedSentence, LookupLemmatizer
from travis.lexicon.patterns import EntryList, Hit
from travis.lexicon.sentence_index import SentenceIndex
from travis.sentence import MWE, Sentence

# A listed expression in an order that its language has only now and then, as in a passive.
_REORDERED_CONFIDENCE = 0.6


@dataclass
class LanguageResources:
    """What a model knows of one language."""

    types: ExpressionTypes
    lookup: LookupLemmatizer | None
    # The surface token that each run of words came from.
    contractions: dict[tuple[str, ...], str]

    def index(self, sentence: Sentence) -> SentenceIndex:
        analyse = self.lookup.analyse if self.lookup else AnalysedSentence.as_given
        return SentenceIndex(sentence, analyse(sentence), self.contractions)


@dataclass
class UserLists:
    marked: EntryList = field(default_factory=EntryList)
    excluded: EntryList = field(default_factory=EntryList)
    dictionary: EntryList = field(default_factory=EntryList)

    def categories(self) -> set[str]:
        return {entry.category or UNNAMED for entry in self.marked.entries}

    def apply(
        self,
        sentence: Sentence,
        found: Iterable[MWE],
        knowledge: LanguageResources,
        hit_weights: Mapping[str, float] | None,
    ) -> list[MWE]:
        """`hit_weights` is None for a system that has weighed the dictionary itself."""
        mwes = {mwe.positions: mwe for mwe in found}
        if self.marked or (self.dictionary and (mwes or hit_weights is not None)):
            index = knowledge.index(sentence)
            self._apply_dictionary(index, mwes, knowledge, hit_weights)
            self._mark(index, mwes, knowledge)
        return list(mwes.values())

    def _apply_dictionary(
        self,
        index: SentenceIndex,
        mwes: dict[tuple[int, ...], MWE],
        knowledge: LanguageResources,
        weights: Mapping[str, float] | None,
    ) -> None:
        types, hits = knowledge.types, self.dictionary.find(index) if self.dictionary else []
        taken = {position for positions in mwes for position in positions}
        for hit in sorted(hits, key=lambda hit: (-len(hit.positions), hit.gap)):
            if hit.positions in mwes:
                self.dictionary.matched.add(hit.number)
                mwes[hit.positions] = _from_entry(mwes[hit.positions], hit)
            elif weights is not None and len(hit.positions) > 1 and taken.isdisjoint(hit.positions):
                confidence = score_hit(hit_features(hit, index, types), {**HIT_WEIGHTS, **weights})
                if confidence < 0.5:
                    continue
                words = words_at(index.sentence, hit.positions, knowledge.lookup)
                # On an expression that it was trained on, the system's own decision stands.
                if not types.get(words):
                    self.dictionary.matched.add(hit.number)
                    mwe = MWE(hit.positions, types.likeliest_category(words), confidence)
                    mwes[hit.positions] = _from_entry(mwe, hit)
                    taken.update(hit.positions)

    def _mark(
        self, index: SentenceIndex, mwes: dict[tuple[int, ...], MWE], knowledge: LanguageResources
    ) -> None:
        free_order = facts_of(index.sentence.language).free_order
        hits = self.marked.find(index) if self.marked else []
        # Of two entries on the same words, the one in the text's order wins, and then the later.
        for hit in sorted(hits, key=lambda hit: (not hit.reordered, hit.number)):
            words = words_at(index.sentence, hit.positions, knowledge.lookup)
            known = mwes.get(hit.positions) or knowledge.types.get(words)
            confidence = 1.0
            if hit.reordered and not free_order and hit.positions not in mwes:
                tags = {index.analysis.tags[position] for position in hit.positions}
                # "on go" is no "go on": only a verb's object moves.
                if tags & {"ADP", "PART", "ADV"} or min(len(form) for form, _, _ in words) < 4:
                    continue
                confidence = _REORDERED_CONFIDENCE
            category = hit.entry.category or (known.category if known else UNNAMED)
            mwes[hit.positions] = _from_entry(MWE(hit.positions, category, confidence), hit)
            self.marked.matched.add(hit.number)

    def finish(
        self, sentence: Sentence, mwes: Iterable[MWE], knowledge: LanguageResources
    ) -> list[MWE]:
        """Each with its dictionary form, and without the excluded ones."""
        named = [mwe if mwe.canonical else _named(sentence, mwe, knowledge) for mwe in mwes]
        return [
            mwe for mwe in named if not (self.excluded and self._excludes(sentence, mwe, knowledge))
        ]

    def _excludes(self, sentence: Sentence, mwe: MWE, knowledge: LanguageResources) -> bool:
        """Whether an entry names the MWE's words, whatever stands between them, or its citation."""
        words = Sentence(
            tuple(sentence.tokens[p] for p in mwe.positions), language=sentence.language
        )
        cited = replace(Sentence.from_words((mwe.canonical or "").split()), language=words.language)
        for alone in (words, cited):
            for hit in self.excluded.find(knowledge.index(alone)):
                if len(hit.positions) == len(alone):
                    self.excluded.matched.add(hit.number)
                    return True
        hits = self.excluded.find(knowledge.index(sentence)) if mwe.gap else []
        return any(hit.positions == mwe.positions for hit in hits)


def _from_entry(mwe: MWE, hit: Hit) -> MWE:
    return replace(mwe, canonical=hit.entry.text, entry=hit.entry.columns or {})


def _named(sentence: Sentence, mwe: MWE, knowledge: LanguageResources) -> MWE:
    words = words_at(sentence, mwe.positions, knowledge.lookup)
    known = knowledge.types.get(words)
    canonical = known and known.canonical
    return replace(
        mwe, canonical=canonical or citation_form(words, mwe.category, sentence.language)
    )
