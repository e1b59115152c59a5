import json
import signal
import subprocess
import time
from itertools import combinations

import numpy as np
import pytest
from helpers import (
    SHARED,
    TRAVIS,
    environment,
    found,
    mwe_lists,
    needs_shared,
    save,
    sentence,
)
from hypothesis import given
from hypothesis import strategies as st

import travis
from travis.corpora.training_data import Part, TrainingData
from travis.lexicon.lemmatizer import AnalysedSentence, LookupLemmatizer
from travis.settings.files import CONFIGS, load_settings
from travis.settings.systems import LexiconSettings, MlpSettings, SvmSettings
from travis.support.registry import SYSTEMS
from travis.systems.transition.derivations import Derivations
from travis.systems.transition.elements import Elements
from travis.systems.transition.mlp import resample
from travis.systems.transition.oracle import expressible, follow_oracle
from travis.systems.transition.transitions import (
    MARK,
    MERGE,
    REDUCE,
    SHIFT,
    Configuration,
    legal,
    parse,
)


def fit_baseline(sentences, settings, seed, vectors=None):
    run = travis.Run(TrainingData([Part("und", sentences, [])]), settings, seed, vectors=vectors)
    return SYSTEMS[settings.system].fit(run)


def elements_of(*lengths):
    return Elements([AnalysedSentence(["a"] * n, ["a"] * n, ["X"] * n, False) for n in lengths])


def replay(length, gold):
    elements = elements_of(length)
    configuration = Configuration(elements, 0)
    steps = list(follow_oracle(configuration, elements, gold))
    assert all(legal(np.array([focus]))[0, transition] for focus, transition, _ in steps)
    return [transition for _, transition, _ in steps], set(configuration.marked.values())


def derivations_of(sentences):
    return Derivations(sentences, list(map(LookupLemmatizer.fit(sentences).analyse, sentences)))


def test_the_papers_example():
    transitions, marked = replay(11, {(0, 9, 10), (7, 8)})
    give_up, into_account = (
        [SHIFT, SHIFT, MERGE, MARK, REDUCE],
        [SHIFT, MERGE, SHIFT, MERGE, MARK, REDUCE],
    )
    assert transitions == [SHIFT, *[SHIFT, REDUCE] * 6, *give_up, *into_account]
    assert marked == {(0, 9, 10), (7, 8)}


@given(mwe_lists())
def test_the_oracle_gives_back_all_that_does_not_cross_or_share(mwes):
    gold = {mwe.positions for mwe in mwes}
    marked = replay(9, gold)[1]
    assert marked == set(expressible(gold))

    def clash(a, b):
        crossing = any(
            w < x < y < z
            for p, q in ((a, b), (b, a))
            for w, y in combinations(p, 2)
            for x, z in combinations(q, 2)
        )
        return crossing or set(a) & set(b)

    assert {a for a in gold if not any(clash(a, b) for b in gold - {a})} <= marked <= gold


@given(st.integers(0, 2**32 - 1), st.lists(st.integers(1, 10), min_size=1, max_size=3))
def test_any_classifier_ends_and_the_oracle_can_repeat_its_analysis(seed, lengths):
    rng = np.random.default_rng(seed)
    leaning = rng.normal(size=4)
    results = parse(
        elements_of(*lengths),
        len(lengths),
        lambda focus, _: rng.normal(size=(len(focus), 4)) + leaning,
    )
    for length, marked in zip(lengths, results, strict=True):
        assert replay(length, set(marked))[1] == set(marked)


@needs_shared
@pytest.mark.parametrize(
    ("language", "least"), [("EN", 1), ("FA", 0.99), ("HI", 0.93), ("HR", 0.94)]
)
@pytest.mark.slow
def test_the_oracle_on_real_corpora(language, least):
    derivations = derivations_of(
        list(travis.read_cupt(SHARED / f"corpora/1.1/{language}/train.cupt"))
    )
    assert derivations.recovered_mwes >= least * derivations.gold_mwes


