"""Corpora of any kind in one mix."""

from dataclasses import replace

import pytest
from helpers import found, save, sentence

import travis
from travis.corpora.mix import load_mix
from travis.corpora.sampling import Sampling, choose

NATURAL = [sentence("They made a Rome trip , by and large", ("LVC.full", 1, 4))]


def mixed(folder, corpora, top=""):
    travis.write_cupt(NATURAL, folder / "natural.cupt")
    first = '{ language = "EN", train = "natural.cupt", categories = "verbal" }'
    return load_mix(save(folder / "mix.toml", f"{top}\ncorpus = [{first}, {corpora}]"), None)


def test_a_sentence_of_two_corpora_is_learned_once_with_both(tmp_path):
    other = [sentence("they made a rome trip, by and large", ("ADV", 5, 6, 7), ("VID", 1, 2))]
    travis.write_sentences([*other, sentence("so so", ("ADV", 0, 1))], tmp_path / "b.data", "jsonl")
    data = mixed(
        tmp_path, '{ language = "en", train = "b.data", format = "jsonl", categories = "all" }'
    )
    assert found(data.train) == [[("LVC.full", 1, 4), ("AdvID", 6, 7, 8)], [("AdvID", 0, 1)]]
    assert data.train[0].supervision.annotates("NID")


def test_treebanks_and_labelled_spans_leave_other_words_unknown(tmp_path):
    words = [("gave", "VERB", 0, "root"), ("up", "ADP", 1, "compound:prt")]
    words += [("because", "SCONJ", 5, "case"), ("of", "ADP", 3, "fixed"), ("it", "PRON", 1, "obl")]
    rows = (
        f"{n}\t{w}\t_\t{tag}\t_\t_\t{head}\t{r}\t_\t_\n"
        for n, (w, tag, head, r) in enumerate(words, 1)
    )
    save(tmp_path / "tree.conllu", "".join(rows))
    travis.write_cupt([sentence("she gave it away", ("MWE", 1, 2))], tmp_path / "spans.cupt")
    tree = '{ language = "EN", train = "tree.conllu", relations = ["fixed", "compound:prt"] }'
    spans = '{ language = "EN", train = "spans.cupt", labelled = "spans", idioms = "MWE" }'
    _, *partial = mixed(tmp_path, f"{tree}, {spans}").train
    assert found(partial) == [[("IVPC.full", 0, 1), ("AdpID", 2, 3)], [("VID", 1, 2)]]
    assert all(own.supervision.is_partial for own in partial)


def test_unspecified_mwes_are_learned_without_declared_categories(tmp_path):
    travis.write_cupt([sentence("took a walk", ("MWE", 0, 2))], tmp_path / "b.cupt")
    own = mixed(tmp_path, '{ language = "EN", train = "b.cupt", unspecified = "MWE" }').train[1]
    assert own.supervision.judge((0, 2), own.mwes[0].category) and own.mwes[0].category != "MWE"


def test_a_category_is_left_out_and_an_idioms_uses_share_a_category(tmp_path):
    def tagged(text, *mwes):
        own, tags = sentence(text, *mwes), {"barking": "VERB", "up": "ADP"}
        return replace(own, tokens=[t._replace(upos=tags.get(t.form, "NOUN")) for t in own.tokens])

    uses = [tagged(f"{verb} up trees", ("MWE", 0, 1, 2)) for verb in ("bark", "barking")]
    travis.write_cupt([*uses, tagged("went on", ("V", 0, 1))], tmp_path / "b.cupt")
    keys = 'labelled = "spans", idioms = "MWE", leave_out = "V"'
    data = mixed(tmp_path, f'{{ language = "EN", train = "b.cupt", {keys} }}')
    assert found(data.train[1:]) == [[("VID", 0, 1, 2)], [("VID", 0, 1, 2)], []]


