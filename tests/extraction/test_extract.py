import csv

import openpyxl
import pytest
from helpers import save


@pytest.fixture
def extract(trained, tmp_path, cli):
    save(tmp_path / "texts/a.txt", "=cmd() Zoé gave up. They are giving it up.")
    save(tmp_path / "texts/b.txt", "We give up! He spilled the beans\x01, мой друг.")
    listed = save(tmp_path / "list.csv", "idiom,link\nspill the beans,=HYPERLINK(1)\n")
    flags = ["--model", trained("lexicon"), "--lang", "EN", "--lexicon", listed]
    return lambda name, *more: cli(
        "extract", tmp_path / "texts", *flags, "--output", tmp_path / name, *more
    )


def rows_of(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))


def test_the_concordance(extract, tmp_path):
    assert extract("out.csv").status == 0
    first, second, *_ = rows_of(tmp_path / "out.csv")
    assert (first["left"], first["match"], first["right"]) == ("'=cmd() Zoé", "gave up", ".")
    assert (second["expression"], second["match"]) == ("give up", "giving it up")
    assert second["sentence"] == "2" and second["file"].endswith("a.txt")
    assert "already exists" in extract("out.csv").err


def test_the_types(extract, tmp_path):
    extract("out.csv", "--types")
    first = rows_of(tmp_path / "out.csv")[0]
    names = ("expression", "count", "documents", "in_training", "in_list")
    assert [first[name] for name in names] == ["give up", "3", "2", "yes", "no"]
    assert set(first["variants"].split("; ")) == {"gave up", "giving up", "give up"}


def test_a_workbook_has_both_and_no_formula(extract, tmp_path):
    save(tmp_path / "texts/c.txt", "He spilled the beans.")
    extract("out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    cells = [cell for sheet in book for cells in sheet.iter_rows() for cell in cells]
    assert book.sheetnames == ["Concordance", "Expressions"]
    assert {"=cmd() Zoé", "=HYPERLINK(1)"} <= {cell.value for cell in cells}
    assert not any(cell.data_type == "f" for cell in cells)


def test_a_bad_file_does_not_stop_the_others(extract, tmp_path):
    save(tmp_path / "texts/a.txt", b"caf\xe9")
    result = extract("out.csv")
    assert result.status == 1 and "a.txt:1" in result.err and rows_of(tmp_path / "out.csv")
