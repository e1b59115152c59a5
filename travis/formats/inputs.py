"""Input of any kind to sentences."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from travis.errors import UsageError
from travis.files import PathLike
from travis.formats.cupt.columns import HEADER, SENT_ID, SOURCE_ID
from travis.formats.cupt.reader import parse_lines
from travis.formats.text import Contractions, TextSplitter
from travis.lines import display_name, read_lines
from travis.sentence import Sentence

INPUT_FORMATS = ("cupt", "conllu", "text", "lines")
TABLE_SUFFIXES = (".cupt", ".conllu", ".conllup", ".conll")
# A row, even one whose tabs became spaces or commas.
_ROW = re.compile(r"\"?\d+\"?(\t[^\t]*){5}|\d+[ \t,;].*[ \t,;]_[ \t,;]+(\S+[ \t,;]+)?[_*]")


def uncompressed_name(path: PathLike) -> Path:
    name = Path(path)
    return name.with_suffix("") if name.suffix.lower() in (".gz", ".xz") else name


def read_input(
    path: PathLike, input_format: str | None, language: str | None, contractions: Contractions
) -> Iterator[Sentence]:
    """The sentences of a cupt, CoNLL-U or text file, told apart by name and then by content."""
    if input_format not in (None, *INPUT_FORMATS):
        raise UsageError(f"the input format is one of {', '.join(INPUT_FORMATS)}")
    lines = read_lines(path)
    if input_format is None and uncompressed_name(path).suffix.lower() not in TABLE_SUFFIXES:
        head = list(islice(lines, 30))
        lines = chain(head, lines)
        # Even a .txt file is looked into, since spreadsheets give that name to tables.
        marks = (HEADER, SOURCE_ID, SENT_ID, _ROW)
        if not any(mark.match(line[:2000]) for line in head for mark in marks):
            input_format = "text"
    if input_format in ("text", "lines"):
        splitter = TextSplitter(language, contractions)
        return splitter.split(lines, display_name(path), by_line=input_format == "lines")
    return parse_lines(lines, display_name(path))
