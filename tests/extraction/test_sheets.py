"""Limits of the spreadsheets."""

import openpyxl

from travis.extraction.sheets import Sheet, write_workbook


def test_a_cell_is_cut_to_excels_limit_in_utf_16_units(tmp_path):
    write_workbook(tmp_path / "a.xlsx", [Sheet("a", ["text"], [["😀" * 20_000]])], "a")
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx")["a"]["A2"].value
    assert set(cell) == {"😀"} and 30_000 < 2 * len(cell) <= 32_767
