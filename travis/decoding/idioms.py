"""The last word on each candidate: the reranker's, a dictionary's and the span classifier's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import log, log1p

from travis.categories import EDITION_2, group_of, in_edition_2, is_idiom
from travis.decoding.candidates import Context
from travis.decoding.scorer import Scored, Weights, score
from travis.decoding.spans import SpanClassifier
from travis.decoding.tags import WordTags
from travis.language.facts import facts_of
from travis.lexicon.entries import KINDS
from travis.lexicon.entry_list import Hit
from travis.lexicon.patterns import parse
from travis.sentence import MWE, Sentence
from travis.support.logistic import LEAST_CONFIDENCE
from travis.support.stored import Stored

_GROUPS = {
    "VERB": ("verbal",),
    "NOUN": ("nominal",),
    "ADJ": ("modifier",),
    "ADV": ("modifier",),
    **dict.fromkeys(("ADP", "CCONJ", "DET", "INTJ"), ("functional", "modifier")),
}
# Below this confidence of the reranker, only a dictionary can make a candidate worth judging.
_LEAST_UNLISTED = 0.015


def _logit(p: float) -> float:
    p = min(max(p, 1e-4), 1 - 1e-4)
    return log(p / (1 - p))


@dataclass(slots=True)
class Case:
    """A candidate as the judge sees it. `confidence` is the reranker's, if that has seen it."""

    positions: tuple[int, ...]
    category: str
    confidence: float | None = None
    is_trained: bool = False
    hit: Hit | None = None
    name: str | None = None
    features: dict[str, float] = field(default_factory=dict)
    # The words of a listed expression that this is, but for articles and pronouns.
    variant_of: tuple[int, ...] | None = None
    # Whether a general dictionary has it, which `hit` does not show if a user's list does too.
    is_headword: bool = False

    @property
    def is_chosen(self) -> bool:
        return self.hit is not None and self.hit.entry.kind == "chosen"

    @property
    def is_judged(self) -> bool:
        """Light verbs, reflexives and the like that no dictionary lists stay the reranker's."""
        return self.hit is not None or self.may_be_idiom

    @property
    def may_be_idiom(self) -> bool:
        return is_idiom(self.category) and len(self.positions) > 1


def gather(context: Context, scored: Iterable[Scored], hits: Iterable[Hit]) -> list[Case]:
    """The candidates and the hits, with every feature but the span classifier's."""
    listed: dict[tuple[int, ...], list[Hit]] = {}
    for hit in sorted(hits, key=lambda hit: (KINDS.index(hit.entry.kind), hit.reordered)):
        listed.setdefault(hit.positions, []).append(hit)
    cases = {own[0]: Case(*own) for own in scored if own[2] >= _LEAST_UNLISTED or own[0] in listed}
    for positions, own_hits in listed.items():
        if positions not in cases:
            cases[positions] = Case(positions, _category(own_hits[0], context))
        case = cases[positions]
        case.hit, case.name = own_hits[0], own_hits[0].entry.text
        case.is_headword = own_hits[-1].entry.kind != "chosen"
    kept, tags = list(cases.values()), WordTags.of(context)
    for case in (case for case in kept if case.is_judged):
        _describe(case, kept, tags, context.sentence)
    for case in (case for case in kept if case.hit):
        case.category = _as_listed(case, context)
        _mark_variants(case, kept, context)
    return kept


def _mark_variants(listed: Case, cases: Sequence[Case], context: Context) -> None:
    """Corpora differ on "take a look" and "take look", so the tagger splits its belief."""
    facts, analysis = facts_of(context.sentence.language), context.analysis
    words = set(listed.positions)
    listed.variant_of = listed.variant_of or listed.positions
    for case in cases:
        if case.variant_of is None and len(words.intersection(case.positions)) > 1:
            is_small = (
                analysis.tags[p] in ("DET", "PRON") or analysis.forms[p] in facts.articles
                for p in words.symmetric_difference(case.positions)
            )
            if group_of(case.category) == group_of(listed.category) and all(is_small):
                case.variant_of = listed.variant_of


def _as_listed(case: Case, context: Context) -> str:
    """The corpora of idioms give no categories, so the tagger's yields to the entry's words."""
    assert case.hit is not None
    entry, tags, category = case.hit.entry, WordTags.of(context), case.category
    if entry.category or category not in EDITION_2:
        return category
    if entry.pos == "VERB" and is_idiom(category) and category != "VID":
        category = _category(case.hit, context)
    first, *_, last = (context.analysis.tags[position] for position in case.positions)
    if category == "AdvID" and (
        entry.pos == "ADP" or (first == last == "ADP" and len(case.positions) > 2)
    ):
        return "AdpID" if "AdpID" in tags.categories else category
    phrasal = [name for name in ("IVPC.full", "IVPC.semi", "IAV") if name in tags.categories]
    if category == "VID" and len(case.positions) == 2 and last == "ADP" and phrasal:
        return tags.likeliest(case.positions, phrasal)
    return category


