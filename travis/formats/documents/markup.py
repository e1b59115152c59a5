"""HTML, and the formats that are read by way of it: Markdown, DOCX and EPUB."""

import posixpath
import re
from collections.abc import Iterator
from typing import IO, Any
from urllib.parse import unquote

from travis.errors import InputError
from travis.formats.base import ReadOptions
from travis.formats.documents.base import Document, checked_archive, text_of
from travis.formats.text import Passage
from travis.support.lines import chosen_encoding

_SKIPPED = set("head script style pre nav template svg math noscript rt select iframe".split())  # noqa: SIM905
_CODE = {"code", "kbd", "samp", "tt"}
_HEADINGS = {"h1", "h2", "h3"}
_BLOCKS = _HEADINGS | set(
    "h4 h5 h6 p div li dt dd td th tr caption blockquote section article aside header footer "  # noqa: SIM905
    "figure figcaption main address summary details hr ul ol dl table body pre nav".split()
)
_NOTE_LINK = re.compile("noteref|backlink|footnote-(ref|back)")
_DECLARES_ENCODING = re.compile(rb"<meta[^>]+charset|<\?xml[^>]+encoding|^\xff\xfe|^\xfe\xff", re.I)
_CODE_STYLES = """
p[style-name='Source Code'] => pre
p[style-name='HTML Preformatted'] => pre
p[style-name='Preformatted Text'] => pre
r[style-name='Verbatim Char'] => code
r[style-name='Source Text'] => code
"""
_FRONT_MATTER = re.compile(r"\A---\r?\n\w[^\n]*:.*?\n(---|\.\.\.)\r?\n", re.DOTALL)
_LONGEST_PLACE = 80


def _parsed(markup: bytes, encoding: str | None) -> Any:
    from lxml import etree

    declared = _DECLARES_ENCODING.search(markup[:2000]) and b"<meta" in markup[:2000].lower()
    parser = etree.HTMLParser(
        encoding=encoding or (None if declared else "utf-8"),
        remove_comments=True,
        remove_pis=True,
        no_network=True,
        huge_tree=True,
    )
    # In XHTML these may close themselves, which HTML takes for the start of endless content.
    markup = re.sub(rb"<(script|title|style|iframe)\b[^>]*/>", b"", markup)
    return etree.fromstring(markup, parser) if markup.strip() else None


def _is_skipped(element: Any) -> bool:
    roles = (element.get(name, "") for name in ("role", "class", "epub:type", "id", "href"))
    is_note_link = element.tag == "a" and _NOTE_LINK.search(" ".join(roles))
    return bool(element.tag in _SKIPPED or is_note_link or element.get("hidden") is not None)


def html_passages(markup: bytes, encoding: str | None, place: str = "") -> Iterator[Passage]:
    """A paragraph at a time. Its place is the last heading, or before any its number."""
    from lxml import etree

    if (root := _parsed(markup, encoding)) is None:
        return
    pieces, number = list[str](), 0
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS or (event == "end" and element is root):
            lines = (" ".join(line.split()) for line in "".join(pieces).split("\0"))
            pieces = []
            if text := "\n".join(lines).strip():
                number += 1
                if event == "end" and element.tag in _HEADINGS:
                    place = " ".join(text.split())[:_LONGEST_PLACE]
                yield Passage(text + "\n\n", place or f"paragraph {number}")
        if event == "end":
            pieces.append(element.tail or "")
        elif _is_skipped(element) or element.tag in _CODE:
            # Something has to stand for code, or the words around it would seem to meet.
            pieces.append(" … " * (element.tag in _CODE))
            walk.skip_subtree()
        else:
            is_note = element.tag == "sup" and (element.text or "").isdecimal()
            pieces.append("\0" if element.tag == "br" else " " * is_note + (element.text or ""))


class Html(Document):
    suffixes = (".html", ".htm", ".xhtml")
    kind, modules = "HTML", ("lxml",)

    def passages(self, stream: IO[bytes], options: ReadOptions) -> Iterator[Passage]:
        markup = stream.read()
        if chosen_encoding(options.encoding) or b"charset" not in markup[:2000].lower():
            stream.seek(0)
            return html_passages(text_of(stream, options).encode(), "utf-8")
        return html_passages(markup, None)


class Markdown(Document):
    suffixes = (".md", ".markdown")
    kind, modules = "Markdown", ("lxml", "markdown_it")

    def passages(self, stream: IO[bytes], options: ReadOptions) -> Iterator[Passage]:
        from markdown_it import MarkdownIt

        text = _FRONT_MATTER.sub("", text_of(stream, options))
        text = re.sub(r"\[\^[^\]\s]+\]:?", "", text)  # footnotes' marks
        markup = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
        return html_passages(markup.encode(), "utf-8")


class Docx(Document):
    suffixes = (".docx",)
    kind, modules = "DOCX", ("lxml", "mammoth")

    def passages(self, stream: IO[bytes], options: ReadOptions) -> Iterator[Passage]:
        import mammoth

        checked_archive(stream, options.name)
        converted = mammoth.convert_to_html(
            stream,
            style_map=_CODE_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        )
        return html_passages(converted.value.encode(), "utf-8")


class Epub(Document):
    suffixes = (".epub",)
    kind, modules = "EPUB", ("lxml",)

    def passages(self, stream: IO[bytes], options: ReadOptions) -> Iterator[Passage]:
        from lxml import etree

        archive = checked_archive(stream, options.name)
        parser = etree.XMLParser(resolve_entities=False, no_network=True)

        def elements(member: str, tag: str) -> list[Any]:
            return list(etree.fromstring(archive.read(member), parser).iter(f"{{*}}{tag}"))

        package = elements("META-INF/container.xml", "rootfile")[0].get("full-path")
        items = {item.get("id"): item for item in elements(package, "item")}
        spine = (items[reference.get("idref")] for reference in elements(package, "itemref"))
        locked = []
        if (encryption := "META-INF/encryption.xml") in archive.namelist():
            locked = [
                unquote(own.get("URI", "")) for own in elements(encryption, "CipherReference")
            ]
        chapters = (item for item in spine if "nav" not in item.get("properties", "").split())
        for number, item in enumerate(chapters, 1):
            folder = posixpath.dirname(package)
            member = posixpath.normpath(posixpath.join(folder, unquote(item.get("href"))))
            if member in locked:
                raise InputError("encrypted with DRM; use a copy without it", options.name)
            yield from html_passages(archive.read(member), None, f"chapter {number}")
