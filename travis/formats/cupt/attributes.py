"""The columns of a word that `Token` does not hold."""

from travis.formats.cupt.blocks import Block
from travis.formats.cupt.columns import split_row
from travis.sentence import MISSING, Sentence


def column_of(sentence: Sentence, name: str) -> list[str]:
    """Each word's cell in a column of CoNLL-U, or `_` if the sentence came without it."""
    block = sentence.block
    if not isinstance(block, Block) or name not in block.columns:
        return [MISSING] * len(sentence)
    at = block.columns.index(name)
    rows = (split_row(block.lines[row])[0] for row in block.word_rows)
    return [cells[at] if at < len(cells) and cells[at] else MISSING for cells in rows]


def attributes_of(sentence: Sentence) -> list[dict[str, str]]:
    """Each word's KEY=VALUE pairs of FEATS and MISC."""
    cells = zip(column_of(sentence, "FEATS"), column_of(sentence, "MISC"), strict=True)
    return [dict(p.split("=", 1) for p in "|".join(both).split("|") if "=" in p) for both in cells]
