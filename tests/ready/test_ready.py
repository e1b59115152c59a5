"""Mixes, and the ready models that are packed from them."""

import json
import lzma
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import TRAVIS, environment, found, run, run_ok, save, sentence
from tiny_ready import BASE, REVISION

import travis
from travis.corpora.fingerprints import fingerprint
from travis.corpora.mix import load_mix
from travis.ready.package import BASE_FILES, pack, unpack
from travis.storage.model_folder import read_record

TEXT = "by and large She gave up . the red tape is here . New York is here ."


def canonical(model, text=TEXT, **options):
    tagged = model.predict([f"{part} .".split() for part in text.split(".")[:-1]], **options)
    return {(s.canonical_of(mwe), mwe.category) for s in tagged for mwe in s.mwes}


def packed_and_unpacked(model, base, folder, **options):
    facts = {"summary": "", "base": BASE, "revision": REVISION, **options}
    pack(model.stored(), base / "model.safetensors", folder / "packed", **facts)
    save(folder / "packed/README.md", "")
    (folder / "model").mkdir()
    unpack(folder / "packed", {name: base / name for name in BASE_FILES}, folder / "model")
    return travis.load(folder / "model")


def test_a_mix_renames_sets_names_apart_and_leaves_test_out(shelf, corpus):
    data = load_mix(shelf.parent / "data/mix.toml", None)
    categories = {mwe.category for s in data.train for mwe in s.mwes}
    assert {"IVPC.full", "AdvID", "NID", "NAME"} <= categories and "VPC.full" not in categories
    test = set(map(fingerprint, travis.read_cupt(corpus / "test.cupt")))
    assert test.isdisjoint(map(fingerprint, data.train))


def test_a_ready_teacher_does_not_label_what_the_mix_excludes(ready, corpus, encoder, tmp_path):
    lines = ["Nobody scores this.", *(s.text for s in travis.read_cupt(corpus / "test.cupt"))]
    text = save(tmp_path / "text.txt", "\n\n".join(lines))
    options = {"encoder": encoder("camembert"), "max_steps": 1, "output": tmp_path / "student"}
    mix = ready.parent / "data/mix.toml"
    travis.Trainer(mix=mix, teacher="ready", unlabelled=text, **options).fit()
    assert json.loads((tmp_path / "student/run.json").read_text())["unlabelled_sentences"] == 1


def test_what_a_corpus_does_not_annotate_is_not_learned_as_absent(shelf):
    model = travis.load(shelf.parent / "pool")
    # Only the verbal corpus has the comma, and it leaves these words unmarked.
    (logits,) = model.logits([sentence("by and large , it is here")])
    assert model.label_set.plain_tags(logits)[:3] == ["B-AdvID", "I-AdvID", "I-AdvID"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"verbal"', '"nominal"', "add it to its categories"),
        ("calibrate", "calibrat", "mix.toml:"),
        ("*/*/test", "*/tests", "no file to exclude"),
        ("all/FR", "none/FR", "cannot be read"),
    ],
)
def test_mistakes_in_a_mix(old, new, message, shelf, tmp_path, cli):
    data = shelf.parent / "data"
    mix = save(tmp_path / "mix.toml", (data / "mix.toml").read_text().replace(old, new))
    result = cli("train", "--mix", mix, "--data", data, "--output", tmp_path / "model")
    assert result.status == 1 and message in result.err


def test_the_package_gives_back_the_model_and_holds_no_sentence(ready, corpus):
    gold = list(travis.read_cupt(corpus / "test.cupt"))
    pool, unpacked = travis.load(ready.parent / "pool"), travis.load("ready", backend="torch")
    expected = np.concatenate(pool.logits(gold))
    assert np.concatenate(unpacked.logits(gold)) == pytest.approx(expected, abs=0.1)
    packed = b"".join(lzma.decompress(path.read_bytes()) for path in ready.glob("ready/*.xz"))
    texts = [s.text for s in travis.read_cupt(corpus / "train.cupt")]
    assert not any(text.encode() in packed for text in texts)


def test_the_adapters_of_two_runs_are_packed_whole(shelf, encoder, corpus, tmp_path):
    model = travis.Trainer(
        mix=shelf.parent / "data/mix.toml", encoder=shelf.parent / "pool", epochs=1, seed=1
    ).fit()
    unpacked = packed_and_unpacked(model, encoder("camembert"), tmp_path, rounds=2)
    gold = list(travis.read_cupt(corpus / "test.cupt"))
    logits = np.concatenate(unpacked.logits(gold))
    assert logits == pytest.approx(np.concatenate(model.logits(gold)), abs=0.1)


def test_categories_and_names(ready):
    model, verbal = travis.load(lang="en"), {("give up", "IVPC.full")}
    assert canonical(model) == {("by and large", "AdvID"), ("red tape", "NID"), *verbal}
    assert canonical(model, categories="verbal") == canonical(model, categories="VPC") == verbal
    assert ("New York", "NAME") in canonical(model, categories="all")
    with pytest.raises(travis.TravisError, match="no category 'VDI'"):
        canonical(model, categories="VDI")


