"""What each ready model is, from its package alone."""

import json
from typing import Any

from travis.ready import build_of, names, shelf
from travis.ready.package import Package, read_packed
from travis.storage.card import is_non_commercial
from travis.storage.model_folder import CARD, MANIFEST, RUN_RECORD


def describe_models() -> dict[str, dict[str, Any]]:
    return {name: _describe(name) for name in names()}


def _describe(name: str) -> dict[str, Any]:
    folder = shelf() / name
    package = Package.read(folder)
    manifest, record = (json.loads(read_packed(folder, file)) for file in (MANIFEST, RUN_RECORD))
    non_commercial = is_non_commercial(record)
    return {
        "summary": package.summary,
        "build": build_of(name),
        "base": package.base,
        "revision": package.revision,
        "languages": sorted(manifest["languages"]),
        "categories": manifest["categories"],
        "terms": "non-commercial use only" if non_commercial else "any use, with credit",
        "test_f1": {c: s["mwe"]["f1"] for c, s in record["scores"].get("test", {}).items()},
        "corpora": [*record["corpora"], *record.get("inherited_corpora", [])],
        "card": str(folder / CARD),
    }
