import shutil
import sys

import pytest
import spacy
from helpers import found, run_ok, save
from spacy.tokens import DocBin

import travis


def mwes_of(doc):
    return [([doc[i].text for i in mwe["tokens"]], mwe["category"]) for mwe in doc._.mwes]


def test_spacy_finds_the_component_by_its_entry_point_after_saving(trained, tmp_path):
    model = trained("lexicon", tmp_path / "model")
    nlp = spacy.blank("en")
    nlp.add_pipe("travis", config={"model": str(model)})
    texts = ["Hello. She  took a long look.", "", "They gave up."]
    docs = list(nlp.pipe(texts, batch_size=2))
    expected = [[(["took", "look"], "LVC.full")], [], [(["gave", "up"], "VPC.full")]]
    assert list(map(mwes_of, docs)) == [mwes_of(nlp(text)) for text in texts] == expected
    assert [span.text for span in docs[0].spans["mwes"]] == ["took a long look"]
    stored = DocBin(store_user_data=True).from_bytes(
        DocBin(store_user_data=True, docs=docs).to_bytes()
    )
    assert list(map(mwes_of, stored.get_docs(nlp.vocab))) == expected

    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(model)
    program = "import spacy; print(spacy.load('pipeline')('They gave up.')._.mwes[0]['tokens'])"
    assert run_ok(sys.executable, "-c", program, cwd=tmp_path).out == "[1, 2]\n"


def test_spacy_may_probe_a_component_whose_model_is_yet_to_come(tmp_path):
    nlp = spacy.blank("en")
    assert not hasattr(nlp.add_pipe("travis", config={"model": str(tmp_path / "gone")}), "model")
    with pytest.raises(travis.TravisError, match="no such folder"):
        nlp("They gave up.")


def test_datasets(trained, corpus):
    dataset, gold = (
        travis.load_dataset(corpus / "test.cupt"),
        list(travis.read_cupt(corpus / "test.cupt")),
    )
    assert dataset[0]["tags"][:6] == ["O", "O", "B-LVC.full", "O", "O", "I-LVC.full"]
    assert travis.load_dataset(corpus / "test.blind.cupt")[0]["mwes"] is None
    model = travis.load(trained("svm"))
    # The first rows have no MWE, which must not decide the column's type.
    backwards = dataset.select(range(len(dataset))[::-1])
    for options in ({}, {"batched": True, "batch_size": 2}):
        tagged = backwards.map(model, **options)
        assert [
            [(m["category"], *m["positions"]) for m in own] for own in tagged["predicted_mwes"]
        ][::-1] == found(model.predict(gold))
    result = travis.load_metric().compute(
        predictions=list(tagged["predicted_tags"]), references=list(tagged["tags"])
    )
    assert result["f1"] == travis.score(gold, model.predict(gold)).mwe.f1 > 0


def test_spacy_takes_lists_and_follows_merged_tokens(trained, tmp_path):
    listed = save(tmp_path / "list.txt", "zig and zag\tMINE\n")
    nlp = spacy.blank("en")
    config = {"model": str(trained("lexicon")), "lexicon": str(listed), "spans_key": "found"}
    nlp.add_pipe("travis", config=config)
    doc = nlp("New York gave up. We zig and zag.")
    assert [span._.canonical for span in doc.spans["found"]] == ["give up", "zig and zag"]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert mwes_of(doc)[0] == (["gave", "up"], "VPC.full")


def test_spacy_passes_on_its_lemmas_and_tree(trained):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("travis", config={"model": str(trained("lexicon"))})
    analysis = {"lemmas": ["give", "up"], "heads": [0, 0], "deps": ["ROOT", "dep"]}
    doc = spacy.tokens.Doc(nlp.vocab, ["giv'n", "up"], **analysis)
    assert mwes_of(component(doc)) == [(["giv'n", "up"], "VPC.full")]
    assert [token.head for token in next(component._sentences(doc))[0].tokens] == [-1, 0]
