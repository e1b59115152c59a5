"""A conversion keeps what it read, or says what it cannot hold."""

import pytest
from helpers import HEADER, SHARED, found, needs_shared, row, save

import travis

LITERAL = HEADER + "# source_sent_id = . . 1\n# text = hit roads\n" + row(1, "hit", "1:NotMWE")
LITERAL += "2\troads\troad\tNOUN\tNNS\tNumber=Plur\t1\tobj\t1:obj\tGloss=x\t1\n\n"


@pytest.mark.parametrize("target", ["cupt", "conllu", "jsonl"])
def test_a_literal_use_and_every_column_come_back(target, tmp_path, cli):
    there = cli("convert", save(tmp_path / "a.cupt", LITERAL), "--to", target).out
    assert cli("convert", save(tmp_path / f"b.{target}", there), "--to", "cupt").out == LITERAL


@pytest.mark.parametrize("target", ["conllulex", "iob"])
def test_what_a_format_cannot_hold_is_said(target, tmp_path, cli):
    assert (
        "1 literal uses" in cli("convert", save(tmp_path / "a.cupt", LITERAL), "--to", target).err
    )


def test_not_annotated_stays_so_in_conllulex(tmp_path, cli):
    there = cli(
        "convert", save(tmp_path / "a.cupt", HEADER + row(1, "a", "_")), "--to", "conllulex"
    )
    assert not next(travis.read_sentences(save(tmp_path / "b.conllulex", there.out))).annotated


@needs_shared
def test_streusles_columns_are_kept_and_can_be_made_anew(cli):
    from travis.formats.lextags import held_by_lextags, lexical_columns, mwe_markup

    path = SHARED / "formats/streusle.ud_dev.conllulex"
    assert cli("convert", path, "--to", "conllulex").out.rstrip() == path.read_text().rstrip()
    beyond_lextags = []
    for own in travis.read_sentences(path, "conllulex-weak"):
        read, strong = own.block.lexical, [mwe for mwe in own.mwes if mwe.category != "WEAK"]
        made = lexical_columns(own, held_by_lextags(own.mwes), read, strong)
        assert [cells[-1] for cells in made] == [cells[-1] for cells in read]
        if f"# mwe = {mwe_markup(own.words, [row[-1] for row in made])}\n" not in own.block.lines:
            beyond_lextags.append(own.id)
            assert {mwe.category for mwe in {*own.mwes} - {*held_by_lextags(own.mwes)}} == {"WEAK"}
    # Its weak MWE has a gap inside another's gap, which STREUSLE's own tags leave out too.
    assert beyond_lextags == ["reviews-359014-0005"]


def test_streusle_5_has_its_mwes_in_misc(tmp_path):
    notes = ["MWECat=V.LVC.full|MWELemma=have <1> chat|MWELen=3|MWELemma[weak]=x y", "_", "_"]
    rows = (f"{n}\tw\t_\t_\t_\t_\t_\t_\t_\t{note}\n" for n, note in enumerate(notes, 1))
    (own,) = travis.read_sentences(save(tmp_path / "a.conllu", "".join(rows)))
    assert own.annotated and found([own]) == [[("LVC.full", 0, 2)]]


@pytest.mark.parametrize(
    ("old", "new"), [("NotMWE", "NotMWE"), ("NotMWE", "LS.ICV"), ("# gl", "\ufeff# gl")]
)
def test_edition_2_refuses_what_its_validator_does(old, new, tmp_path, cli):
    text = HEADER + "# source_sent_id = . . 1\n# text = a\n" + row(1, "a", "1:NotMWE") + "\n"
    valid = text.replace("NotMWE", "VID")
    assert cli("validate", "--edition", "2.0", save(tmp_path / "a.cupt", valid)).status == 0
    changed = (text if old == "NotMWE" else valid).replace(old, new)
    assert cli("validate", "--edition", "2.0", save(tmp_path / "a.cupt", changed)).status == 1
