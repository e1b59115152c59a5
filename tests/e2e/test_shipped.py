"""The shipped models give what the README and the docs claim. They need their base encoders."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from examples import run_examples
from helpers import PROJECT, SHARED, TRAVIS, environment, run, run_ok, save

import travis
from travis.categories import is_idiom
from travis.ready.package import BASE_FILES, Package, read_packed
from travis.review.decisions import Edit
from travis.review.next_steps import next_steps
from travis.review.store import FILE, Store

pytestmark = pytest.mark.slow
# The only tests that may use the user's cache of the Hub, and in CI fill it.
REAL_HUB = {
    name: os.environ.get(f"TRAVIS_TESTS_{name}") or None for name in ("HF_HOME", "HF_ENDPOINT")
}
REAL_HUB["HF_HUB_OFFLINE"] = None if os.environ.get("CI") else "1"
SCRIPT = """
import json, sys, travis
model = travis.load()
for lang, text, threshold in map(json.loads, sys.stdin):
    tagged = model.predict_text(text, language=lang, threshold=threshold)
    mwes = [mwe for sentence in tagged for mwe in sentence.to_dict()["mwes"]]
    print(json.dumps(mwes), flush=True)
"""


def fetch_base(name):
    package = Package.read(PROJECT / "travis/ready/models" / name)
    fetch = ["hf", "download", package.base, *BASE_FILES, "--revision", package.revision]
    if run(*fetch, env=REAL_HUB).status:
        pytest.skip(f"the base encoder of {name} is not on this machine")


@pytest.fixture(scope="module")
def tag():
    """Gives the MWEs of each case, from one process that keeps the model loaded."""
    fetch_base("ready")

    def ask(case):
        print(json.dumps(case), file=model.stdin, flush=True)
        return json.loads(model.stdout.readline())

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT], env=environment(**REAL_HUB), **pipes
    ) as model:
        yield lambda cases: list(map(ask, cases))


def test_the_examples_of_the_docs(tag):
    table = (PROJECT / "docs/ready.md").read_text().partition("## Idioms")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| ([A-Z]{2}) \| (.+?) \| (.+?) \| (\S+) \|$", table, re.MULTILINE)
    claims = [(lang, text, {(name, category)}) for lang, text, name, category in rows]
    story = (PROJECT / "sample/story.txt").read_text()
    idioms = {("turn a blind eye", "VID"), ("make a decision", "LVC.full"), ("red tape", "NID")}
    look = {("take a look", "LVC.full")}
    claims += [(None, story, idioms), ("EN", "She took a long look.", look)]
    three = {("give up", "IVPC.full"), ("in spite of", "AdpID"), ("red tape", "NID")}
    claims += [("EN", "She gave it up in spite of all the red tape.", three)]
    assert len(rows) > 4
    for (_, text, claimed), mwes in zip(
        claims, tag([(c, t, None) for c, t, _ in claims]), strict=True
    ):
        assert claimed <= {(mwe["canonical"], mwe["category"]) for mwe in mwes}, text


KNOWN_FAULT = pytest.mark.xfail(strict=True, reason="the span classifier takes it for literal")


@pytest.mark.parametrize(
    ("lang", "text", "name"),
    [
        ("IT", "Appena ha visto la polizia, ha tagliato la corda.", "tagliare la corda"),
        ("HU", "A csapat végül bedobta a törülközőt.", "bedobja a törülközőt"),
        pytest.param(
            "SV", "Han gav upp och kastade in handduken.", "kasta in handduken", marks=KNOWN_FAULT
        ),
        ("EN", (PROJECT / "sample/story.txt").read_text(), "take a look"),
        ("EN", "It was raining cats and dogs, so we stayed at home.", "rain cats and dogs"),
        ("EN", "Shall we take a walk by the sea?", "take a walk"),
        ("RU", "Мы приняли решение остаться дома.", "принять решение"),
    ],
    ids=["IT", "HU", "SV", "story", "never literal", "light verb", "RU"],
)
def test_expressions_that_it_should_find(lang, text, name, tag):
    assert name in [mwe["canonical"] for mwe in tag([(lang, text, None)])[0]]


def test_plain_sentences_and_literal_uses_are_not_marked(tag):
    plain = [
        ("EN", "The children walked to the river after lunch."),
        ("EN", "She bought two green apples."),
        ("EN", "The boy washed his hands with soap before dinner."),
        ("EN", "He wrapped the parcel in red tape and brown paper."),
        ("EN", "She tripped in the kitchen and spilled the beans all over the floor."),
        ("DE", "Die Mutter nahm das weinende Kind auf den Arm."),
        ("IT", "Il marinaio ha tagliato la corda con un coltello."),
    ]
    assert tag([(*case, None) for case in plain]) == [[]] * len(plain)


def test_most_of_what_it_marks_is_an_expression(tag):
    """The sample is in no model's training data."""
    gold = list(travis.read_cupt(PROJECT / "sample/test.cupt"))
    hits = [
        mwe["words"] in [sentence.words_of(marked) for marked in sentence.mwes]
        for sentence, mwes in zip(gold, tag([("EN", s.text, None) for s in gold]), strict=True)
        for mwe in mwes
    ]
    assert sum(hits) > 0.8 * len(hits) and sum(hits) > 0.6 * sum(len(s.mwes) for s in gold)


