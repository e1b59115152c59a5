"""`run.json`: the settings, data, versions and scores of the run that made a model."""

import os
import platform
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from travis import __version__
from travis.corpora.editions import OFFICIAL_URL, Corpus
from travis.corpora.training_data import UNNAMED_LANGUAGE, TrainingData
from travis.scoring.scorer import Scores
from travis.storage.card import write_card
from travis.storage.model_folder import (
    LOCAL_PATHS,
    RECORD_VERSION,
    RUN_RECORD,
    ModelFolder,
    read_record,
    read_versioned,
)
from travis.support.files import sha256_of, write_json

_LIBRARIES = (
    "torch",
    "transformers",
    "tokenizers",
    "accelerate",
    "datasets",
    "scikit-learn",
    "numpy",
)
_HEADING = re.compile(r"^(?:#+ *(.+?)[ #]*|(.+)\n[-=]{3,} *)$", re.MULTILINE)


def new_record(
    identity: dict[str, Any], data: TrainingData, facts: dict[str, Any]
) -> dict[str, Any]:
    return {
        "format_version": RECORD_VERSION,
        **identity,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "corpora": _credits(data),
        "held_out": [part.name or part.language for part in data.parts if part.held_out],
        "versions": {
            "travis": __version__,
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in _LIBRARIES},
        },
        "scores": {},
        **facts,
    }


def _credits(data: TrainingData) -> list[dict[str, Any]]:
    """A licence that a mix states is kept as `terms`, and settles what the README leaves open."""
    return [
        _credit(part.corpus) | ({"terms": part.licence} if part.licence else {})
        for part in data.parts
        if part.corpus
    ]


def _credit(corpus: Corpus) -> dict[str, Any]:
    """Authors and licence in the words of the corpus's own README."""
    readme = corpus.readme.read_text("utf-8", "replace") if corpus.readme.is_file() else ""
    headings = list(_HEADING.finditer(readme))
    ends = [heading.start() for heading in headings[1:]] + [len(readme)]

    def section(topic: str) -> str:
        found = (
            readme[heading.end() : end].strip("-= \n")
            for heading, end in zip(headings, ends, strict=False)
            if re.search(topic, heading[1] or heading[2], re.IGNORECASE)
        )
        return "\n\n".join(found)[:3000]

    site = OFFICIAL_URL.replace("/raw/", "/tree/")
    return {
        "language": corpus.language,
        "edition": corpus.edition,
        "url": f"{site}/{corpus.remote_folder}" if corpus.is_official else None,
        # A README without such a section opens with who made the corpus.
        "authors": section("author|credit|contributor")
        or readme[: ends[0] if not headings else headings[0].start()].strip()[:3000],
        "licence": section("licen[cs]"),
    }


def base_model_of(model: ModelFolder) -> str | None:
    """The pretrained encoder that a line of runs began with."""
    record = read_record(model.path) if model.has(RUN_RECORD) else {}
    return record.get("base_model") or model.manifest.provenance.get("encoder")


def inherited_corpora(parents: Iterable[Path], data: TrainingData) -> list[dict[str, Any]]:
    """The credits of the further corpora that reach a model through those it learns from."""
    records = [read_record(path) for path in parents if (path / RUN_RECORD).is_file()]
    known = _credits(data)
    direct = len(known)
    for record in records:
        for credit in (*record.get("corpora", []), *record.get("inherited_corpora", [])):
            if not any(credit.items() <= other.items() for other in known):
                known.append(credit)
    return known[direct:]


def write_local_paths(folder: Path, data: TrainingData) -> None:
    """Where the data lies on this machine. Kept apart from the record, which is published."""
    paths = {
        facts["sha256"]: os.path.abspath(p) for p, facts in data.files if p and facts["sha256"]
    }
    held = {part.language: part.held_out_indexes for part in data.parts if part.held_out}
    content = {"format_version": RECORD_VERSION, "paths": paths, "held_out": held}
    write_json(folder / LOCAL_PATHS, content, indent=None)


def find_data(folder: Path) -> TrainingData | None:
    """A run's train and dev sentences as it split them, if its files are here and unchanged."""
    if not (folder / LOCAL_PATHS).is_file():
        return None
    record = read_record(folder)
    local = read_versioned(folder / LOCAL_PATHS, RECORD_VERSION)
    known = local["paths"]
    if any(facts["role"] == "mix" for facts in record["data"]):
        return None
    files: dict[str, dict[str, list[Path]]] = {}
    for facts in record["data"]:
        if facts["role"] in ("train", "dev"):
            path = Path(known.get(facts["sha256"], ""))
            if not path.is_file() or sha256_of(path) != facts["sha256"]:
                return None
            files.setdefault(facts["language"], {}).setdefault(facts["role"], []).append(path)
    data = TrainingData()
    for language, roles in files.items():
        part = data.add(language, roles["train"], roles.get("dev"))
        if language in local.get("held_out", {}):
            part.set_aside(local["held_out"][language])
    if record["held_out"]:  # release 1 kept no indexes
        data.hold_out(record["settings"]["held_out"], record["seed"])
    return data


def add_scores(folder: Path, gold: Path, scores: Scores) -> None:
    """Enter scores on a further gold file, under its name, in a model's record and card."""
    languages, record = ModelFolder(folder).manifest.languages, read_record(folder)
    named = gold.resolve().parent.name.upper()
    language = named if named in languages else "+".join(languages) or UNNAMED_LANGUAGE
    if ModelFolder(folder).manifest.by_language:  # a mix may have several corpora of a language
        language = "/".join(gold.resolve().parts[-3:-1])
    split = gold.name.partition(".")[0]
    # The run's own dev scores are kept.
    record["scores"].setdefault("dev file" if split == "dev" else split, {})[language] = (
        scores.to_dict()
    )
    write_json(folder / RUN_RECORD, record)
    write_card(folder, folder.resolve().name)
