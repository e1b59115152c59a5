"""The candidates and a dictionary's hits, with the features that the judge of idioms weighs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import log, log1p

from travis.categories import group_of, in_edition_2, is_idiom
from travis.decoding.candidates import Context
from travis.decoding.listed_categories import as_listed, category_of
from travis.decoding.scorer import Scored
from travis.decoding.tags import WordTags
from travis.language.facts import facts_of
from travis.language.joining import is_unspaced
from travis.lexicon.entries import KINDS
from travis.lexicon.entry_list import Hit
from travis.sentence import Sentence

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
    is_phrase: bool = False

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
            cases[positions] = Case(positions, category_of(own_hits[0], context))
        case = cases[positions]
        case.hit, case.name = own_hits[0], own_hits[0].entry.text
        case.is_headword = own_hits[-1].entry.kind != "chosen"
    kept, tags = list(cases.values()), WordTags.of(context)
    for case in (case for case in kept if case.is_judged):
        _describe(case, kept, tags, context.sentence)
    for case, hit in ((case, case.hit) for case in kept if case.hit):
        case.category = as_listed(hit, case.category, context)
        case.is_phrase = _is_phrase(case, context.sentence)
        case.features["phrase"] = float(case.is_phrase and not hit.gap)
        _mark_variants(case, kept, context)
    return kept


def _is_phrase(case: Case, sentence: Sentence) -> bool:
    """A listed verbal idiom, in its order, that is too long to arise by chance."""
    assert case.hit is not None
    is_plain = not (case.hit.gap > 2 or case.hit.reordered or case.hit.entry.kind == "term")
    sizes = [len(sentence.tokens[position].form) for position in case.positions]
    is_long = case.category == "VID" and len(sizes) > 2 and sum(size > 3 for size in sizes) > 1
    if is_unspaced(case.hit.entry.text[:1]):  # its letters are its words, whatever its category
        is_long = sum(sizes) > 2
    return is_plain and is_long and not case.is_trained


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