@pytest.mark.parametrize(("page", "model"), [("book", "ready"), ("corpus", "ready-small")])
def test_a_tutorial_gives_what_it_shows(page, model, tmp_path):
    fetch_base(model)
    assert run_examples(PROJECT / f"docs/tutorials/{page}.md", tmp_path, REAL_HUB) > 1


@pytest.mark.skipif(not SHARED.is_dir(), reason="the reported cases are not here")
def test_the_reported_names(tag):
    """With a low threshold, since a name is right or wrong however sure the model is."""
    cases = map(json.loads, (SHARED / "faults/text.jsonl").read_text().splitlines())
    named = [case for case in cases if "name" in case]
    for case, mwes in zip(named, tag([(c["lang"], c["text"], 0.1) for c in named]), strict=True):
        assert case["name"] in [m["canonical"] for m in mwes if case["word"] in m["words"]]


def reject_every_second_hit(store):
    """Confirm each sentence of a review, and return the words of the hits that were rejected."""
    rejected, count = set(), 0
    for rank in range(1, store.progress()["total"] + 1):
        for index, item in enumerate(store.at_rank(rank).state.items):
            if item.status == "proposed" and (count := count + 1) % 2 == 0:
                row = store.at_rank(rank)
                store.edit(rank, row.version, Edit(action="reject", item=index))
                rejected.add((tuple(row.sentence.words), tuple(item.positions)))
        store.edit(rank, store.at_rank(rank).version, Edit(action="confirm"))
    return rejected


def test_two_rounds_of_review_keep_what_ready_small_knew(tmp_path):
    fetch_base("ready-small")

    def follow(command, text):
        words = (text if word == "INPUT" else word for word in command)
        return run_ok(*TRAVIS, *words, env=REAL_HUB).out

    def hits(command, text):
        output = tmp_path / "tagged.cupt"
        follow([*command, "--format=cupt", "--overwrite", f"--output={output}"], text)
        return {(tuple(s.words), m.positions): m for s in travis.read_cupt(output) for m in s.mwes}

    other = Path(__file__).with_name("idioms.txt")
    flags = ["--lang=EN", "--model=ready-small"]
    parent = hits(["predict", *flags, "INPUT"], other)
    idioms = {place for place, mwe in parent.items() if is_idiom(mwe.category)}
    assert len(idioms) >= 24
    lines = [s.text for s in travis.read_cupt(PROJECT / "sample/train.cupt") if s.mwes][:80]
    review, rejected = ["review", *flags, f"--output={tmp_path / 'review'}", "INPUT"], set()
    for number, folder in enumerate([tmp_path / "review", tmp_path / "review-2"]):
        text = save(tmp_path / f"{number}.txt", "\n\n".join(lines[number::2]))
        follow([*review, "--export"], text)
        store = Store(folder / FILE)
        rejected |= reject_every_second_hit(store)
        assert store.progress()["done"] == 40 and len(rejected) >= 10 * (number + 1)
        follow(["review", f"--output={folder}", "--export"], None)
        steps = {name: shlex.split(line)[1:] for name, line in next_steps(folder, store).items()}
        follow(steps["train"], None)
        both = save(tmp_path / "both.txt", "\n\n".join([other.read_text(), *lines]))
        found, review = hits(steps["exclude"], both), steps["again"]
        assert len(idioms & found.keys()) >= 0.9 * len(idioms)
        assert not rejected & found.keys()


@pytest.mark.parametrize("name", ["ready", "ready-open", "ready-small"])
def test_no_name_holds_a_lemmatizers_notation(name):
    stored = json.loads(read_packed(PROJECT / "travis/ready/models" / name, "expressions.json"))
    names = [own for types in stored.values() for _, own in types["types"].values()]
    # English text has a real plus in grades and in firms' names, as in "A+" and "Texas A+M".
    english = {
        own
        for _, own in stored["EN"]["types"].values()
        if own and not re.search(r"\||[a-z]\+[a-z]", own)
    }
    odd = [own for own in names if own and re.search("[+|]", own) and own not in english]
    assert len(names) > 1000 and odd == []