def _category(hit: Hit, context: Context) -> str:
    """The tagger's likeliest for these words, of those that the entry's part of speech allows."""
    entry, tags = hit.entry, WordTags.of(context)
    if entry.category:
        return entry.category
    clauses = parse(entry.text, context.sentence.language).clauses
    if bare := next((c for c in clauses if not any(e.is_required for e in c.rest)), None):
        return "IRV" if bare.reflexive and not bare.particle else "IVPC.full"
    groups = _GROUPS.get(entry.pos or "")
    names = [name for name in tags.categories if name in EDITION_2]
    names = [name for name in names if not groups or group_of(name) in groups] or names
    # These never have so many words, or need a pronoun.
    unfit = ("IRV", "LS.ICV", *(("IVPC.full", "IVPC.semi", "MVC") if hit.positions[2:] else ()))
    names = [
        name for name in names if name not in unfit and name[:3] not in ("NV.", "AV.")
    ] or names
    return tags.likeliest(hit.positions, names) if names else "VID"


def _describe(case: Case, cases: Sequence[Case], tags: WordTags, sentence: Sentence) -> None:
    words, features = set(case.positions), case.features
    tagged = [_logit(tags.in_any[position]) for position in case.positions]
    rivals = [o for o in cases if o is not case and not words.isdisjoint(o.positions)]
    # A rival on much the same words is another view of the same expression.
    alike = [o for o in rivals if is_idiom(o.category) and len(words.intersection(o.positions)) > 1]
    group = group_of(case.category) or "other"
    features.update(
        bias=1.0,
        reranker=0.0 if case.confidence is None else _logit(case.confidence) / 2,
        proposed=float(case.confidence is not None),
        trained=float(case.is_trained),
        weakest_word=min(tagged) / 2,
        mean_word=sum(tagged) / len(tagged) / 2,
        strongest_word=max(tagged) / 2,
        rival=max((o.confidence or 0.0 for o in rivals), default=0.0),
        rival_idiom=max((o.confidence or 0.0 for o in alike), default=0.0),
        inside_listed=float(any(o.hit and words < set(o.positions) for o in rivals)),
        length=min(len(words), 5) - 2,
        long=float(len(words) > 2),
        # Longer words are rarer, and less often together by chance.
        letters=log(max(sum([len(sentence.tokens[p].form) for p in words]), 1)) - 2.3,
        idiom=float(is_idiom(case.category)),
        verbal_idiom=float(in_edition_2(case.category) == "VID"),
        **{group: 1.0},
    )
    if hit := case.hit:
        features.update(
            gap=log1p(hit.gap), reordered=hit.reordered, **{hit.entry.kind + "_entry": 1.0}
        )


def add_span_score(case: Case, log_odds: float) -> None:
    features = case.features
    features.update(
        span=log_odds,
        span_if_idiom=log_odds * features["idiom"],
        span_if_chosen=log_odds * features.get("chosen_entry", 0.0),
        word_if_chosen=features["mean_word"] * features.get("chosen_entry", 0.0),
        span_if_verbal=log_odds * features["verbal_idiom"],
        span_if_trained=log_odds * features["trained"],
        span_high=max(log_odds - 1.5, 0.0),
        span_low=min(log_odds, 0.0),
        reranker_high=max(features["reranker"], 0.0),
        reranker_low=min(features["reranker"] + 1, 0.0),
    )


class IdiomJudge(Stored):
    classifier: SpanClassifier
    # For candidates on a user's own list, in a general dictionary, and in neither.
    chosen: Weights
    listed: Weights
    unlisted: Weights

    def confidence(self, case: Case) -> float:
        if case.is_headword:
            confidence = score(case.features, self.listed)
        elif case.may_be_idiom and case.confidence is not None:
            confidence = score(case.features, self.unlisted)
        else:
            confidence = case.confidence or 0.0
        # Putting an expression on one's own list never makes it less likely.
        return max(confidence, score(case.features, self.chosen)) if case.is_chosen else confidence

    def likely(self, cases: Sequence[Case]) -> list[MWE]:
        """For cases that have their span scores."""
        variants: dict[tuple[int, ...], list[tuple[float, Case]]] = {}
        for case in cases:
            own = variants.setdefault(case.variant_of or case.positions, [])
            own.append((self.confidence(case), case))
        mwes = []
        for own in variants.values():
            top, best = max(own, key=lambda pair: pair[0])
            name = best.name or next((case.name for _, case in own if case.name), None)
            # They exclude each other, but were judged apart, and so may add up to more than 1.
            if (confidence := max(top, min(sum(p for p, _ in own), 0.99))) >= LEAST_CONFIDENCE:
                mwes.append(MWE(best.positions, best.category, confidence, name))
        return mwes

    def judge(self, cases: Sequence[Case], context: Context) -> list[MWE]:
        if judged := [case for case in cases if case.is_judged]:
            assert context.states is not None
            scores = self.classifier.log_odds(context.states, [case.positions for case in judged])
            for case, log_odds in zip(judged, scores, strict=True):
                add_span_score(case, log_odds)
        return self.likely(cases)
