"""Lists of expressions as people keep them: CSV, TSV, XLSX or plain lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from travis.categories import as_spelled_by_parseme, group_of
from travis.errors import InputError, excerpt, summarise
from travis.language.citation import is_unspaced
from travis.lexicon.entries import Entry
from travis.sentence import MISSING, is_category
from travis.support import limits
from travis.support.files import PathLike, uncompressed_name
from travis.support.lines import display_name, read_lines

Row = tuple[int, list[str]]
_EXPRESSION = re.compile(
    r"(multi.?word |idiomatic |fixed )?(expression|idiom|mwe|entry|entries|phrase|term|headword"
    r"|lemma|canonical|collocation|phrasal verb|locution|text|word)s?"
)
_CATEGORY = re.compile(r"(mwe.)?(category|cat|type|class|label|tag|kind|catégorie|kategorie)")
_SAMPLE = 200


def read_list(path: PathLike, *, may_be_empty: bool = False) -> list[Entry]:
    """The entries of a list, with its header found and its other columns kept.

    Even one that `may_be_empty` needs a header, which shows that nothing was misread.
    """
    name = display_name(path)
    is_workbook = Path(path).suffix.lower() in (".xlsx", ".xlsm")
    rows = [
        (number, [" ".join(cell.split()) for cell in cells])
        for number, cells in (_workbook_rows(path) if is_workbook else _text_rows(path))
    ]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    header, body = _split_header(rows)
    body = [row for row in body if not row[1][0].startswith("#")]
    if not body and header and may_be_empty:
        return []
    if not body:
        cause = "no expression in this list; write one a line, or one a row under a header"
        raise InputError(cause, name, rows[-1][0] if rows else 1)
    text_at = _find(header, _EXPRESSION)
    text_at = _first_text_column(body) if text_at is None else text_at
    category_at = _find(header, _CATEGORY)
    if category_at is None:
        category_at = _category_column(body, text_at + 1, name, named=bool(header))
    entries = list(_entries(body, header, text_at, category_at, name))
    if not entries:
        cause = (
            f"{excerpt(' '.join(body[0][1]))} holds no expression; put words in the first column"
        )
        raise InputError(cause, name, body[0][0])
    return entries


def _entries(
    body: Sequence[Row], header: list[str], text_at: int, category_at: int | None, name: str
) -> Iterator[Entry]:
    for number, cells in body:
        text, category = _cell(cells, text_at), _cell(cells, category_at)
        if len(text) > limits.ENTRY_CHARACTERS:
            cause = f"entry longer than the limit of {limits.ENTRY_CHARACTERS} characters; "
            raise InputError(cause + "write one expression a line", name, number)
        if any(map(str.isalpha, text)):
            columns = {
                _cell(header, index) or str(index + 1): cell
                for index, cell in enumerate(cells)
                if cell and index not in (text_at, category_at)
            }
            category = "" if category in (MISSING, "-") else re.sub(r"[ ;]+", "_", category)
            yield Entry(text, as_spelled_by_parseme(category) or None, columns or None)


def _cell(cells: Sequence[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""


def _find(header: Sequence[str], names: re.Pattern[str]) -> int | None:
    return next((i for i, cell in enumerate(header) if names.fullmatch(cell.lower())), None)


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Rows of one cell above a header are a title."""
    for index, (_, cells) in enumerate(rows[:10]):
        if _find(cells, _EXPRESSION) is not None and sum(map(bool, cells)) > (index > 0):
            return cells, rows[index + 1 :]
        if len(cells) > 1 and _find(cells, _CATEGORY) is not None:
            return cells, rows[index + 1 :]
        if sum(map(bool, cells)) > 1 and not cells[0].startswith("#"):
            # A header in words that we do not know: single words above expressions.
            below = [_cell(other, 0) for _, other in rows[index + 1 : index + _SAMPLE]]
            is_word = cells[0].isalpha() and not is_unspaced(cells[0][0])
            if (
                is_word
                and not any(map(_is_known_category, cells))
                and _mostly(not b.isalpha() for b in below)
            ):
                return cells, rows[index + 1 :]
            break
        if _find(cells, _EXPRESSION) is not None:
            return cells, rows[index + 1 :]
    return [], rows


def _is_known_category(cell: str) -> bool:
    return group_of(as_spelled_by_parseme(cell)) is not None


def _mostly(values: Iterator[bool]) -> bool:
    answers = list(values)
    return 2 * sum(answers) > len(answers)


def _first_text_column(body: Sequence[Row]) -> int:
    """Past those that only number the rows."""
    sample = [cells for _, cells in body[:_SAMPLE]]
    columns = range(max(map(len, sample)))
    return next((i for i in columns if any(c.isalpha() for r in sample for c in _cell(r, i))), 0)


def _category_column(body: Sequence[Row], index: int, name: str, named: bool) -> int | None:
    filled = [(number, cell) for number, cells in body if (cell := _cell(cells, index))]
    odd = [(number, cell) for number, cell in filled if not is_category(cell)]
    known = _mostly(_is_known_category(cell) for _, cell in filled)
    if odd and known:
        cause = f"{excerpt(odd[0][1])} is no category; write one word, or name the columns above"
        raise InputError(cause, name, odd[0][0])
    links = any("://" in cell or cell.isdecimal() for _, cell in filled)
    return index if known or not (odd or named or links) else None


def _text_rows(path: PathLike) -> Iterator[Row]:
    lines = list(read_lines(path))
    is_csv = uncompressed_name(path).suffix.lower() == ".csv"
    separator = _separator(lines, is_csv)
    if declared := re.fullmatch(r"sep=(.)\s*", "".join(lines[:1]), re.IGNORECASE):
        separator, lines[0] = declared[1], "\n"
    # In plain lines and tabbed ones a quotation mark may be just that.
    quoted = separator != "\t" or all(line.count('"') % 2 == 0 for line in lines) or is_csv
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=is_csv
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        cause = f"not valid CSV ({error}); close the quotation marks, and double those in a cell"
        raise InputError(cause, display_name(path), number) from error


def _separator(lines: Sequence[str], is_csv: bool) -> str:
    """`csv.Sniffer` takes the space, or a letter, for the separator of a one-column list."""
    sample = [re.sub(r'"[^"]*"', "", line) for line in lines[:_SAMPLE] if line.strip()]
    sample = [line for line in sample if not line.startswith("#")]
    if any("\t" in line.strip() for line in sample):
        return "\t"
    for separator in ";|,":
        # The comma of "easy come, easy go" has a space after it.
        mark = re.escape(separator) + (r"(?! )" if separator == "," and not is_csv else "")
        cells = [cell.strip() for line in sample for cell in line.split(separator)[1:2]]
        named = any(_CATEGORY.fullmatch(cell.lower()) or _is_known_category(cell) for cell in cells)
        if named or _mostly(bool(re.search(mark, line)) for line in sample):
            return separator
    return "\t"


def _workbook_rows(path: PathLike) -> Iterator[Row]:
    """Those of the first sheet that has any."""
    import openpyxl

    try:
        with open(path, "rb") as stream:
            for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size
                rows = [
                    ["" if value is None else str(value) for value in values]
                    for values in sheet.iter_rows(values_only=True)
                ]
                if any(map(any, rows)):
                    return enumerate(rows, 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}); check the path", path) from error
    except Exception as error:  # a zip and XML inside it fail in many ways
        cause = f"not an XLSX workbook ({summarise(error)}); save it again as XLSX or CSV"
        raise InputError(cause, path) from error
    return iter(())
