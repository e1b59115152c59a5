"""The report: one HTML page that needs no other file and no network."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import jinja2

from travis import drawing
from travis.categories import describe_category
from travis.drawing import Mark, draw, isolated
from travis.language.joining import join_words
from travis.language.spelling import all_variants
from travis.reporting.findings import EXPLAINED, KINDS, Expressions, findings
from travis.scoring.measures import Measure
from travis.scoring.reference import SeenMwes
from travis.scoring.scorer import LABELS, Scores, score_pairs
from travis.sentence import MWE, Sentence

_LISTED = 12
_BREAKDOWNS = {
    "Continuity and length": (
        "continuous",
        "discontinuous",
        "length_1",
        "length_2",
        "length_3",
        "length_4_or_more",
    ),
    "Seen in training": ("seen", "unseen", "identical", "variant", "frequent", "rare"),
}


class _Index:
    """The sentences as the page's script wants them: drawn, and with what the filters ask about."""

    def __init__(self, reference: SeenMwes | None) -> None:
        self._reference = reference
        self.expressions = Expressions()
        self.rows: list[dict[str, Any]] = []

    def entry(self, sentence: Sentence, mwe: MWE, **facts: Any) -> dict[str, Any]:
        seen = None
        if self._reference:
            seen = "seen" if self._reference.is_seen(sentence, mwe) else "unseen"
        number = self.expressions.number(sentence, mwe)
        words = " ".join(sentence.words_of(mwe))
        return {
            "category": mwe.category,
            "words": words,
            "seen": seen,
            "expression": number,
            **facts,
        }

    def add(
        self, sentence: Sentence, groups: list[list[Mark]], entries: list[dict[str, Any]]
    ) -> None:
        text = "\0".join(dict.fromkeys([" ".join(sentence.words), sentence.text or ""]))
        self.rows.append(
            {"text": text, "html": draw(sentence.written_words, groups), "mwes": entries}
        )

    def entries(self) -> list[dict[str, Any]]:
        return [entry for row in self.rows for entry in row["mwes"]]

    def most_frequent(
        self, entries: list[dict[str, Any]], most: int | None
    ) -> list[tuple[int, str, int]]:
        counts = Counter(entry["expression"] for entry in entries)
        return [(n, self.expressions.name(n), total) for n, total in counts.most_common(most)]

    def render(self, **parts: Any) -> str:
        loader = jinja2.FileSystemLoader([Path(__file__).parent, drawing.ASSETS])
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        return templates.get_template("report.html.jinja").render(
            rows=self.rows,
            categories=sorted({entry["category"] for entry in self.entries()}),
            has_reference=self._reference is not None,
            kinds=KINDS,
            explained=EXPLAINED,
            describe=describe_category,
            names=self.expressions.spellings(),
            letters=all_variants(),
            **parts,
        )


def concordance_page(sentences: Sequence[Sentence], reference: SeenMwes | None) -> str:
    index = _Index(reference)
    for sentence in sentences:
        mwes = list(enumerate(sentence.mwes))
        marks = [
            Mark(m.positions, f"{m.category}: {isolated(sentence.canonical_of(m))}", key=n)
            for n, m in mwes
        ]
        index.add(sentence, [marks], [index.entry(sentence, m, marks=[n]) for n, m in mwes])
    return index.render(
        title="MWE concordance", concordance=index.most_frequent(index.entries(), None)
    )


def evaluation_page(
    systems: Mapping[str, Sequence[tuple[Sentence, Sentence]]],
    reference: SeenMwes | None,
    language: str | None = None,
) -> str:
    index = _Index(reference)
    for pairs in zip(*systems.values(), strict=True):
        _add_sentence(
            index,
            replace(pairs[0][0], language=language),
            [pred_sentence for _, pred_sentence in pairs],
        )
    scores = [score_pairs(pairs, reference) for pairs in systems.values()]
    details = [_details(index, system, name) for system, name in enumerate(systems)]
    return index.render(title="MWE evaluation", systems=details, charts=_charts(scores))


def _add_sentence(index: _Index, gold: Sentence, predictions: Sequence[Sentence]) -> None:
    """An entry names its marks: its own, and then that of the gold MWE with the same words."""
    several, keys = len(predictions) > 1, count(len(gold.mwes))
    missed_by: list[list[str]] = [[] for _ in gold.mwes]
    groups, entries = [], []

    def label(prefix: str, mwe: MWE, note: str = "") -> str:
        words = join_words([word.form for word in gold.cited_words(mwe.positions)])
        return f"{prefix} {mwe.category}{note}: {isolated(words)}"

    for system, predicted in enumerate(predictions):
        marks = []
        for kind, mwe, category in findings(gold, predicted):
            keyed = [n for n, other in enumerate(gold.mwes) if other.positions == mwe.positions]
            if kind == "missed":
                keyed = [gold.mwes.index(mwe)]
                missed_by[keyed[0]].append(str(system + 1))
            else:
                keyed.insert(0, next(keys))
                prefix = f"{system + 1}: " * several + KINDS[kind][0]
                marks.append(Mark(mwe.positions, label(prefix, mwe), kind, keyed[0]))
            facts = {"system": system, "kind": kind, "gold": category, "marks": keyed}
            entries.append(index.entry(gold, replace(mwe, canonical=None), **facts))
        groups.append(marks)
    gold_marks = [
        Mark(
            mwe.positions,
            label("○ gold", mwe, f" (missed by {', '.join(who)})" * several),
            "missed",
            n,
        )
        if who
        else Mark(mwe.positions, label("gold", mwe), "gold", n)
        for n, (mwe, who) in enumerate(zip(gold.mwes, missed_by, strict=True))
    ]
    index.add(gold, [gold_marks, *groups], entries)


def _details(index: _Index, system: int, name: str) -> dict[str, Any]:
    own = [entry for entry in index.entries() if entry["system"] == system]
    confusions = Counter((e["gold"], None if e["kind"] == "missed" else e["category"]) for e in own)
    return {
        "name": name,
        "missed": index.most_frequent([e for e in own if e["kind"] == "missed"], _LISTED),
        "invented": index.most_frequent([e for e in own if e["kind"] == "invented"], _LISTED),
        "confusions": confusions,
        "categories": [*sorted({name for pair in confusions for name in pair if name}), None],
    }


def _charts(scores: Sequence[Scores]) -> dict[str, dict[str, list[Measure]]]:
    """For each chart and each of its rows, one measure for each system."""
    categories = sorted({name for own in scores for name in own.categories})
    charts = {
        "Overall": {"MWE-based": [s.mwe for s in scores], "Token-based": [s.token for s in scores]},
        "Category": {c: [s.categories.get(c, Measure()) for s in scores] for c in categories},
    }
    for title, names in _BREAKDOWNS.items():
        rows = {LABELS[n]: [s.breakdowns.get(n, Measure()) for s in scores] for n in names}
        charts[title] = {
            label.replace("-", " "): row
            for label, row in rows.items()
            if any(m.gold or m.predicted for m in row)
        }
    return {title: rows for title, rows in charts.items() if rows}
