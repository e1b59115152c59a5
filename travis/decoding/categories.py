"""A candidate's kind as features, for a model of many categories whose gaps and rates differ."""

from collections.abc import Mapping, Sequence
from math import log1p
from typing import Self

from travis.categories import group_of, in_edition_2
from travis.decoding.candidates import Candidate, Context, Source
from travis.sentence import Sentence, gap_size


class CategorySource(Source):
    categories: list[str] = []

    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> Self:
        return cls(
            categories=sorted({in_edition_2(mwe.category) for s in sentences for mwe in s.mwes})
        )

    def priors(self) -> Mapping[str, float]:
        names = [f"{kind}:{name}" for name in self.categories for kind in ("is", "gap")]
        return dict.fromkeys([*names, "verbal", "verbal_if_known", "length"], 0.0)

    def describe(self, context: Context, candidates: Sequence[Candidate]) -> None:
        for candidate in candidates:
            category, features = in_edition_2(candidate.category), candidate.features
            features[f"is:{category}"] = 1.0
            features[f"gap:{category}"] = log1p(gap_size(candidate.positions))
            features["verbal"] = float(group_of(category) == "verbal")
            features["verbal_if_known"] = features["verbal"] * features.get("known", 0.0)
            features["length"] = min(len(candidate.positions), 5) - 2
