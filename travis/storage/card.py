"""The model card, written from the run's own record."""

import json
import re
from pathlib import Path
from typing import Any

import jinja2
from huggingface_hub import EvalResult, ModelCardData
from langcodes import tag_is_valid

from travis.language.facts import base_code
from travis.storage.model_folder import CARD, ModelFolder, read_record, reading
from travis.support.files import write_text
from travis.support.registry import SYSTEMS
from travis.support.tables import escape, markdown_table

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
            (split, language, _measures(scores, by_category=not manifest.by_language))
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
            front_matter=_metadata(record, name, results).to_yaml(),
            name=name,
            # A JSON string is a Python string too; a backtick could close the code block.
            quoted_name=json.dumps(name, ensure_ascii=False).replace("`", "\\x60"),
            description=SYSTEMS[manifest.system].description,
            limits=SYSTEMS[manifest.system].limits(record["settings"]),
            manifest=manifest,
            language=""
            if not manifest.by_language
            else f", lang={json.dumps(manifest.languages[0])}",
            record=record,
            corpora=corpora,
            inherited=inherited,
            non_commercial=is_non_commercial(record),
            files=[["Role", "File", "Language", "Sentences", "Words", "MWEs", "SHA-256"], *files],
            settings=[["Setting", "Value"], *record["settings"].items()],
            results=[(split, language, _rows(measures)) for split, language, measures in results],
        )


def _measures(scores: dict[str, Any], by_category: bool) -> list[tuple[str, dict[str, Any]]]:
    """For the many corpora of a mix, the categories' rows would bury the rest."""
    shown = ("unseen", "discontinuous")
    return [
        ("MWE-based", scores["mwe"]),
        ("Token-based", scores["token"]),
        *(
            (name.title(), scores["breakdowns"][name])
            for name in shown
            if name in scores["breakdowns"]
        ),
        *((name, each["mwe"]) for name, each in scores["categories"].items() if by_category),
    ]


def _rows(measures: list[tuple[str, dict[str, Any]]]) -> list[list[Any]]:
    return [["Measure", "Precision", "Recall", "F1", "Gold"]] + [
        [name, *(f"{100 * m[key]:.1f}" for key in ("precision", "recall", "f1")), m["gold"]]
        for name, m in measures
    ]


def is_non_commercial(record: dict[str, Any]) -> bool:
    """By each corpus's stated terms, or without any by its README."""
    corpora = [*record["corpora"], *record.get("inherited_corpora", [])]
    stated = {(c["edition"], c["language"]): c["terms"] for c in corpora if "terms" in c}
    terms = (stated.get((c["edition"], c["language"]), c["licence"]) for c in corpora)
    return any(map(_NON_COMMERCIAL.search, terms))


def _metadata(record: dict[str, Any], name: str, results: list[Any]) -> ModelCardData:
    corpora = {c["language"]: f"PARSEME {c['edition']} {c['language']}" for c in record["corpora"]}
    entries = [
        EvalResult(
            task_type="token-classification",
            task_name="MWE identification",
            dataset_type="parseme" if part.rpartition("/")[2] in corpora else "custom",
            dataset_name=corpora.get(part, part if "/" in part else "Own data"),
            dataset_split=split,
            dataset_config=part,
            metric_type="f1",
            metric_name=f"{label} F1",
            metric_value=round(100 * measure["f1"], 2),
        )
        for split, part, measures in results
        for label, measure in measures
    ]
    # The Hub refuses a card with any language but an ISO code.
    codes = dict.fromkeys(base_code(code).lower() for code in record["languages"])
    encoder = record.get("base_model") or record["encoder"]
    # No `license`: the corpora mix several, and a guess could grant what they do not.
    return ModelCardData(
        library_name="travis",
        pipeline_tag="token-classification",
        tags=["multiword-expressions", "parseme", f"travis-{record['system']}"],
        language=[code for code in codes if len(code) in (2, 3) and tag_is_valid(code)] or None,
        base_model=encoder if encoder and "/" in encoder and ":" not in encoder else None,
        model_name=name.rpartition("/")[2] if entries else None,
        eval_results=entries or None,
    )
