"""The judge's last step, on cases whose confidences are given."""

import pytest

from travis.decoding.cases import Case
from travis.decoding.idioms import IdiomJudge
from travis.decoding.spans import SpanClassifier
from travis.lexicon.entries import Entry
from travis.lexicon.entry_list import Hit

JUDGE = IdiomJudge(
    classifier=SpanClassifier(inside=[0.0], around=[0.0], bias=0.0),
    chosen={},
    listed={},
    unlisted={},
)


@pytest.mark.parametrize(("other", "pooled"), [(0.2, 0.5), (0.25, 0.55)])
def test_variants_of_a_listed_expression_are_one_mwe_with_their_summed_confidence(other, pooled):
    listed = (1, 2, 4)
    cases = [
        Case((1, 4), "LVC.full", 0.3, variant_of=listed),
        Case(listed, "LVC.full", other, name="take a look", variant_of=listed),
        Case((4, 5), "IAV", 0.1),
    ]
    found = [(m.positions, m.canonical, m.confidence) for m in JUDGE.likely(cases, "EN")]
    assert found == [((1, 4), "take a look", pytest.approx(pooled)), ((4, 5), None, 0.1)]


def test_a_pooled_confidence_stays_a_probability():
    cases = [Case(words, "IRV", 0.8, variant_of=(0, 1)) for words in ((0, 1), (0, 1, 2))]
    assert [mwe.confidence for mwe in JUDGE.likely(cases, "EN")] == [0.99]


@pytest.mark.parametrize(
    ("bias", "without_list", "expected"),
    [
        (-3.0, {"is_headword": True}, 0.73),
        (-3.0, {"confidence": 0.1}, 0.5),
        (-3.0, {}, 0.05),
        (3.0, {"is_headword": True}, 0.95),
    ],
)
def test_a_users_list_leaves_an_expression_as_likely_as_it_was_or_more(
    bias, without_list, expected
):
    judge = JUDGE.model_copy(update={"listed": {"bias": 1.0}, "chosen": {"bias": bias}})
    hit = Hit((0, 1), 0, False, Entry("ice cream"))
    case = Case((0, 1), "NID", hit=hit, features={"bias": 1.0}, **without_list)
    assert judge.confidence(case, "EN") == pytest.approx(expected, abs=0.01)


def test_a_listed_phrase_is_doubted_only_where_the_classifier_has_met_literal_uses():
    judge = JUDGE.model_copy(update={"listed": {"bias": -3.0}, "twin_languages": ["EN"]})
    hit = Hit((0, 1, 2), 0, False, Entry("kasta in handduken", kind="headword"))
    case = Case((0, 1, 2), "VID", hit=hit, features={"bias": 1.0}, is_headword=True, is_phrase=True)
    assert judge.confidence(case, "EN-GB") < 0.05 and judge.confidence(case, "SV") > 0.5
