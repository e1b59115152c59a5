"""The review page in a real browser, through to the files on disk."""

import json
import sqlite3

import pytest
from helpers import found, save, sentence
from playwright.sync_api import expect

import travis

ATTACK = "<img/src=x/onerror=alert(1)>"


@pytest.fixture
def source(tmp_path):
    def predicted(text, confidence, *positions):
        return travis.Sentence.from_words(text.split(), [travis.MWE(positions, "VID", confidence)])

    sentences = [
        predicted("we go on now", 0.9, 1, 2),
        predicted(f"he took a look {ATTACK}", 0.55, 1, 2),
        predicted("they go on foot", 0.8, 1, 2),
        predicted("הוא קיבל החלטה", 0.99, 1, 2),
    ]
    travis.write_sentences(sentences, tmp_path / "in.jsonl", "jsonl")
    return tmp_path / "in.jsonl"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def open_page(page, address):
    page.goto(address)
    expect(page.locator("#progress")).to_contain_text("confirmed")


def reviewed(cli, folder):
    assert cli("review", "--output", folder, "--export").status == 0
    return list(travis.read_cupt(folder / "reviewed.cupt"))


def test_by_keyboard_through_a_kill_and_on_to_training(source, listening, page, tmp_path, cli):
    folder = tmp_path / "review"
    server, address = listening("review", source, "--output", folder)
    open_page(page, address)
    assert ATTACK in page.inner_text("#drawing") and page.locator("img").count() == 0
    press(page, "ArrowRight", " ", "ArrowRight", " ")
    expect(page.locator("#items")).to_contain_text("took look")
    press(page, "c")
    page.keyboard.type("LVC.full\n")
    press(page, "m", "u")
    expect(page.locator("#last")).to_contain_text("recategorise")
    press(page, "Enter", "r", "Enter")
    expect(page.locator("#progress")).to_have_text("2 of 4 sentences confirmed")
    expect(page.locator("#drawing")).to_contain_text("now")
    server.kill()
    server.wait()
    press(page, "a")
    expect(page.locator("#status")).to_contain_text("Not saved")

    server, address = listening("review", source, "--output", folder)
    open_page(page, address)
    press(page, "Enter")
    expect(page.locator("#progress")).to_have_text("3 of 4 sentences confirmed")
    assert f"--train={folder}/reviewed.cupt" in page.inner_text("#train")
    server.kill()
    server.wait()
    sentences = reviewed(cli, folder)
    assert found(sentences) == [[("VID", 1, 2)], [("LVC.full", 1, 3)], [], []]
    assert [s.annotated for s in sentences] == [True, True, True, False]
    model = travis.Trainer("lexicon").fit(folder / "reviewed.cupt")
    assert json.loads((model.stored().path / "run.json").read_text())["data"][0]["sentences"] == 3


def test_all_hits_at_once_give_a_list_to_exclude(source, listening, page, tmp_path):
    server, address = listening("review", source, "--output", tmp_path / "review")
    open_page(page, f"{address}/#expression=go+on")
    expect(page.locator("#hits > li")).to_have_count(2)
    press(page, "Shift+R")
    expect(page.locator("#hits .rejected.last")).to_have_count(2)
    page.reload()
    expect(page.locator("#hits .rejected.last")).to_have_count(2)
    server.terminate()
    server.wait()
    model = travis.Trainer("lexicon").fit([sentence("go on", ("V", 0, 1))] * 3)
    assert model.predict([["go", "on"]])[0].mwes
    model.exclude(tmp_path / "review/exclude.txt")
    assert not model.predict([["go", "on"]])[0].mwes


def test_a_second_tab_loses_no_decision(source, listening, page, tmp_path):
    _, address = listening("review", source, "--output", tmp_path / "review")
    other = page.context.new_page()
    for tab in (page, other):
        open_page(tab, address)
    press(page, "r")
    expect(page.locator("#status")).to_have_text("Saved")
    press(other, "a")
    expect(other.locator("#status")).to_contain_text("changed elsewhere")
    expect(other.locator("#items")).to_contain_text("rejected")


def test_right_to_left_on_a_phone(source, listening, page, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    open_page(page, listening("review", source, "--output", tmp_path / "r")[1] + "/#sentence=4")
    press(page, "ArrowLeft")
    expect(page.locator(".cursor > b")).to_have_text("החלטה")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_adjudicating_two_files(listening, page, tmp_path, cli):
    agreed = sentence("c d", ("V", 0, 1))
    travis.write_cupt([agreed, sentence("a b c", ("V", 0, 1))], tmp_path / "a.cupt")
    travis.write_cupt([agreed, sentence("a b c", ("V", 0, 2))], tmp_path / "b.cupt")
    flags = ["--against", tmp_path / "b.cupt", "--accept-agreed", "--output", tmp_path / "review"]
    server, address = listening("review", tmp_path / "a.cupt", *flags)
    open_page(page, address)
    press(page, "Enter")
    expect(page.locator("#status")).to_contain_text("each disputed MWE first")
    press(page, "r", "ArrowDown", "a", "Enter")
    expect(page.locator("#progress")).to_have_text("2 of 2 sentences confirmed")
    server.kill()
    server.wait()
    assert found(reviewed(cli, tmp_path / "review")) == [[("V", 0, 1)], [("V", 0, 2)]]


def test_a_review_is_never_mixed_with_another(trained, source, tmp_path, cli):
    text, flags = save(tmp_path / "a.txt", "She gave up."), ["--output", tmp_path / "r", "--export"]
    assert cli("review", text, "--model", trained("lexicon"), *flags).status == 0
    assert "a review of other files" in cli("review", source, *flags).err
    sqlite3.connect(tmp_path / "r/review.sqlite").execute("PRAGMA user_version = 2")
    assert "newer release" in cli("review", *flags).err
