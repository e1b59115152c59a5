"""A model on disk: `travis.json` and the files beside it."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict
from safetensors import numpy as safe_numpy

from travis.errors import ModelError, TravisError, summarise
from travis.files import read_json, write_json

FORMAT_VERSION = 1
RECORD_VERSION = 1
MANIFEST = "travis.json"
RUN_RECORD = "run.json"
CARD = "README.md"
# These two stay on the machine that trained the model.
LOCAL_PATHS = "local.json"
DEV_LOGITS = "dev_logits.safetensors"


class Stored(BaseModel):
    """A part of a model that is kept as JSON."""

    model_config = ConfigDict(allow_inf_nan=False)


class Manifest(Stored):
    """The content of `travis.json`. It names no path: each system knows its own files."""

    format_version: int = FORMAT_VERSION
    system: str
    languages: list[str] = []
    categories: list[str] = []
    threshold: float = 0.0
    settings: dict[str, Any] = {}
    # For the encoder: the tag scheme, and how words become subwords and logits MWEs.
    tags: dict[str, Any] | None = None
    subwords: dict[str, Any] | None = None
    decoding: dict[str, Any] | None = None
    contractions: dict[str, list[str]] = {}
    provenance: dict[str, Any] = {}
    checksums: dict[str, int] = {}


def checksum(path: Path) -> int:
    """A guard against damage, not against tampering; fast enough for every load."""
    value = 0
    with path.open("rb") as stream:
        while piece := stream.read(1 << 20):
            value = zlib.crc32(piece, value)
    return value


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Seal a folder whose system has written its files."""
    checksums = {path.name: checksum(path) for path in sorted(folder.glob("*.safetensors"))}
    write_json(folder / MANIFEST, manifest.model_copy(update={"checksums": checksums}).model_dump())


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    path.write_bytes(safe_numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()}))


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A JSON file of ours, unless a later release wrote it."""
    with reading(path):
        content: dict[str, Any] = read_json(path)
        if content["format_version"] > newest:
            raise ModelError(
                f"{path}: written in format {content['format_version']} by a newer release; "
                f"this one reads up to format {newest}. Upgrade travis"
            )
        return content


def read_record(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / RUN_RECORD, RECORD_VERSION)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a stored file is opened means that it is damaged."""
    try:
        yield
    except (TravisError, MemoryError):
        raise
    except Exception as error:
        raise damaged(path, summarise(error)) from error


def damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"{path}: damaged ({cause}); copy, download or train the model again")


class ModelFolder:
    def __init__(self, path: Path) -> None:
        if not (path / MANIFEST).is_file():
            raise ModelError(
                f"{path}: not a travis model, since it has no {MANIFEST}; "
                "give the folder that 'travis train' wrote"
            )
        self.path = path
        with reading(path / MANIFEST):
            self.manifest = Manifest.model_validate(read_versioned(path / MANIFEST, FORMAT_VERSION))

    def file(self, name: str) -> Path:
        path = self.path / name
        if not path.is_file():
            raise damaged(path, "the file is missing")
        if name in self.manifest.checksums and checksum(path) != self.manifest.checksums[name]:
            raise damaged(path, "its checksum is not the one it was saved with")
        return path

    def json(self, name: str) -> Any:
        with reading(self.path / name):
            return read_json(self.file(name))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        with reading(self.path / name):
            return safe_numpy.load_file(self.file(name))
