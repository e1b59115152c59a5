"""A reading copy: one HTML file with the text as written, its expressions, and a glossary."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2

from travis.categories import NOT_MWE, describe_category, group_of
from travis.drawing import direction
from travis.extraction.context import located
from travis.extraction.glossary import Glossary, Occurrence, sources_of
from travis.formats.text import TextOrigin
from travis.sentence import Sentence
from travis.support.files import PathLike, write_text


class Tagged(NamedTuple):
    file: str
    number: int
    sentence: Sentence
    found: Sequence[Occurrence]


def write_reading_copy(path: PathLike, texts: Iterable[Tagged], glossary: Glossary) -> None:
    """`glossary` fills as `texts` are read, and is written after them."""
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    templates.filters.update(sources=sources_of, described=describe_category)
    page = templates.get_template("reading.html.jinja")
    write_text(path, page.generate(title=Path(path).stem, body=_body(texts), glossary=glossary))


def _body(texts: Iterable[Tagged]) -> Iterator[str]:
    file = place = None
    closing = ""
    for own in texts:
        sentence, origin = own.sentence, own.sentence.block
        space = origin.space_before if origin and _is_raw(sentence) else "\n\n"
        if own.file != file:
            yield f'{closing}<h2 dir="auto">{escape(Path(own.file).name)}</h2>\n'
            file, closing, place = own.file, "", None
        if space.count("\n") > 1 or not closing:
            here = origin.places[0][1] if origin and origin.places else None
            is_told = here and here != place and not here.startswith("paragraph ")
            is_heading = here == " ".join((sentence.text or "").split())
            label = f' data-place="{escape(here or "")}"' * bool(is_told and not is_heading)
            tag, language = "h3" if is_heading else "p", escape((sentence.language or "").lower())
            yield f'{closing}<{tag} dir="{direction(sentence.words)}" lang="{language}"{label}>'
            place, closing = here, f"</{tag}>\n"
        else:
            yield "<br>" if "\n" in space else space
        yield _marked(sentence, own.found)
    yield closing


def _is_raw(sentence: Sentence) -> bool:
    return isinstance(sentence.block, TextOrigin)


def _marked(sentence: Sentence, found: Sequence[Occurrence]) -> str:
    """Expressions may overlap, so the text is cut wherever what covers it changes."""
    text, spans = located(sentence)
    words: dict[int, list[Occurrence]] = defaultdict(list)
    gaps: set[int] = set()
    for own in found:
        members = [spans[position] for position in own.mwe.positions]
        gaps.update(range(members[0][0], members[-1][1]))
        for (start, end), following in zip(members, [*members[1:], members[-1]], strict=True):
            # The space between two of its words is marked with them.
            for at in range(start, following[0] if text[end : following[0]].isspace() else end):
                words[at] += [own] * (own not in words[at])

    def cover(at: int) -> tuple[tuple[int, ...], bool]:
        return tuple(id(own) for own in words.get(at, ())), at in gaps

    parts = []
    for (_, in_gap), run in groupby(range(len(text)), cover) if found else ():
        first, *others = run
        piece = escape(text[first : first + len(others) + 1])
        if owners := words.get(first):
            numbers = " ".join(str(own.expression.number) for own in owners)
            kind = (
                "literal" if owners[0].mwe.category == NOT_MWE else group_of(owners[0].mwe.category)
            )
            is_first = any(spans[own.mwe.positions[0]][0] == first for own in owners)
            stop = f' tabindex="{0 if is_first else -1}" aria-describedby="e{numbers.split()[0]}"'
            piece = f'<mark class="{kind or "other"}" data-entries="{numbers}"{stop}>{piece}</mark>'
        elif in_gap:
            piece = f'<span class="gap">{piece}</span>'
        parts.append(piece)
    return "".join(parts) if found else escape(text)
