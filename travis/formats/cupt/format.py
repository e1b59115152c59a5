"""cupt and CoNLL-U as formats. One reader serves both."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from travis.formats.base import Format, ReadOptions
from travis.formats.cupt.columns import HEADER, SENT_ID, SOURCE_ID
from travis.formats.cupt.conllu import format_conllu
from travis.formats.cupt.reader import read_table
from travis.formats.cupt.writer import format_cupt
from travis.sentence import Sentence

# A row, even one whose tabs became spaces or commas.
_ROW = re.compile(
    r"\"?\d+\"?(\t[^\t]*){5}|\d+([ \t,;]+[^ \t,;]+){6,}[ \t,;]+_[ \t,;]+(\S+[ \t,;]+)?[_*]\s*$"
)


class Cupt(Format):
    suffixes: ClassVar[tuple[str, ...]] = (".cupt", ".conllup")

    def recognises(self, head: Sequence[str]) -> bool:
        return any(mark.match(line) for line in head for mark in (HEADER, SOURCE_ID, SENT_ID, _ROW))

    def read(self, lines: Iterable[str], options: ReadOptions) -> Iterator[Sentence]:
        return read_table(lines, options.name, lenient=options.lenient)

    def write(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        return format_cupt(sentences, complete=True)


class Conllu(Cupt):
    suffixes = (".conllu", ".conll")

    def write(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        return format_conllu(sentences)