def test_a_corpus_may_teach_the_encoder_alone(corpus, encoder, tmp_path):
    travis.write_cupt([sentence("zip it", ("VID", 0, 1))] * 3, tmp_path / "b.cupt")
    first = f'{{ language = "EN", train = "{corpus}/dev.cupt" }}'
    other = '{ language = "FR", train = "b.cupt", calibrate = false, lexicon = false }'
    mix = save(tmp_path / "mix.toml", f"corpus = [{first}, {other}]")
    model = travis.Trainer(mix=mix, encoder=encoder(), max_steps=1).fit()
    assert model.decoder("EN").lexicon.entries and not model.decoder("FR").lexicon.entries


def test_a_long_dev_file_is_sampled_evenly_and_the_rest_is_not_trained_on(tmp_path):
    dev = [sentence(f"zip {letter}", ("VID", 0, 1)) for letter in "abcdef"]
    travis.write_cupt(dev, tmp_path / "dev.cupt")
    travis.write_cupt([*dev, sentence("zip it", ("VID", 0, 1))], tmp_path / "b.cupt")
    corpus = '{ language = "EN", train = "b.cupt", dev = "dev.cupt" }'
    part = mixed(tmp_path, corpus, "dev_words = 4").parts[1]
    last_words = [[s.words[1] for s in split] for split in (part.train, part.dev, part.spare)]
    assert last_words == [["it"], ["a", "d"], ["b", "c", "e", "f"]]


def test_labelled_spans_with_categories_are_no_natural_text(tmp_path):
    travis.write_cupt([sentence("zip it now", ("VID", 0, 1))], tmp_path / "b.cupt")
    corpus = '{ language = "EN", train = "b.cupt", labelled = "spans", categories = "VID" }'
    part = mixed(tmp_path, corpus).parts[1]
    assert part.is_partial and part.train[0].supervision.judge((1, 2), "VID") is False


def test_a_lower_cased_corpus_gets_its_capitals_back(tmp_path):
    travis.write_cupt([sentence("in rome we gave up", ("VID", 3, 4))], tmp_path / "b.cupt")
    data = mixed(tmp_path, '{ language = "EN", train = "b.cupt" }', "restore_case = true")
    assert data.train[1].words == ["In", "Rome", "we", "gave", "up"]


def test_a_budget_takes_each_expression_before_any_repeat_with_its_context():
    padding = "x " * 9
    common = [sentence(f"{padding}gave up {padding}{n}", ("V", 9, 10)) for n in range(50)]
    rare = replace(sentence(f"{padding}ran out {padding}", ("NotMWE", 9, 10)), annotated=False)
    _, pieces = choose([*common, rare], Sampling(words=12, context=2), seed=0)
    assert sorted(" ".join(own.words) for own in pieces) == ["x x gave up x x", "x x ran out x x"]
    assert [own.spans[0].positions for own in pieces] == [(2, 3)] * 2


def test_each_unlabelled_file_has_its_own_language(ready, encoder, tmp_path, monkeypatch):
    runs = []
    monkeypatch.setattr(
        "travis.systems.bert.system.Tagger.fit", lambda run: runs.append(run) or 1 / 0
    )
    french = "Toute la famille est rentrée à la maison pour dîner ensemble."
    files = [
        save(tmp_path / name, text)
        for name, text in [("FR.txt", "Oui."), ("en/b.txt", french), ("EN.txt", "No.")]
    ]
    options = {"teacher": "ready", "unlabelled": files, "encoder": encoder()}
    with pytest.raises(ZeroDivisionError):
        travis.Trainer(mix=ready.parent / "data/mix.toml", **options).fit()
    assert [own.language for own in runs[0].unlabelled] == ["FR", "FR", "EN"]


def test_a_dictionary_beside_the_mix_is_found_whatever_the_data_folder(tmp_path):
    (data := tmp_path / "data").mkdir()
    travis.write_cupt(NATURAL, data / "natural.cupt")
    lists = [save(folder / "EN.tsv", "by and large\n") for folder in (data, tmp_path)]
    keys = 'files = "EN.tsv", source = "Ours", licence = "CC0"'
    corpus = 'corpus = [{ language = "EN", train = "natural.cupt" }]'
    tables = f"dictionary = [{{ {keys} }}, {{ {keys}, beside_mix = true }}]"
    mix = load_mix(save(tmp_path / "mix.toml", f"{corpus}\n{tables}"), data)
    assert [path for path, _ in mix.dictionaries] == lists
