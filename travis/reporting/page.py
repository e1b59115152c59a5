"""The report: one HTML page that needs no other file and no network."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from travis import drawing
from travis.drawing import Mark, draw
from travis.reporting.findings import KINDS, Expressions, findings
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
        return {"category": mwe.category, "seen": seen, "expression": number, **facts}

    def add(
        self, sentence: Sentence, groups: list[list[Mark]], entries: list[dict[str, Any]]
    ) -> None:
        text = " ".join(sentence.words)
        self.rows.append({"text": text, "html": draw(sentence.words, groups), "mwes": entries})

    def entries(self) -> list[dict[str, Any]]:
        return [entry for row in self.rows for entry in row["mwes"]]

    def most_frequent(
        self, entries: list[dict[str, Any]], most: int | None
    ) -> list[tuple[int, str, int]]:
        counts = Counter(entry["expression"] for entry in entries)
        return [(n, self.expressions.name(n), count) for n, count in counts.most_common(most)]

    def render(self, **parts: Any) -> str:
        loader = jinja2.FileSystemLoader([Path(__file__).parent, drawing.ASSETS])
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
        templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        return templates.get_template("report.html.jinja").render(
            rows=self.rows,
            categories=sorted({entry["category"] for entry in self.entries()}),
            has_reference=self._reference is not None,
            kinds=KINDS,
            **parts,
        )


def concordance_page(sentences: Sequence[Sentence], reference: SeenMwes | None) -> str:
    index = _Index(reference)
    for sentence in sentences:
        marks = [Mark(mwe.positions, mwe.category) for mwe in sentence.mwes]
        index.add(sentence, [marks], [index.entry(sentence, mwe) for mwe in sentence.mwes])
    return index.render(
        title="MWE concordance", concordance=index.most_frequent(index.entries(), None)
    )


def evaluation_page(
    systems: Mapping[str, Sequence[tuple[Sentence, Sentence]]], reference: SeenMwes | None
) -> str:
    index = _Index(reference)
    names = [f"{n}" if len(systems) > 1 else "predicted" for n in range(1, len(systems) + 1)]
    for pairs in zip(*systems.values(), strict=True):
        gold_sentence = pairs[0][0]
        groups, entries = [], []
        missed_by: dict[MWE, list[str]] = {mwe: [] for mwe in gold_sentence.mwes}
        for system, (_, pred_sentence) in enumerate(pairs):
            marks = []
            for kind, mwe, gold in findings(gold_sentence, pred_sentence):
                entries.append(index.entry(gold_sentence, mwe, system=system, kind=kind, gold=gold))
                if kind == "missed":
                    missed_by[mwe].append(names[system])
                else:
                    prefix = f"{names[system]}: " * (len(systems) > 1)
                    marks.append(
                        Mark(mwe.positions, f"{prefix}{KINDS[kind][0]} {mwe.category}", kind)
                    )
            groups.append(marks)
        gold_marks = [_gold_mark(mwe, own, len(systems)) for mwe, own in missed_by.items()]
        index.add(gold_sentence, [gold_marks, *groups], entries)
    scores = [score_pairs(pairs, reference) for pairs in systems.values()]
    details = [_details(index, system, name) for system, name in enumerate(systems)]
    return index.render(title="MWE evaluation", systems=details, charts=_charts(scores))


def _gold_mark(mwe: MWE, missed_by: list[str], systems: int) -> Mark:
    if not missed_by:
        return Mark(mwe.positions, f"gold {mwe.category}", "gold")
    who = f" (missed by {', '.join(missed_by)})" * (systems > 1)
    return Mark(mwe.positions, f"○ gold {mwe.category}{who}", "missed")


def _details(index: _Index, system: int, name: str) -> dict[str, Any]:
    own = [entry for entry in index.entries() if entry["system"] == system]
    confusions = Counter((e["gold"], None if e["kind"] == "missed" else e["category"]) for e in own)
    return {
        "name": name,
        "missed": index.most_frequent([e for e in own if e["kind"] == "missed"], _LISTED),
        "invented": index.most_frequent([e for e in own if e["gold"] is None], _LISTED),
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
