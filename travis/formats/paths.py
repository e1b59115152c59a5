"""Which files a batch of inputs names, and where each one's output goes."""

import os
from collections.abc import Sequence
from pathlib import Path

from travis.errors import InputError, UsageError
from travis.files import STANDARD_STREAM
from travis.formats.inputs import TABLE_SUFFIXES, uncompressed_name

_INPUT_SUFFIXES = (*TABLE_SUFFIXES, ".txt")


def plan_outputs(
    inputs: Sequence[str], output: str | None, output_format: str
) -> list[tuple[str, str | None]]:
    """Each input file with its output file; None is standard output."""
    files = [file for name in inputs for file in _files_of(name, output)]
    files = list({os.path.abspath(file): file for file in files}.values())
    if output is None or output == STANDARD_STREAM:
        return [(file, None) for file in files]
    one_file = len(inputs) == 1 and not os.path.isdir(inputs[0])
    if one_file and not os.path.isdir(output) and not output.endswith(os.sep):
        return [(files[0], output)]
    if STANDARD_STREAM in files:
        raise UsageError("standard input has no name to give its output; make --output a file")
    if os.path.isfile(output):
        raise UsageError(f"{output} is a file, and several inputs need a folder as --output")
    absolute = [os.path.abspath(name) for name in inputs]
    base = os.path.commonpath([p if os.path.isdir(p) else os.path.dirname(p) for p in absolute])
    sources: dict[Path, str] = {}
    for file in files:
        target = Path(output, _output_name(Path(os.path.relpath(file, base)), output_format))
        if target in sources:
            raise UsageError(f"{sources[target]} and {file} would both go to {target}; rename one")
        sources[target] = file
    read = {os.path.realpath(file) for file in files}
    for target, file in sources.items():
        if os.path.realpath(target) in read and os.path.realpath(target) != os.path.realpath(file):
            raise UsageError(f"the output of {file} would replace the input {target}")
    return [(file, str(target)) for target, file in sources.items()]


def _files_of(name: str, output: str | None) -> list[str]:
    if name == STANDARD_STREAM or not os.path.isdir(name):
        return [name]
    folder = Path(name)
    # An output folder inside the input folder holds no input.
    skipped = Path(output).resolve() if output else None
    if skipped and (skipped == folder.resolve() or not skipped.is_relative_to(folder.resolve())):
        skipped = None
    files = [
        str(path)
        for path in sorted(folder.rglob("*"))
        if uncompressed_name(path).suffix.lower() in _INPUT_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (skipped and path.resolve().is_relative_to(skipped))
    ]
    if not files:
        raise InputError(
            f"no file in it ends in {', '.join(_INPUT_SUFFIXES)}; name the files", name
        )
    return files


def _output_name(relative: Path, output_format: str) -> Path:
    plain = uncompressed_name(relative)
    stem = plain.stem if plain.suffix.lower() in _INPUT_SUFFIXES else plain.name
    if stem.lower().endswith(".blind"):
        stem = stem[: -len("blind")] + "system"  # the shared task's name for a submission
    return plain.with_name(f"{stem}.{output_format}")
