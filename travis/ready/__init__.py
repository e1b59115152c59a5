"""The ready models, which ship as changes to a base encoder."""

import os
from pathlib import Path

from travis.files import PathLike, sha256_of


def shelf() -> Path:
    """The folder of packed models, one to a subfolder."""
    return Path(os.environ.get("TRAVIS_READY") or Path(__file__).with_name("models"))


def names() -> list[str]:
    return sorted(path.parent.name for path in shelf().glob("*/package.json"))


def build_of(name: str) -> str:
    """What tells this release's model from another's of the same name."""
    return sha256_of(shelf() / name / "package.json")[:12]


def is_ready(model: PathLike) -> bool:
    """A model's folder of the same name wins over a ready model."""
    return isinstance(model, str) and model in names() and not Path(model, "travis.json").exists()
