import shutil
import sys

import spacy
from helpers import found, run_ok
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
