"""Find multiword expressions in text. The names in `__all__` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from travis.errors import InputError, ModelError, TravisError
    from travis.formats.cupt.reader import read_cupt
    from travis.formats.cupt.writer import write_cupt
    from travis.integrations.hf_datasets import load_dataset
    from travis.integrations.hf_metric import load_metric
    from travis.loading import load
    from travis.scoring.scorer import Scores, score
    from travis.sentence import MWE, Sentence, Token
    from travis.systems.identifier import Identifier

__version__ = "0.1.0"

__all__ = [
    "MWE",
    "Identifier",
    "InputError",
    "ModelError",
    "Scores",
    "Sentence",
    "Token",
    "TravisError",
    "load",
    "load_dataset",
    "load_metric",
    "read_cupt",
    "score",
    "write_cupt",
]

# Imported on first use, so that `import travis` and `travis --help` stay instant.
_HOMES = {
    "MWE": "sentence",
    "Identifier": "systems.identifier",
    "InputError": "errors",
    "ModelError": "errors",
    "Scores": "scoring.scorer",
    "Sentence": "sentence",
    "Token": "sentence",
    "TravisError": "errors",
    "load": "loading",
    "load_dataset": "integrations.hf_datasets",
    "load_metric": "integrations.hf_metric",
    "read_cupt": "formats.cupt.reader",
    "score": "scoring.scorer",
    "write_cupt": "formats.cupt.writer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'travis' has no attribute {name!r}")
    return getattr(import_module(f"travis.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