@needs_shared
@pytest.mark.parametrize(("language", "least"), [("HI", 0.65), ("HR", 0.70)])
@pytest.mark.slow
def test_the_lexicon_on_real_corpora(language, least, tmp_path, cli):
    flags = ["--lang", language, "--data", SHARED / "corpora", "--system", "lexicon", "--fit-dev"]
    assert "edition 1.1" in cli("train", *flags, "--output", tmp_path).err
    gold = list(travis.read_cupt(SHARED / f"corpora/1.1/{language}/test.cupt"))
    assert travis.score(gold, travis.load(tmp_path).predict(gold)).mwe.f1 >= least


def test_the_lexicon_finds_any_order_and_learns_what_is_literal():
    data = [sentence("take a look", ("L", 0, 2)), sentence("look we take", ("L", 0, 2))] * 5
    data += [sentence("go on", ("V", 0, 1))] + [sentence("go on")] * 20
    model = fit_baseline(data, LexiconSettings(), 0)
    tagged = model.predict([text.split() for text in ("look I take", "go on", "take look " * 6000)])
    assert found(tagged[:2]) == [[("L", 0, 2)], []]


def test_an_unseen_inflection_is_led_to_its_lemma():
    known = [travis.Token("walked", "walk", "VERB"), travis.Token("kicks", "kick", "VERB")]
    # A model keeps only the words that stand in three sentences.
    sentences = [travis.Sentence([*known, travis.Token(mark, mark, "PUNCT")]) for mark in ".!?"]
    analysis = LookupLemmatizer.fit(sentences).analyse(sentence("Kicked talked"))
    assert analysis.lemmas == ["kick", "talked"]


def test_a_word_with_two_parts_of_speech_gets_the_one_that_suits_its_neighbours():
    verb = [("they", "they", "PRON"), ("saw", "see", "VERB")]
    noun = [("a", "a", "DET"), ("saw", "saw", "NOUN")]
    rows = [[*words, (mark, mark, "PUNCT")] for words in (verb, verb, noun) for mark in ".!?;:"]
    lookup = LookupLemmatizer.fit([travis.Sentence([travis.Token(*t) for t in r]) for r in rows])
    analysis = lookup.analyse(sentence("They saw a saw ."))
    assert analysis.tags == ["PRON", "VERB", "DET", "NOUN", "PUNCT"]
    assert analysis.lemmas == ["they", "see", "a", "saw", "."]
    assert lookup.keeping({"they"}).readings == {}


@pytest.fixture(scope="module")
def sentences(corpus):
    return list(travis.read_cupt(corpus / "train.cupt"))[:60]


def weights(sentences, settings, vectors=None):
    arrays = fit_baseline(sentences, settings, 0, vectors)._arrays
    return {name: array.tobytes() for name, array in arrays.items()}


@pytest.mark.parametrize("name", [name for name in SvmSettings.model_fields if name != "c"])
def test_every_svm_switch_changes_the_features(name, sentences):
    flipped = SvmSettings(**{name: not getattr(SvmSettings(), name)})
    assert weights(sentences, flipped)["keys"] != weights(sentences, SvmSettings())["keys"]


BASE = {"max_steps": 8, "focused_oversampling": True, "extra_loss": True}
CHANGES = {
    name: not BASE.get(name, field.default)
    for name, field in MlpSettings.model_fields.items()
    if field.annotation is bool
}
CHANGES |= {
    "token_dimension": 20,
    "pos_dimension": 5,
    "vocabulary": "exhaustive",
    "hidden_units": 9,
    "dropout": 0.1,
}
CHANGES |= {"focus_threshold": 30, "extra_loss_factor": 2, "learning_rate": 0.1, "batch_size": 16}


@pytest.mark.parametrize("name", CHANGES)
def test_every_mlp_setting_changes_the_model_and_the_seed_fixes_it(name, sentences, tmp_path):
    vectors = str(save(tmp_path / "words.vec", "1 2\ntake 0.5 1\n"))
    base = weights(sentences, MlpSettings(**BASE), vectors)
    assert weights(sentences, MlpSettings(**BASE), vectors) == base
    assert weights(sentences, MlpSettings(**BASE | {name: CHANGES[name]}), vectors) != base


