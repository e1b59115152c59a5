"""Lines to blocks: where each sentence starts and ends, and which columns it has."""

from collections.abc import Iterable, Iterator

from travis import limits
from travis.errors import InputError
from travis.formats.cupt.columns import (
    CONLLU_COLUMNS,
    CUPT_COLUMNS,
    HEADER,
    ROW_ID,
    SENT_ID,
    SOURCE_ID,
)
from travis.sentence import Block


def split_blocks(lines: Iterable[str], path: str) -> Iterator[tuple[Block, list[int]]]:
    """Each block with the indexes of its rows. Every line lands in exactly one block.

    Blank lines go with the sentence before them; comments with the sentence after them, or at the
    end of the file with the last. Only a file without any row gives a block without one.
    """
    columns: tuple[str, ...] = ()
    block, rows = Block(path, 1), list[int]()
    held: tuple[Block, list[int]] | None = None
    closed, characters = False, 0
    for number, line in enumerate(lines, 1):
        if line.isspace():
            closed = bool(rows)
        else:
            comment = line[0] in "#\ufeff \t" and is_comment(line, columns)
            if rows and (closed or (comment and _opens_sentence(line))):
                held, block, rows = (block, rows), Block(path, number), []
                closed, characters = False, 0
            if not comment:
                if not rows:
                    if held:
                        yield held
                    held = None
                    block.columns = columns = columns or _guess_columns(line)
                rows.append(len(block.lines))
            elif header := HEADER.match(line):
                columns = _parse_header(header[1], path, number)
        block.lines.append(line)
        characters += len(line)
        if len(block.lines) > limits.SENTENCE_LINES or characters > limits.SENTENCE_CHARACTERS:
            cause = (
                f"sentence longer than the limit of {limits.SENTENCE_LINES:,} lines or "
                f"{limits.SENTENCE_CHARACTERS:,} characters; end each sentence with one blank line"
            )
            raise InputError(cause, path, number)
    if held:
        held[0].lines.extend(block.lines)
        yield held
    elif block.lines:
        block.columns = block.columns or columns or CUPT_COLUMNS
        yield block, rows


def is_comment(line: str, columns: tuple[str, ...]) -> bool:
    if not line.lstrip("\ufeff \t").startswith("#"):
        return False
    if not columns or columns[0] == "ID" or _opens_sentence(line):
        return True
    # With FORM in front, a row may start with "#" too.
    cells = line.split("\t")
    return len(cells) < len(columns) or not ROW_ID.fullmatch(cells[columns.index("ID")].strip())


def _opens_sentence(comment: str) -> bool:
    """Such a comment ends the sentence before it even without a blank line, as after `cat`."""
    return any(pattern.match(comment) for pattern in (HEADER, SOURCE_ID, SENT_ID))


def _guess_columns(first_row: str) -> tuple[str, ...]:
    cells = first_row.rstrip().count("\t") + 1
    return CONLLU_COLUMNS if cells == len(CONLLU_COLUMNS) else CUPT_COLUMNS


def _parse_header(names: str, path: str, line: int) -> tuple[str, ...]:
    columns = tuple(names.upper().split())
    if "ID" not in columns or "FORM" not in columns or len(set(columns)) < len(columns):
        cause = "global.columns must name ID and FORM, and no column twice; mend the header"
        raise InputError(cause, path, line)
    return columns
