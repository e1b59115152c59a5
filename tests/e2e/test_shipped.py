"""The shipped `ready` gives what the README and the docs claim. It needs its base encoder."""

import json
import os
import re
import sys

import pytest
from helpers import PROJECT, SHARED, run, run_ok

from travis.ready.package import BASE_FILES, Package, read_packed

# The one test that may use the user's cache of the Hub, and in CI fill it.
REAL_HUB = {
    name: os.environ.get(f"TRAVIS_TESTS_{name}") or None for name in ("HF_HOME", "HF_ENDPOINT")
}
REAL_HUB["HF_HUB_OFFLINE"] = None if os.environ.get("CI") else "1"
SCRIPT = """
import json, sys, travis
model = travis.load()
for lang, text, threshold in json.load(sys.stdin):
    tagged = model.predict_text(text, language=lang, threshold=threshold)
    print(json.dumps([mwe for sentence in tagged for mwe in sentence.to_dict()["mwes"]]))
"""


@pytest.fixture(scope="module")
def tag():
    package = Package.read(PROJECT / "travis/ready/models/ready")
    fetch = ["hf", "download", package.base, *BASE_FILES, "--revision", package.revision]
    if run(*fetch, env=REAL_HUB).status:
        pytest.skip("the base encoder of ready is not on this machine")

    def get(cases):
        said = run_ok(sys.executable, "-c", SCRIPT, input=json.dumps(cases).encode(), env=REAL_HUB)
        return list(map(json.loads, said.out.splitlines()))

    return get


def test_the_examples_of_the_docs(tag):
    table = (PROJECT / "docs/ready.md").read_text().partition("## Idioms")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| ([A-Z]{2}) \| (.+?) \| (.+?) \| (\S+) \|$", table, re.MULTILINE)
    claims = [(lang, text, {(name, category)}) for lang, text, name, category in rows]
    story = (PROJECT / "sample/story.txt").read_text()
    idioms = {("turn a blind eye", "VID"), ("make a decision", "LVC.full"), ("red tape", "NID")}
    look = {("take a look", "LVC.full")}
    claims += [(None, story, idioms | look), ("EN", "She took a long look.", look)]
    three = {("give up", "IVPC.full"), ("in spite of", "AdpID"), ("red tape", "NID")}
    claims += [("EN", "She gave it up in spite of all the red tape.", three)]
    assert len(rows) > 4
    for (_, text, claimed), mwes in zip(
        claims, tag([(c, t, None) for c, t, _ in claims]), strict=True
    ):
        assert claimed <= {(mwe["canonical"], mwe["category"]) for mwe in mwes}, text


@pytest.mark.skipif(not SHARED.is_dir(), reason="the reported cases are not here")
def test_the_reported_names(tag):
    """With a low threshold, since a name is right or wrong however sure the model is."""
    cases = map(json.loads, (SHARED / "faults/text.jsonl").read_text().splitlines())
    named = [case for case in cases if "name" in case]
    for case, mwes in zip(named, tag([(c["lang"], c["text"], 0.1) for c in named]), strict=True):
        assert case["name"] in [m["canonical"] for m in mwes if case["word"] in m["words"]]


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
