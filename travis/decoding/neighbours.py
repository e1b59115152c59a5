"""What surrounds a candidate: the tags of the words in and around it, and its rivals."""

from collections import defaultdict
from collections.abc import Sequence
from math import log

from travis.decoding.candidates import Candidate, Context, Source
from travis.decoding.seen import CONFIDENCE
from travis.decoding.tags import SUPPORT, WordTags, logit

_WORDS = (
    *("weakest_of_category", "strongest_of_category", "strongest_word", "weakest_inside"),
    *("category_in_gap", "any_in_gap", "category_beside", "any_beside", "sentence_length"),
)
_RIVALS = ("inner", "outer", "crossing", "known_inner", "known_outer")
_BENDS = ("likely", "unlikely", "heads_differ", "tagger_by_gap", "known_by_gap", "any_gap")


class NeighbourSource(Source):
    """Its many weights need a mix's dev data, or a scorer that was fit on one."""

    prior_weights = dict.fromkeys((*_WORDS, *_RIVALS, *_BENDS), 0.0)

    def describe(self, context: Context, candidates: Sequence[Candidate]) -> None:
        tags = WordTags.of(context)
        users: dict[int, list[int]] = defaultdict(list)
        for index, candidate in enumerate(candidates):
            for position in candidate.positions:
                users[position].append(index)
        for index, candidate in enumerate(candidates):
            others = {other for p in candidate.positions for other in users[p]} - {index}
            _describe_words(candidate, tags)
            _describe_rivals(candidate, [candidates[other] for other in sorted(others)])
            _bend(candidate.features)


def _describe_words(candidate: Candidate, tags: WordTags) -> None:
    """A tagged word in the gap or next door is a sign that the candidate lacks it."""
    positions, own, tagged = candidate.positions, tags.in_category(candidate.category), tags.in_any
    gap = [p for p in range(positions[0], positions[-1]) if p not in positions]
    beside = [p for p in (positions[0] - 1, positions[-1] + 1) if 0 <= p < len(own)]
    shares = [own[p] for p in positions]
    candidate.features.update(
        weakest_of_category=logit(min(shares)) / 2,
        strongest_of_category=logit(max(shares)) / 2,
        strongest_word=logit(max([tagged[p] for p in positions])) / 2,
        weakest_inside=logit(min([tags.inside[p] for p in positions[1:]], default=0.5)) / 2,
        category_in_gap=max([own[p] for p in gap], default=0.0),
        any_in_gap=max([tagged[p] for p in gap], default=0.0),
        category_beside=max([own[p] for p in beside], default=0.0),
        any_beside=max([tagged[p] for p in beside], default=0.0),
        sentence_length=log(min(len(own), 100)) - 3,
    )


def _describe_rivals(candidate: Candidate, rivals: Sequence[Candidate]) -> None:
    words, features = set(candidate.positions), candidate.features
    features.update(dict.fromkeys(_RIVALS, 0.0))
    for rival in rivals:
        shared = len(words.intersection(rival.positions))
        inside = "inner" if shared == len(rival.positions) else "crossing"
        kind = "outer" if shared == len(words) else inside
        features[kind] += rival.features[SUPPORT]
        if kind != "crossing" and CONFIDENCE in rival.features:
            features[f"known_{kind}"] = max(features[f"known_{kind}"], rival.features[CONFIDENCE])


def _bend(features: dict[str, float]) -> None:
    """The scorer is linear, and the worth of the tagger's log-odds is not."""
    support, gap = logit(features[SUPPORT]), features["gap"]
    features.update(
        likely=max(support, 0.0),
        unlikely=max(-support - 3, 0.0),
        heads_differ=abs(features["plain_head"] - features["layered_head"]) / 2,
        tagger_by_gap=support * gap / 3,
        known_by_gap=features.get("known", 0.0) * gap,
        any_gap=float(gap > 0),
    )
