"""The vocabulary of the cupt format: headers, rows and cells."""

import re

MWE_COLUMN = "PARSEME:MWE"
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
CUPT_COLUMNS = (*CONLLU_COLUMNS, MWE_COLUMN)
NO_MWE = "*"

# Concatenated files may carry a byte-order mark in the middle.
HEADER = re.compile(r"\ufeff?#\s*global\.columns\s*=(.*)")
SOURCE_ID = re.compile(r"#\s*source_sent_id\s*=(.*)")
SENT_ID = re.compile(r"#\s*sent_id\s*=(.*)")
TEXT = re.compile(r"#\s*text\s*= ?([^\r\n]*)")
ROW_ID = re.compile(r"(0|[1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8})|(\.[0-9]{1,9}))?")


def header_line(columns: tuple[str, ...]) -> str:
    return "# global.columns = " + " ".join(columns)


def split_row(line: str) -> tuple[list[str], str]:
    """A row's cells and its line end."""
    row = line.rstrip("\r\n")
    return row.split("\t"), line[len(row) :]
