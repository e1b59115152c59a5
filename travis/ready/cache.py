"""Each ready model as a whole folder in the user's cache, built once."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from travis.errors import ModelError, TravisError, summarise
from travis.hardware.processor import cpu_instructions, has_bf16_instructions, has_int8_instructions
from travis.ready import build_of, shelf
from travis.ready.package import BASE_FILES, Package, unpack
from travis.sentence import Sentence
from travis.storage.model_folder import EXPORT_RECORD, MANIFEST, ModelFolder
from travis.support.files import cache_folder
from travis.systems.identifier import Identifier
from travis.systems.load_options import LoadOptions

log = logging.getLogger(__name__)

# Marks a folder whose export failed, so that it is not tried on every start.
_NO_EXPORT = "no-export"


def cached_folder(name: str, build: str | None = None) -> Path:
    return cache_folder() / "ready" / f"{name}-{build or build_of(name)}"


def earlier_build(name: str, build: str) -> Path:
    """For an unfinished run, whose checkpoints hold only the weights that it changed."""
    folder = cached_folder(name, build)
    if not (folder / MANIFEST).exists():
        raise ModelError(
            f"this run began with another release's {name}, and {folder} is gone. Load {name} "
            "once with that release, or start again with --overwrite in place of --resume"
        )
    log.info("%s: going on with the build that this run began with, in %s", name, folder)
    return folder


def open_ready(
    name: str, options: LoadOptions, load: Callable[[ModelFolder, LoadOptions], Identifier]
) -> Identifier:
    folder, options = prepare(name, options)
    return load(ModelFolder(folder), options)


def prepare(name: str, options: LoadOptions) -> tuple[Path, LoadOptions]:
    """The model's folder, and the options with the fastest back end for this processor."""
    folder, hardware = cached_folder(name), options.hardware
    if not (folder / MANIFEST).exists():
        with _locked(folder):
            _build(name, folder)
    if options.backend == "auto" and hardware.precision == "auto" and hardware.is_cpu:
        bf16_wins = has_bf16_instructions() and not has_int8_instructions()
        can_export = all(map(find_spec, ("onnx", "onnxruntime")))
        if can_export and not bf16_wins and _export(folder, "int8", hardware.threads):
            options = replace(options, backend="onnx")
        else:
            precision = "bf16" if has_bf16_instructions() else "fp32"
            options = LoadOptions("torch", replace(hardware, precision=precision))
        choice = "int8" if options.backend == "onnx" else options.hardware.precision
        log.info("%s: in %s on the CPU (%s)", name, choice, " ".join(cpu_instructions()) or "plain")
    elif options.backend.startswith("onnx"):
        _export(folder, "fp32" if options.backend == "onnx-fp32" else "int8", hardware.threads)
    return folder, options


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Another process waits, and then finds the work done."""
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        yield


def _build(name: str, folder: Path) -> None:
    if (folder / MANIFEST).exists():
        return
    log.info("%s: preparing it in %s, which is done once", name, folder)
    base = fetch_base(Package.read(shelf() / name))
    staging = folder.with_name(f".{folder.name}.part")
    for leftover in (staging, folder):
        shutil.rmtree(leftover, ignore_errors=True)
    staging.mkdir()
    try:
        unpack(shelf() / name, base, staging)
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    # Another environment may be running from one, so they are the user's to delete.
    for other in sorted(set(folder.parent.glob(f"{name}-{'[0-9a-f]' * 12}")) - {folder}):
        log.info("%s holds another release's %s; delete it if you no longer use that", other, name)


def fetch_base(package: Package) -> dict[str, Path]:
    from huggingface_hub import hf_hub_download

    try:
        return {
            name: Path(hf_hub_download(package.base, name, revision=package.revision))
            for name in BASE_FILES
        }
    except Exception as error:
        raise ModelError(
            f"cannot fetch the base encoder {package.base} ({summarise(error)[:120]}). With a "
            f"connection, run: hf download {package.base} {' '.join(BASE_FILES)} --revision "
            f"{package.revision}. On another machine, copy its ~/.cache/huggingface here afterwards"
        ) from error


def _export(folder: Path, variant: str, threads: int | None) -> bool:
    def is_settled() -> bool:
        exported = (folder / EXPORT_RECORD).exists() and (folder / f"model.{variant}.onnx").exists()
        return exported or (folder / _NO_EXPORT).exists()

    if not is_settled():
        with _locked(folder):
            if not is_settled():
                _write_export(folder, sorted({"int8", variant}), threads)
    return not (folder / _NO_EXPORT).exists()


def _write_export(folder: Path, variants: list[str], threads: int | None) -> None:
    from travis.systems.tagger.export import export_model

    log.info("exporting it to ONNX, which is done once")
    lines = Path(__file__).with_name("check.txt").read_text("utf-8").splitlines()
    check = [Sentence.from_words(line.split()) for line in lines]
    try:
        export_model(ModelFolder(folder), check, variants, threads, by_mwes=False)
    except TravisError as error:
        log.warning("%s", error)
        (folder / _NO_EXPORT).touch()
