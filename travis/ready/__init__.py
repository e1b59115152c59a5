"""The ready models, which ship as changes to a base encoder."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from travis.support.files import PathLike, sha256_of

# On the shelf: the builds of the release whose checkpoints did not name theirs.
FIRST_BUILDS = "first-builds.json"


def shelf() -> Path:
    """The folder of packed models, one to a subfolder."""
    return Path(os.environ.get("TRAVIS_READY") or Path(__file__).with_name("models"))


def names() -> list[str]:
    return sorted(path.parent.name for path in shelf().glob("*/package.json"))


def build_of(name: str) -> str:
    """What tells this release's model from another's of the same name."""
    return sha256_of(shelf() / name / "package.json")[:12]


def builds_for(
    models: Iterable[PathLike | None], unfinished: Mapping[str, Any] | None
) -> dict[str, str]:
    """Those that a run takes: this release's, unless it began with others."""
    began: Mapping[str, str] = {}
    if unfinished and "ready_builds" in unfinished:
        began = unfinished["ready_builds"]
    elif unfinished and (shelf() / FIRST_BUILDS).exists():
        began = json.loads((shelf() / FIRST_BUILDS).read_bytes())
    used = (str(model) for model in models if model and is_ready(model))
    return {name: began.get(name) or build_of(name) for name in used}


def is_ready(model: PathLike) -> bool:
    """A model's folder of the same name wins over a ready model."""
    return isinstance(model, str) and model in names() and not Path(model, "travis.json").exists()
