"""STREUSLE's format: CoNLL-U and nine columns of lexical semantics."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from travis.categories import group_of
from travis.errors import InputError, excerpt
from travis.formats.base import Format, ReadOptions
from travis.formats.cupt.blocks import Block
from travis.formats.cupt.columns import CONLLU_COLUMNS, split_row
from travis.formats.cupt.conllu import conllu_lines
from travis.formats.cupt.reader import parse_lines
from travis.formats.cupt.writer import block_of
from travis.sentence import MISSING, MWE, Sentence, is_category

log = logging.getLogger(__name__)

_LEXICAL = ("SMWE", "LEXCAT", "LEXLEMMA", "SS", "SS2", "WMWE", "WCAT", "WLEMMA", "LEXTAG")
_COLUMNS = (*CONLLU_COLUMNS, *_LEXICAL)
_MEMBER = re.compile(r"([0-9]{1,9}):[0-9]{1,9}")
WEAK = "WEAK"


class Conllulex(Format):
    """Its strong MWEs."""

    suffixes: ClassVar[tuple[str, ...]] = (".conllulex",)
    # The columns of each kind of group, and of its category.
    _kinds: ClassVar[tuple[tuple[str, str], ...]] = (("SMWE", "LEXCAT"),)

    def recognises(self, head: Sequence[str]) -> bool:
        declares = any("global.columns" in line for line in head)
        return not declares and any(re.fullmatch(r"1(\t[^\t]+){18}", line) for line in head)

    def read(self, lines: Iterable[str], options: ReadOptions) -> Iterator[Sentence]:
        for sentence in parse_lines(lines, options.name, columns=_COLUMNS):
            block = sentence.block
            assert isinstance(block, Block)
            rows = [split_row(block.lines[row])[0] for row in block.word_rows]
            mwes = [mwe for kind in self._kinds for mwe in _groups(rows, *kind, block)]
            # What is kept is CoNLL-U, which every writer can give an MWE column.
            for row in (*block.word_rows, *block.other_rows):
                cells, end = split_row(block.lines[row])
                block.lines[row] = "\t".join(cells[: len(CONLLU_COLUMNS)]) + end
            block.columns = CONLLU_COLUMNS
            yield replace(sentence, mwes=tuple(mwes), annotated=True)

    def write(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        """Only the MWEs' groups, categories and lemmas are filled in."""
        lost = 0
        for number, sentence in enumerate(filter(len, sentences), 1):
            cells = [dict.fromkeys(_LEXICAL, MISSING) for _ in sentence.tokens]
            for group, mwe in enumerate(sorted(sentence.mwes, key=lambda m: m.category == WEAK), 1):
                column, first = "WMWE" if mwe.category == WEAK else "SMWE", cells[mwe.positions[0]]
                if any(cells[position][column] != MISSING for position in mwe.positions):
                    lost += 1
                    continue
                for place, position in enumerate(mwe.positions, 1):
                    cells[position][column] = f"{group}:{place}"
                first["WLEMMA" if column == "WMWE" else "LEXLEMMA"] = sentence.canonical_of(mwe)
                if column == "SMWE":
                    first["LEXCAT"] = "V." * (group_of(mwe.category) == "verbal") + mwe.category
            extra = [list(row.values()) for row in cells]
            yield from conllu_lines(block_of(sentence, number), [""] * len(cells), extra)
        if lost:
            log.warning("conllulex cannot hold %d MWEs that share a word: left out", lost)


class WeakConllulex(Conllulex):
    """Its weak MWEs too, in the category WEAK."""

    suffixes = ()
    _kinds = (("SMWE", "LEXCAT"), ("WMWE", "WCAT"))

    def recognises(self, head: Sequence[str]) -> bool:
        return False


def _groups(
    rows: list[list[str]], column: str, category_column: str, block: Block
) -> Iterator[MWE]:
    members: dict[str, list[int]] = {}
    for position, cells in enumerate(rows):
        cell = cells[_COLUMNS.index(column)].strip() or MISSING
        if member := _MEMBER.fullmatch(cell):
            members.setdefault(member[1], []).append(position)
        elif cell != MISSING:
            cause = f"{excerpt(cell)} in {column}; write GROUP:POSITION, such as 1:2, or '_'"
            raise InputError(cause, block.path, block.first_line + block.word_rows[position])
    for positions in members.values():
        category = rows[positions[0]][_COLUMNS.index(category_column)].strip().removeprefix("V.")
        category = WEAK if column == "WMWE" else category
        if category == MISSING or not is_category(category):
            cause = "an MWE without a category; write it in LEXCAT, on its first word"
            raise InputError(cause, block.path, block.first_line + block.word_rows[positions[0]])
        yield MWE(tuple(positions), category)
