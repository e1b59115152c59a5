"""The rows of a workbook's sheet, and of delimited text."""

import csv
from collections.abc import Iterable, Iterator
from typing import IO, Any

from travis.errors import InputError, TravisError, summarise
from travis.formats.documents.base import checked_archive
from travis.support import limits

Row = tuple[int, list[str]]


def delimited_rows(
    lines: Iterable[str], separator: str, name: str, *, quoted: bool = True, strict: bool = True
) -> Iterator[Row]:
    """Each row with the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        cause = f"not valid CSV ({error}); close the quotation marks, and double those in a cell"
        raise InputError(cause, name, number) from error


def workbook_rows(stream: IO[bytes], name: str) -> Iterator[Row]:
    """Those of the first visible sheet that has any."""
    import openpyxl

    try:
        checked_archive(stream, name)
        sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        for sheet in (sheet for sheet in sheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # some programs record a wrong size
            found = False
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                cells = ["" if value is None else str(value) for value in values]
                found = found or any(cells)
                yield number, cells
            if found:
                return
    except TravisError:
        raise
    except Exception as error:  # a zip and XML inside it fail in many ways
        cause = f"not an XLSX workbook ({summarise(error)}); save it again as XLSX or CSV"
        raise InputError(cause, name) from error
