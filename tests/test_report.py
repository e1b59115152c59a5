"""The report, in a real browser."""

import os
import shutil

import pytest
from helpers import SHARED, needs_shared, sentence, travis_ok

import travis

ATTACK = "</script><img/src=x/onerror=window.attacked=1><!--"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    page, errors, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def open_report(*flags):
        travis_ok("report", *flags, "--output", tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    assert errors == [] and len(requests) == 1
    page.close()


@pytest.fixture
def files(tmp_path):
    pairs = [
        ("took a long look", [("LVC", 0, 3)], [("LVC", 0, 3)]),
        ("put up with it", [("VPC", 0, 1), ("IAV", 0, 1, 2)], [("VID", 0, 1)]),
        (f"{ATTACK} b", [], [(ATTACK, 0, 1)]),
        ("NASA קיבלה החלטה", [("LVC", 1, 2)], [("LVC", 0, 1, 2)]),
        ("nothing here", [], []),
    ]
    for name, side in (("gold", 1), ("pred", 2)):
        sentences = [sentence(pair[0], *pair[side]) for pair in pairs]
        lemmatised = [
            travis.Sentence([t._replace(lemma=t.form) for t in s.tokens], s.mwes) for s in sentences
        ]
        travis.write_cupt(lemmatised, tmp_path / name)
    travis.write_cupt([sentence("took look", ("LVC", 0, 1))], tmp_path / "train")
    return tmp_path


def shown(page):
    return page.eval_on_selector_all("#list > li", "items => items.map(item => item.value)")


def test_filters(show, files):
    page = show("--gold", files / "gold", "--pred", files / "pred", "--train", files / "train")
    assert shown(page) == [1, 2, 3, 4, 5]
    for name, value, expected in [
        ("kind", "correct", [1]),
        ("kind", "category", [2]),
        ("kind", "invented", [3]),
        ("kind", "boundary", [4]),
        ("kind", "missed", [2, 4]),
        ("category", "LVC", [1, 4]),
        ("seen", "unseen", [2, 3, 4]),
    ]:
        page.select_option(f"[name={name}]", value)
        assert shown(page) == expected
        page.click("text=Clear")
    page.fill("[name=text]", "LONG look")
    assert shown(page) == [1]
    page.click("button:text('put up with')")
    assert shown(page) == [2]


def test_the_drawing_and_its_escaping(show, files):
    page = show("--gold", files / "gold", "--pred", files / "pred", files / "gold")
    assert page.evaluate("[window.attacked, document.images.length]") == [None, 0]
    items = page.locator("#list > li")
    assert items.nth(2).locator("b").first.inner_text() == ATTACK
    assert [items.first.locator(f".gold.{kind}").count() for kind in ("part", "gap")] == [2, 2]
    assert (
        len(
            {
                bar.bounding_box()["y"]
                for bar in items.nth(1).locator("span").first.locator(".part").all()
            }
        )
        == 5
    )
    assert "missed by 1" in items.nth(1).inner_text()
    first, second, third = (word.bounding_box()["x"] for word in items.nth(3).locator("span").all())
    assert first > second > third


def test_without_gold_it_is_a_concordance(show, files):
    page = show("--pred", files / "pred", files / "train", files / "train")
    assert page.locator("#concordance li").first.inner_text() == "took look 3"
    page.click("button:text('took look')")
    assert shown(page) == [1, 6, 7]


@needs_shared
def test_a_large_corpus_is_shown_a_page_at_a_time(show):
    page = show(
        "--gold", SHARED / "corpora/1.1/EN/test.cupt", "--pred", SHARED / "scoring/EN.svm.cupt"
    )
    assert page.inner_text("#count") == "3965 of 3965 sentences"
    assert "28.4" in page.inner_text("table")
    page.click("#more")
    assert len(shown(page)) == 200


def test_a_sentence_draws_itself_in_a_notebook():
    html = sentence("took <b> look", ("<i>", 0, 2))._repr_html_()
    assert '<b>took</b><i class="part plain">&lt;i&gt;</i>' in html and "<u>&lt;b&gt;</u>" in html
