"""The text of a PDF, without what each page repeats."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from travis.errors import InputError
from travis.formats.base import ReadOptions
from travis.formats.documents.base import Document
from travis.formats.text import Passage

log = logging.getLogger(__name__)

# So many pages show what the headers and footers are, and so many lines of a page may be one.
_SAMPLE_PAGES, _MARGIN_LINES = 12, 2
_PAGE_NUMBER = re.compile(r"\W*(#|[ivxlc]{1,6})\W*|(\w+\.? )?# ?(/|\w+) ?#")


class Pdf(Document):
    suffixes = (".pdf",)
    kind, modules = "PDF", ("pypdfium2",)

    def passages(self, stream: IO[bytes], options: ReadOptions) -> Iterator[Passage]:
        import pypdfium2

        try:
            document = pypdfium2.PdfDocument(stream)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise InputError("encrypted; save it without a password", options.name) from error
            raise
        with document:
            first = [_lines(document, n) for n in range(min(len(document), _SAMPLE_PAGES))]
            counts = Counter(shape for page in first for shape in set(map(_shape, _margins(page))))
            repeated = {shape for shape, n in counts.items() if n >= max(len(first) / 3, 2)}
            empty = 0
            for number in range(len(document)):
                lines = _body(
                    first[number] if number < len(first) else _lines(document, number), repeated
                )
                empty += not lines
                yield Passage("".join(f"{line}\n" for line in lines), f"page {number + 1}")
            if empty == len(document):
                cause = "no text in it, as in a scan; run OCR on it first, such as ocrmypdf"
                raise InputError(cause, options.name)
            if empty:
                log.warning("%s: %d of %d pages have no text", options.name, empty, len(document))


def _lines(document: Any, number: int) -> list[str]:
    page = document[number]
    text = page.get_textpage().get_text_range()
    page.close()
    # PDFium's marks for a hyphen at the end of a line.
    text = re.sub("[\ufffe\x02](\r\n)?", "-\n", text)
    return [line.strip() for line in text.splitlines() if line.strip()]


def _margins(lines: list[str]) -> list[str]:
    return lines[:_MARGIN_LINES] + lines[-_MARGIN_LINES:]


def _shape(line: str) -> str:
    return re.sub(r"\d+", "#", line)


def _body(lines: list[str], repeated: set[str]) -> list[str]:
    """A header or a page number would part a sentence that runs over two pages."""

    def is_furniture(line: str) -> bool:
        is_prose = line.endswith((".", "!", "?", ",")) or len(line) > 70
        return bool(_PAGE_NUMBER.fullmatch(_shape(line))) or (
            _shape(line) in repeated and not is_prose
        )

    for end in (0, -1):
        for _ in range(_MARGIN_LINES):
            if lines and is_furniture(lines[end]):
                lines = lines[1:] if end == 0 else lines[:-1]
    return lines