@pytest.mark.parametrize(("average", "merged"), [(True, [2, 3]), (False, [4, 6])])
def test_the_open_track_starts_from_the_users_vectors(average, merged, tmp_path):
    vectors = str(save(tmp_path / "words.vec", "Give 1 2\ngive 9 9\nup 3 4\nother 0 0\n"))
    settings = MlpSettings(
        pretrained=True, trainable_embeddings=False, average_merged=average, epochs=1
    )
    model = fit_baseline([sentence("give up", ("V", 0, 1))], settings, 0, vectors)
    table = model._arrays["tokens.weight"].tolist()
    assert all(vector in table for vector in ([1, 2], [3, 4], merged))
    with pytest.raises(travis.InputError, match=r"words\.vec:2: expected a word and 2 numbers"):
        fit_baseline(
            [sentence("give up", ("V", 0, 1))],
            settings,
            0,
            str(save(tmp_path / "words.vec", "a 1 2\nup 3\n")),
        )


def test_resampling_evens_out_the_transitions():
    derivations = derivations_of([sentence("a b c d", ("V", 0, 1)), sentence("x y z")])
    steps = resample(derivations, MlpSettings(), np.random.default_rng(0))
    assert np.bincount(derivations.transitions[steps]).tolist() == [4, 4, 4, 4]


@pytest.mark.parametrize(
    "path",
    [
        p
        for p in sorted(CONFIGS.glob("*/*.toml"))
        if p.parent.name not in ("search", "mixes", "experiments")
    ],
    ids=str,
)
def test_shipped_configs_load_by_path_and_by_name(path):
    assert load_settings(None, config=str(path)) == load_settings(
        path.parent.name, config=path.stem
    )


@pytest.mark.slow
def test_a_killed_search_resumes_to_the_same_trials(on_corpus, tmp_path, cli):
    flags = [
        "tune",
        *on_corpus[1:],
        "--system",
        "svm",
        "--trials",
        12,
        "--train-words",
        900,
        "--output",
    ]
    assert cli(*flags, tmp_path / "whole").status == 0
    process = subprocess.Popen(
        list(map(str, [*TRAVIS, *flags, tmp_path / "killed"])),
        stderr=subprocess.PIPE,
        env=environment(TQDM_MININTERVAL=0),
    )
    said = b""
    while b" 2/12" not in said and process.poll() is None:
        said += process.stderr.read1()
    time.sleep(0.03)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert cli(*flags, tmp_path / "killed").status == 0
    whole, resumed = (
        json.loads((tmp_path / name / "summary.json").read_text()) for name in ("whole", "killed")
    )
    assert whole == resumed
    assert whole["best-of-random"] == max(trial["f_g"] for trial in whole["trials"]) > 0
    trend = load_settings(None, config=str(tmp_path / "whole/trend-based.toml"))
    for name in whole["trials"][0]["settings"]:
        assert getattr(trend, name) == (
            sum(trial["settings"][name] for trial in whole["trials"][:3]) >= 2
        )
    assert (tmp_path / "whole/hyperparameters.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "made with other train_words" in cli(*flags, tmp_path / "whole", "--train-words", 500).err
    )


def test_the_mlp_search_writes_a_usable_config(on_corpus, tmp_path, cli):
    flags = [
        *on_corpus[1:],
        "--system",
        "mlp",
        "--config",
        save(tmp_path / "short.toml", "max_steps = 5"),
    ]
    assert cli("tune", *flags, "--trials", 2, "--output", tmp_path / "study").status == 0
    assert (
        cli(
            *on_corpus,
            "--config",
            tmp_path / "study/best-of-random.toml",
            "--output",
            tmp_path / "model",
        ).status
        == 0
    )
    assert travis.load(tmp_path / "model").system == "mlp"
