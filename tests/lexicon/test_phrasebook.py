"""The shipped phrasebook: its files, what the matcher finds of it, and its use in a mix."""

import pytest
from helpers import PROJECT, save

import travis
from travis.corpora.mix import load_mix
from travis.formats.base import TextRules
from travis.formats.phrasebook import HEADER, marked_positions, read_phrases, split_example
from travis.lexicon.entries import Entry
from travis.lexicon.entry_list import EntryList
from travis.lexicon.headword_choice import choose_headwords
from travis.lexicon.headwords import Headwords
from travis.lexicon.phrasebook import entries_of, shipped_phrasebook
from travis.systems.pipeline import BaseSystem, Pipeline

LEAST_ENTRIES = {
    "EN": 1500,
    **dict.fromkeys(("DE", "ES", "FR", "IT", "PT", "RU"), 700),
    **dict.fromkeys(("NL", "PL", "TR", "ZH"), 300),
}
ROW = (
    "take/have a nap\tLVC.full\tsleep briefly\tinformal\tShe [took a] short [nap].\tI [have a nap]."
)
MIX = """
dictionary = [{ files = ["idioms/*.tsv"], beside_mix = true, source = "travis-idioms" }]

[[corpus]]
language = "EN"
train = "idioms/EN.tsv"
beside_mix = true
format = "phrasebook"
labelled = "spans"
group_by = "Idiom"

[[corpus]]
language = "EN"
train = "sample/train.cupt"
"""


def table(*rows):
    return ["\t".join(HEADER) + "\n", *(f"{row}\n" for row in rows)]


def test_every_file_reads_and_has_no_entry_twice():
    paths = sorted((PROJECT / "configs/idioms").glob("*.tsv"))
    assert LEAST_ENTRIES.keys() < {path.stem for path in paths}
    for path in paths:
        names = [phrase.expression for phrase in shipped_phrasebook(path.stem).phrases]
        assert len(set(names)) == len(names) >= LEAST_ENTRIES.get(path.stem, 50), path


@pytest.mark.parametrize("language", LEAST_ENTRIES)
@pytest.mark.slow
def test_the_matcher_finds_95_per_cent_of_the_examples(language):
    pipeline, found = Pipeline(BaseSystem()), []
    for phrase in shipped_phrasebook(language).phrases:
        for example in phrase.examples:
            sentence = split_example(example, TextRules(language, {}, language))
            sentence = pipeline.normalise(sentence, language)
            hits = EntryList(entries_of(phrase)).find(pipeline.resources(language).index(sentence))
            places = [marked_positions(phrase, example, sentence), *(hit.positions for hit in hits)]
            if phrase.category.startswith("LVC"):
                places = list(map(sentence.without_articles, places))
            found.append(places[0] in places[1:])
    assert sum(found) >= 0.95 * len(found) > 300


@pytest.mark.parametrize(
    ("language", "text", "names"),
    [
        ("EN", "They called the match off, and he owned up.", {"call off", "own up"}),
        ("RU", "Вчера мы приняли решение.", {"принять решение"}),
        ("EN", "Shall I give you a ride?", {"give sb a ride"}),
        ("EN", "He kicked the ball to the bucket.", set()),
        ("IT", "La stanza era piena di persone.", set()),
        ("FR", "Il aime apprendre de nouvelles choses.", set()),
    ],
)
def test_what_it_proposes(language, text, names):
    pipeline = Pipeline(BaseSystem())
    (sentence,) = pipeline.split_text(text, language)
    hits = shipped_phrasebook(language).find(pipeline.resources(language).index(sentence))
    assert {hit.entry.text for hit in hits} == names


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("red tape\tNID", "lacks its expression or its meaning"),
        ("red tape\tnoun\trules", "no category"),
        ("red tape\tNID\trules\trude", "no register"),
        ("red tape\tNID\trules\t\tCut the [red tape.", "square brackets"),
        ("red tape\tNID\trules\t\t\t\tmore", "stray tab"),
    ],
)
def test_a_faulty_row_is_named(row, message):
    with pytest.raises(travis.InputError, match=f"EN.tsv:3: .*{message}"):
        list(read_phrases(table(ROW, row), "EN.tsv"))


@pytest.mark.parametrize(
    ("examples", "is_never_literal"),
    [("It [rains] [cats].", True), ("It [rains] [cats].\tIt [rains] [cats]!", False), ("", False)],
)
def test_headwords_keep_whether_an_idiom_is_never_literal(examples, is_never_literal):
    (phrase,) = read_phrases(table(f"rain cats\tVID\tpour\t\t{examples}"), "EN.tsv")
    stored = Headwords.of(entries_of(phrase), "EN", {}).model_dump_json()
    pipeline = Pipeline(BaseSystem())
    (sentence,) = pipeline.split_text("It rained cats.", "EN")
    (hit,) = Headwords.model_validate_json(stored).find(pipeline.resources("EN").index(sentence))
    assert (hit.entry.category, hit.entry.never_literal) == ("VID", is_never_literal)


@pytest.mark.parametrize(
    ("language", "entry", "text", "is_found"),
    [
        ("ES", "que sí", "Dijo que sí.", True),
        ("ES", "que sí", "Dijo que le gusta.", False),
        ("ES", "¿Dónde está?", "¿Dónde están mis guantes?", False),
        ("ES", "tiempo libre", "En sus tiempos libres lee.", True),
        ("RU", "я сказал", "Скажите мне правду.", False),
        ("FR", "vous pensez", "Que pensez-vous de lui ?", False),
    ],
)
def test_a_dictionarys_set_phrase_matches_only_as_written(language, entry, text, is_found):
    pipeline = Pipeline(BaseSystem())
    (sentence,) = pipeline.split_text(text, language)
    index = pipeline.resources(language).index(sentence)
    assert bool(EntryList([Entry(entry, kind="headword")]).find(index)) == is_found
    assert EntryList([Entry(entry)]).find(index)


def test_a_mix_takes_its_examples_and_its_headwords_without_meanings(tmp_path):
    rows = [ROW.replace("nap", f"na{letter}") for letter in "bdfgklmnpr"]
    save(tmp_path / "idioms/EN.tsv", "".join(table(*rows)))
    data = load_mix(save(tmp_path / "mix.toml", MIX), PROJECT)
    read = {s.text: s for s in (*data.train, *data.dev)}
    assert read["She took a short nap."].mwes == (travis.MWE((1, 4), "LVC.full"),)
    assert [use.positions for use in read["I have a nap."].literal] == [(1, 3)]
    (stored,) = choose_headwords(data.dictionaries, [], None).values()
    assert "\thave a nap\t\tidiom\tLVC.full" in "".join(stored.by_word.values())
    assert "briefly" not in stored.model_dump_json()
