"""A sentence as HTML, with each MWE on a line of its own under the words."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple
from unicodedata import bidirectional

from travis.sentence import Sentence

ASSETS = Path(__file__).parent


class Mark(NamedTuple):
    positions: tuple[int, ...]
    label: str
    # The CSS class, which sets both the colour and the pattern of the bar.
    style: str = "plain"


def _lanes(groups: Sequence[Sequence[Mark]], length: int) -> list[dict[int, str]]:
    """For each word, its cell in each lane that has one. Groups do not share lanes."""
    cells: list[dict[int, str]] = [{} for _ in range(length)]
    first_lane = 0
    for marks in groups:
        ends: list[int] = []
        for positions, label, style in sorted(marks):
            lane = next((i for i, end in enumerate(ends) if end < positions[0]), len(ends))
            ends[lane : lane + 1] = [positions[-1]]
            members = set(positions)
            for position in range(positions[0], positions[-1] + 1):
                kind = "part" if position in members else "gap"
                kind += " last" * (position == positions[-1])
                text = escape(label) if position == positions[0] else ""
                cells[position][first_lane + lane] = f'<i class="{kind} {style}">{text}</i>'
        first_lane += len(ends)
    return cells


def draw(words: Sequence[str], groups: Sequence[Sequence[Mark]]) -> str:
    marked = {position for marks in groups for mark in marks for position in mark.positions}
    columns = []
    for position, (word, cells) in enumerate(zip(words, _lanes(groups, len(words)), strict=True)):
        lanes = "".join(cells.get(lane, "<i></i>") for lane in range(max(cells, default=-1) + 1))
        element = "b" if position in marked else "u"
        columns.append(f"<span><{element}>{escape(word)}</{element}>{lanes}</span>")
    return f'<div class="travis-sentence" dir="{_direction(words)}">{" ".join(columns)}</div>'


def _direction(words: Sequence[str]) -> str:
    """By the majority of letters: a Hebrew sentence may well start with a Latin name."""
    classes = [bidirectional(word[0]) for word in words if word]
    return "rtl" if classes.count("R") + classes.count("AL") > classes.count("L") else "ltr"


def notebook_html(sentence: Sentence) -> str:
    marks = [
        Mark(m.positions, m.category + ("" if m.confidence is None else f" {m.confidence:.2f}"))
        for m in sentence.mwes
    ]
    style = (ASSETS / "drawing.css").read_text("utf-8")
    return f"<style>{style}</style>{draw(sentence.words, [marks])}"
