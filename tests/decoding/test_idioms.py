"""The two questions, and the selection among an idiom and its pieces."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import sentence

import travis
from travis.decoding.decoder import Decoder, Lists
from travis.decoding.fitting import DevSet, fit_never_literal_prior, fit_span_classifier
from travis.decoding.scoring import IdiomScorer, SpanClassifier
from travis.lexicon.entries import Entry
from travis.lexicon.entry_list import Hit
from travis.sentence import gap_size
from travis.tagger.batches import Output
from travis.tagger.labels import LabelSet
from travis.tagger.settings import BertSettings

CATEGORIES = ["VID", "NID", "AdvID", "IRV"]
# Every category may stand inside every other in this corpus.
TRAIN = [sentence("a b c", (x, 0, 1), (y, 0, 1, 2)) for x in CATEGORIES for y in CATEGORIES]
LABELS = LabelSet.fit(TRAIN, "layered")
IDIOM = Entry("the idiom", "VID", kind="idiom")


class Tagged(travis.Source):
    """Stands in for the tagger, with exact log-odds."""

    prior_weights = {"log_odds": 1.0}
    log_odds: dict

    def propose(self, context):
        for (category, *positions), value in self.log_odds.items():
            yield travis.Candidate(tuple(positions), {category: 1.0}, {"log_odds": value})


def decode(tagged, hits, idiomatic=4.0, threshold=0.4, words="a b c d e"):
    """`tagged` has the reranker's log-odds of some MWEs, and `idiomatic` is the classifier's."""
    decoder = Decoder.fit(TRAIN, LABELS, BertSettings(decoding="constrained"))
    decoder.decoding.constraints.whole_idioms = True
    decoder.decoding.weights = dict.fromkeys(decoder.priors("analysed"), 0.0)
    decoder.sources.append(Tagged(log_odds=tagged))
    classifier = SpanClassifier(inside=[1.0], around=[0.0], bias=0.0)
    weights = {"bias": -3.0, "idiom_entry": 5.0}
    decoder.idioms = IdiomScorer(
        classifier=classifier,
        entry_weights=weights,
        entry_weights_if_taught={"bias": -3.0},
        never_literal_prior=3.0,
    )
    decoder.lists = Lists(lambda *_: [Hit(p, gap_size(p), False, entry) for p, entry in hits])
    given = replace(sentence(words), language="EN")
    output = Output(30 * LABELS.targets(given), np.full((len(given), 1), idiomatic, np.float32))
    (mwes,) = decoder.decode([given], [output], threshold)
    return {(mwe.category, *mwe.positions): round(mwe.confidence, 2) for mwe in mwes}


def test_of_a_listed_idiom_the_classifier_decides_whatever_the_tagger_says():
    listed = [((0, 1, 2), IDIOM)]
    assert decode({}, listed) == {("VID", 0, 1, 2): 0.86}
    assert decode({("VID", 0, 1, 2): 5}, listed, idiomatic=-3) == {("NotMWE", 0, 1, 2): 0.95}


def test_an_idiom_that_is_never_literal_needs_strong_evidence_to_be_called_so():
    never = IDIOM._replace(never_literal=True)
    # A user's own entry for the same words wins, and does not hide what the other list knows.
    listed = [((0, 1, 2), Entry("mine")), ((0, 1, 2), never)]
    assert decode({}, listed, idiomatic=-1) == {("VID", 0, 1, 2): 0.78}
    assert list(decode({}, listed, idiomatic=-5)) == [("NotMWE", 0, 1, 2)]
    assert list(decode({}, [((0, 1, 2), IDIOM)], idiomatic=-1)) == [("NotMWE", 0, 1, 2)]


@pytest.mark.parametrize(("positions", "category"), [((0, 3), "NotMWE"), ((0, 2, 3, 4), "VID")])
def test_only_a_few_words_that_stand_apart_may_have_met_by_chance(positions, category):
    listed = [(positions, IDIOM._replace(never_literal=True))]
    assert list(decode({}, listed, idiomatic=-1)) == [(category, *positions)]


def test_each_idiom_counts_once_in_the_prior_of_those_that_are_never_literal():
    def find(given, _):
        entry = IDIOM._replace(text=given.words[0], never_literal=given.words[0] != "plain")
        return [Hit((0, 1), 0, False, entry)]

    decoder = Decoder.fit(TRAIN, LABELS, BertSettings(decoding="constrained"))
    decoder.lists = Lists(find)
    uses = [("a", "VID"), ("b", "VID"), ("c", "VID"), ("plain", "NotMWE"), *[("d", "NotMWE")] * 9]
    gold = [sentence(f"{word} x", (category, 0, 1)) for word, category in uses]
    dev = DevSet(decoder, gold, [Output(30 * LABELS.targets(s)) for s in gold])
    assert fit_never_literal_prior([dev]) == pytest.approx(np.log((3 + 1) / (1 + 1)))
    assert fit_never_literal_prior([]) == 0


def test_a_literal_use_stays_literal_under_a_low_threshold():
    found = decode({}, [((0, 1, 2), IDIOM)], idiomatic=-0.2, threshold=0.1)
    assert found == {("NotMWE", 0, 1, 2): 0.55}


def test_a_listed_reflexive_verb_needs_the_tagger_where_that_was_taught_it():
    taught = Entry("the verb", "IRV", kind="idiom")
    assert decode({}, [((0, 1), taught)]) == {}
    assert list(decode({}, [((0, 1), taught._replace(kind="chosen"))])) == [("IRV", 0, 1)]


def test_a_candidate_that_is_merely_unlikely_is_no_literal_use():
    assert decode({}, [((0, 1, 2), IDIOM._replace(kind="headword"))], idiomatic=-3) == {}


def test_a_users_list_does_not_make_a_compound_less_likely():
    tagged, listed = {("NID", 0, 1): 2}, [((0, 1), Entry("ice cream"))]
    (without,), (with_list,) = (decode(tagged, hits, -3).values() for hits in ([], listed))
    assert 0.85 < without <= with_list


def test_fragments_below_the_threshold_displace_nothing():
    tagged = {("VID", 0, 1, 2, 3): 0.1, ("AdvID", 0, 1): -0.5, ("NID", 2, 3): -0.5}
    assert list(decode(tagged, [], threshold=0.1)) == [("AdvID", 0, 1), ("NID", 2, 3)]
    assert list(decode(tagged, [], threshold=0.5)) == [("VID", 0, 1, 2, 3)]


def test_a_listed_idiom_comes_without_its_pieces_but_with_a_reflexive_verb():
    tagged = {("AdvID", 2, 3): 6, ("NID", 1, 2, 3): 6, ("IRV", 0, 1): 6}
    assert list(decode(tagged, [((0, 1, 2, 3), IDIOM)])) == [("IRV", 0, 1), ("VID", 0, 1, 2, 3)]


def test_a_listed_category_is_kept_whatever_other_lists_and_the_tagger_say():
    hits = [((0, 1), Entry("mine")), ((0, 1), Entry("noun", pos="NOUN", kind="headword"))]
    assert list(decode({("NID", 0, 1): 6}, [*hits, ((0, 1), IDIOM)])) == [("VID", 0, 1)]
    verb = Entry("a verb", pos="VERB", kind="idiom")
    assert list(decode({("NID", 0, 1, 2): 6}, [((0, 1, 2), verb)])) == [("VID", 0, 1, 2)]


def test_a_listed_light_verb_is_one_mwe_without_its_article():
    listed = [((0, 1, 2), Entry("take a look", "LVC.full", kind="idiom"))]
    found = decode({("LVC.full", 0, 2): 0}, listed, words="took a look")
    assert found == {("LVC.full", 0, 2): 0.52}


@pytest.mark.parametrize(("category", "is_found"), [("LVC.full", True), ("IRV", False)])
def test_only_a_light_verb_without_a_literal_use_needs_no_tagger(category, is_found):
    entry = Entry("take notes", category, kind="idiom")
    assert decode({}, [((0, 1), entry)]) == {}
    listed = [((0, 1), entry._replace(never_literal=True))]
    assert bool(decode({}, listed)) == is_found


def test_the_classifier_does_not_learn_a_language_as_a_cue():
    rng = np.random.default_rng(0)

    def corpus(language, offset, kinds):
        labels = kinds * 200
        given = [sentence("a b", ("VID" if label else "NotMWE", 0, 1)) for label in labels]
        states = [[[2 * label - 1, offset]] * 2 + rng.normal(size=(2, 2)) for label in labels]
        return language, given, [Output(rows, rows) for rows in states]

    corpora = [corpus("A", 0, [0, 1]), corpus("B", 5, [0, 1, 1, 1]), corpus("C", 10, [1])]
    classifier = fit_span_classifier(corpora, 2)
    use, language = classifier.inside
    assert use > 1 and abs(language) < 0.1 * use
    assert classifier.bias + 2.5 * language == pytest.approx(0, abs=0.3)
