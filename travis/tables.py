"""Tables, and users' text made safe to show."""

import re
from collections.abc import Sequence


def escape(text: object) -> str:
    """Text that Markdown shows as it is, on one line."""
    line = " ".join(str(text).split())
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|~$]|^#)", r"\\\1", line)


def printable(text: object) -> str:
    """Text without the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda c: f"\\x{ord(c[0]):02x}", str(text))


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    header, *body = (f"| {' | '.join(map(escape, row))} |\n" for row in rows)
    return "".join([header, "|---" * len(rows[0]) + "|\n", *body])


def text_table(rows: Sequence[Sequence[object]]) -> str:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() + "\n"
        for row in cells
    )