@pytest.mark.parametrize(("lang", "said"), [(None, "no --lang"), ("FI", "has not learned FI")])
def test_without_its_language_it_is_cautious_and_says_so(lang, said, ready, caplog):
    model = travis.load(lang=lang)
    assert canonical(model) and said in caplog.text
    assert model.threshold > travis.load(lang="EN").threshold


def test_it_is_the_default_and_raw_text_needs_no_torch(ready):
    travis.load()
    env = {"PYTHONPROFILEIMPORTTIME": 1}
    command = [*TRAVIS, "predict", "--lang", "EN", "-", "--backend", "onnx"]
    run_ok(*command, input=b"She gave up.")
    result = run_ok(*command, input=b"She gave up.", env=env)
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "1:IVPC.full" in result.out and not imported & {"torch", "transformers"}


def test_two_processes_fetch_the_pinned_base_and_build_one_cache(ready, hub, encoder, tmp_path):
    env = hub.env | {"XDG_CACHE_HOME": tmp_path / "cache"}
    command = [*TRAVIS, "predict", "--lang", "EN", save(tmp_path / "in.txt", "She gave up.")]
    offline = run(*command, env=env | {"HF_HUB_OFFLINE": 1})
    assert offline.status == 1 and f"hf download {BASE} " in offline.err and REVISION in offline.err
    hub.add(BASE, encoder("camembert"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, env=environment(**env), **pipes) for _ in range(2)]
    (first, said), (second, more) = (process.communicate() for process in processes)
    assert first == second and "1:IVPC.full" in first
    assert (said + more).count("preparing it") == 1
    assert all(REVISION in request for request in hub.requests if "/resolve/" in request)


def test_a_folder_of_the_same_name_wins(ready, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained("lexicon", tmp_path / "ready")
    assert travis.load("ready").system == "lexicon"


def test_a_continued_model_has_its_corpus_categories_and_is_stock(ready, corpus, tmp_path, caplog):
    from transformers import AutoModelForTokenClassification

    trainer = travis.Trainer(lang="EN", encoder="ready", max_steps=1)
    model = trainer.fit(corpus / "test.cupt", corpus / "train.cupt")
    assert "of dev were in the training data" in caplog.text
    assert found(model.predict([["She", "gave", "up"]])) == [[("VPC.full", 1, 2)]]
    assert "AdvID" not in model.categories
    model.save(tmp_path / "continued")
    travis.load("ready").save(tmp_path / "saved")
    for name in ("continued", "saved"):
        assert "non-commercial" in (tmp_path / name / "README.md").read_text()
        assert AutoModelForTokenClassification.from_pretrained(tmp_path / name).num_labels > 3


def test_a_record_names_the_build_of_ready_and_the_first_encoder(ready, corpus, cli, tmp_path):
    options = {"lang": "EN", "max_steps": 1}
    travis.Trainer(encoder="ready", output=tmp_path / "a", **options).fit(corpus / "test.cupt")
    travis.Trainer(encoder=tmp_path / "a", output=tmp_path / "b", **options).fit(
        corpus / "dev.cupt"
    )
    pool, first, second = map(read_record, (ready.parent / "pool", tmp_path / "a", tmp_path / "b"))
    assert first["base_model"] == second["base_model"] == pool["encoder"]
    assert list(first["ready_builds"]) == ["ready"] and not second["ready_builds"]
    assert f"Build       {first['ready_builds']['ready']}" in cli("models").out


def test_another_release_keeps_its_cache_and_is_pointed_out(ready, tmp_path):
    old = save(tmp_path / "travis/ready/ready-0123456789ab/travis.json", "{}")
    command = [*TRAVIS, "predict", "--lang", "EN", "-"]
    result = run_ok(*command, input=b"She gave up.", env={"XDG_CACHE_HOME": tmp_path})
    assert f"{old.parent} holds another release's ready" in result.err and old.exists()


def test_a_student_of_a_mix_has_fewer_layers_and_packs(ready, encoder, tmp_path):
    base = encoder("camembert")
    settings = {"encoder_layers": 1, "adapter_rank": None}
    mix = shutil.copytree(ready.parent / "data", tmp_path / "data") / "mix.toml"
    save(mix, mix.read_text().replace("adapter_rank = 8", ""))
    student = travis.Trainer(mix=mix, encoder=base, teacher="ready", settings=settings).fit()
    assert ("give up", "IVPC.full") in canonical(student, language="EN")
    packed_and_unpacked(student, base, tmp_path)
    assert json.loads((tmp_path / "model/config.json").read_text())["num_hidden_layers"] == 1
    assert canonical(travis.load(tmp_path / "model", lang="EN")) == canonical(
        student, language="EN"
    )


def test_models_lists_languages_and_terms(ready, cli):
    said = cli("models").out
    assert "ready-open: A tiny one" in said and "EN FR" in said and "non-commercial" in said
    assert "sample&lt;/b&gt; team" in cli("models", "ready").out
    assert cli("models", "other").status == 2


@pytest.mark.parametrize("name", ["ready", "ready-open", "ready-small"])
def test_a_shipped_model_hides_only_what_is_no_mwe(name):
    packed = Path(travis.__file__).parent / "ready/models" / name / "travis.json.xz"
    assert json.loads(lzma.decompress(packed.read_bytes()))["hidden_categories"] == ["AUX", "NAME"]
