"""The model card, written from the run's own record."""

import json
import re
from pathlib import Path
from typing import Any

import jinja2
import yaml

from travis.files import write_text
from travis.storage.model_folder import CARD, ModelFolder, read_record, reading
from travis.tables import escape, markdown_table

_SYSTEMS = {
    "bert": "a fine-tuned encoder that tags each word",
    "svm": "a transition system with a linear SVM",
    "mlp": "a transition system with a multilayer perceptron",
    "lexicon": "a lexicon of the expressions seen in training",
}
_NON_COMMERCIAL = re.compile(r"non[- ]?commercial|\bBY[- ]NC\b", re.IGNORECASE)


def write_card(folder: Path, name: str) -> None:
    write_text(folder / CARD, [render_card(folder, name)])


def render_card(folder: Path, name: str) -> str:
    """`name` is what the usage snippet loads: a Hub id, or the folder's name."""
    manifest, record = ModelFolder(folder).manifest, read_record(folder)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("travis.storage", "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(text=escape, table=markdown_table)
    with reading(folder):
        results = [
            (split, language, list(_measures(scores)))
            for split, languages in record["scores"].items()
            for language, scores in languages.items()
        ]
        columns = ("role", "name", "language", "sentences", "words", "mwes")
        files = [
            [f.get(c, "") for c in columns] + [(f["sha256"] or "")[:12]] for f in record["data"]
        ]
        inherited = record.get("inherited_corpora", [])
        corpora = [*record["corpora"], *inherited]
        return templates.get_template("card.md.jinja").render(
            front_matter=yaml.safe_dump(_metadata(record, name, results), sort_keys=False),
            name=name,
            # A JSON string is a Python string too; a backtick could close the code block.
            quoted_name=json.dumps(name, ensure_ascii=False).replace("`", "\\x60"),
            description=_SYSTEMS[manifest.system],
            manifest=manifest,
            record=record,
            corpora=corpora,
            inherited=inherited,
            non_commercial=any(_NON_COMMERCIAL.search(c["licence"]) for c in corpora),
            files=[["Role", "File", "Language", "Sentences", "Words", "MWEs", "SHA-256"], *files],
            settings=[["Setting", "Value"], *record["settings"].items()],
            results=[(split, language, _rows(measures)) for split, language, measures in results],
        )


def _measures(scores: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    shown = ("unseen", "discontinuous")
    return [
        ("MWE-based", scores["mwe"]),
        ("Token-based", scores["token"]),
        *(
            (name.title(), scores["breakdowns"][name])
            for name in shown
            if name in scores["breakdowns"]
        ),
        *((name, own["mwe"]) for name, own in scores["categories"].items()),
    ]


def _rows(measures: list[tuple[str, dict[str, Any]]]) -> list[list[Any]]:
    return [["Measure", "Precision", "Recall", "F1", "Gold"]] + [
        [name, *(f"{100 * m[key]:.1f}" for key in ("precision", "recall", "f1")), m["gold"]]
        for name, m in measures
    ]


def _metadata(record: dict[str, Any], name: str, results: list[Any]) -> dict[str, Any]:
    # No `license`: the corpora mix several, and a guess could grant what they do not.
    metadata: dict[str, Any] = {
        "library_name": "travis",
        "pipeline_tag": "token-classification",
        "tags": ["multiword-expressions", "parseme", f"travis-{record['system']}"],
    }
    if codes := [code.lower() for code in record["languages"] if re.fullmatch("[A-Z]{2,3}", code)]:
        metadata["language"] = codes
    if record["encoder"] and not record["encoder"].startswith("local:"):
        metadata["base_model"] = record["encoder"]
    corpora = {c["language"]: f"PARSEME {c['edition']} {c['language']}" for c in record["corpora"]}
    entries = [
        {
            "task": {"type": "token-classification", "name": "MWE identification"},
            "dataset": {
                "type": "parseme" if language in corpora else "custom",
                "name": corpora.get(language, "Own data"),
                "split": split,
            },
            "metrics": [
                {"type": "f1", "name": f"{label} F1", "value": round(100 * measure["f1"], 2)}
                for label, measure in measures
            ],
        }
        for split, language, measures in results
    ]
    if entries:
        metadata["model-index"] = [{"name": name.rpartition("/")[2], "results": entries}]
    return metadata
