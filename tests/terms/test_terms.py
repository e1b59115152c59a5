"""A model's terms follow from its sources, and the ready models are held to the rule."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import PROJECT, save

import travis
from travis.corpora.credits import credit_of_corpus
from travis.corpora.editions import Corpus
from travis.corpora.mix import load_mix
from travis.corpora.mix_file import read_mix
from travis.ready.package import read_packed, read_packed_record
from travis.storage.model_folder import read_record
from travis.storage.notices import credits_in
from travis.terms.credits import Credit, credit_of, known_sources
from travis.terms.licences import text_of
from travis.terms.rule import Terms, objections

SHIPPED = PROJECT / "travis/ready/models"
NAMES = ["ready", "ready-open", "ready-small"]
OPEN = "open to commercial use, with credit"


@pytest.mark.parametrize(
    ("licence", "summary"),
    [
        ("CC-BY-4.0 AND GPL-3.0-only", OPEN),
        # As the mixes of earlier releases have them.
        ("CC BY-SA 4.0", OPEN),
        ("GPL 3", OPEN),
        ("LGPL-LR", OPEN),
        ("cc by-nc-sa 4.0", "non-commercial use only"),
        ("CC-BY-4.0 AND CC-BY-NC-SA-3.0", "non-commercial use only"),
        ("CC-BY-ND-4.0", "not to be shared"),
        ("GFDL-1.2-or-later", "not open"),
        ("", "unclear"),
        ("free to use", "unclear"),
        ("research only", "unclear"),
        ("CC BY-SA", "unclear"),
        ("CC BY 4.0, but not the texts", "unclear"),
        ("CC BY 4.0 非商用", "unclear"),
        ("MIT AND LicenseRef-Unstated", "unclear"),
        (
            "See https://creativecommons.org/licenses/by-nc-sa/4.0/ for some parts.",
            "non-commercial use only, and unclear in part",
        ),
    ],
)
def test_one_source_decides_for_the_model(licence, summary):
    terms = Terms([Credit(title="A", licence="MIT"), Credit(title="B", licence=licence)])
    assert (terms.summary, terms.is_open) == (summary, summary == OPEN)


def test_each_known_source_has_authors_and_a_licence_with_its_text():
    for name, row in known_sources().items():
        credit = credit_of(name, "corpus")
        assert row.keys() <= Credit.model_fields.keys() and credit.authors, name
        assert " AND ".join(credit.identifiers()) == credit.licence != "", name
        assert all(map(text_of, credit.identifiers())), name


@pytest.mark.parametrize("path", sorted(PROJECT.glob("configs/mixes/*")), ids=lambda p: p.stem)
def test_the_mixes_name_known_sources_and_those_of_ready_open_are_open(path):
    mix = read_mix(path)
    for entry in (*mix.corpus, *mix.dictionary):
        assert entry.source in known_sources() and not entry.licence
        assert "open" not in path.stem or objections(credit_of(entry.source, "corpus")) == []
    assert not any(credit_of(entry.source, "dictionary").is_unclear for entry in mix.dictionary)


def test_the_shipped_ready_open_is_open_and_the_others_are_not(cli):
    credits = credits_in(read_packed_record(SHIPPED / "ready-open"))
    assert [credit.title for credit in credits if objections(credit)] == []
    card = (PROJECT / "model_cards/ready-open/README.md").read_text()
    assert "is not open" not in card
    models = json.loads(cli("models", "--json").out)
    assert [models[name]["open"] for name in NAMES] == [False, True, False]
    keys = {"language", "edition", "url", "authors", "licence", "terms"}
    assert all(corpus.keys() == keys for corpus in models["ready"]["corpora"])
    assert Path(models["ready-open"]["card"]).read_text() == card


@pytest.mark.parametrize("name", NAMES)
def test_each_shipped_file_of_headwords_holds_only_its_credited_sources(name):
    credits = [c for c in credits_in(read_packed_record(SHIPPED / name)) if c.role == "dictionary"]
    assert not any(credit.is_unclear for credit in credits)
    for path in (SHIPPED / name).glob("headwords.*"):
        language = path.name.split(".")[1]
        headwords = json.loads(read_packed(path.parent, path.stem))
        titles = {credit.title for credit in credits if language in credit.languages}
        assert len(headwords["terms"]) == len(titles) > 0, path
        # Only wordnets give terms, so this shows their entries, whatever the file says of itself.
        keys = ("oewn", "wolf", "lsg", "omw-hr", "kenet")
        wordnets = {known_sources()[key]["title"] for key in keys}
        has_terms = any(rows.endswith("\tterm") for rows in headwords["by_word"].values())
        assert has_terms == bool(titles & wordnets), path


def test_a_corpus_of_parseme_is_credited_without_its_readme(tmp_path):
    credit = credit_of_corpus(Corpus("EN", "1.1", tmp_path))
    assert "LinES" in credit.caveat and Terms([credit]).summary == "non-commercial use only"


def test_data_without_a_licence_makes_a_mix_unclear(corpus, encoder, tmp_path):
    for name in ("dev", "test"):
        shutil.copy(corpus / f"{name}.cupt", tmp_path)
    mix = """corpus = [
        { language = "EN", train = "dev.cupt", licence = "CC BY 4.0", authors = "Our lab" },
        { language = "EN", train = "test.cupt" },
    ]"""
    options = {"encoder": encoder(), "max_steps": 1, "output": tmp_path / "model"}
    travis.Trainer(mix=save(tmp_path / "mix.toml", mix), **options).fit()
    corpora = [c for c in credits_in(read_record(tmp_path / "model")) if c.role == "corpus"]
    assert [(c.authors, Terms([c]).summary) for c in corpora] == [
        ("Our lab", OPEN),
        ("", "unclear"),
    ]
    assert "**Unclear.**" in (tmp_path / "model/README.md").read_text()


def test_a_dev_file_of_ones_own_makes_an_open_corpus_unclear(corpus, tmp_path):
    shutil.copytree(corpus, tmp_path / "1.2/GA")
    trainer = travis.Trainer("lexicon", lang="GA", data=tmp_path, fit_dev=True)
    models = [trainer.fit(dev=dev) for dev in (None, corpus / "dev.cupt")]
    terms = [Terms(credits_in(read_record(model.stored().path))) for model in models]
    assert [each.summary for each in terms] == [OPEN, "unclear"]


def test_a_mistyped_source_is_refused(tmp_path):
    mix = save(tmp_path / "mix.toml", '[[corpus]]\nlanguage = "EN"\ntrain = "a"\nsource = "Magpy"')
    with pytest.raises(travis.InputError, match=r"mix.toml:4: .*'Magpy' is no known source"):
        load_mix(mix, None)


def test_a_record_of_version_1_gives_its_credits():
    record = read_record(PROJECT / "tests/release-1/lexicon")
    assert Terms(credits_in(record)).summary == "unclear"
    stated = {"language": "GA", "edition": "own", "url": None, "authors": "Us", "licence": ""}
    official = stated | {"language": "EN", "edition": "1.1", "url": "https://example.org"}
    record["corpora"] = [stated | {"terms": "GPL 3"}]
    assert Terms(credits_in(record)).summary == OPEN
    record["inherited_corpora"] = [official | {"terms": "CC BY-SA 4.0"}]
    assert Terms(credits_in(record)).summary == "non-commercial use only"
