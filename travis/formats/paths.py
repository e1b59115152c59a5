"""Which files a batch of inputs names, and where each one's output goes."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path

from travis.errors import InputError, UsageError
from travis.formats.inputs import format_by_suffix, writer_of
from travis.support.files import STANDARD_STREAM, PathLike, uncompressed_name
from travis.support.registry import FORMATS

log = logging.getLogger(__name__)

_ABOUT_A_CORPUS = re.compile(
    r"([a-z]{2,3}[-_.])?(read_?me|licen[cs]e|copying|notice|changelog|authors|citation)([-_.].*)?",
    re.IGNORECASE,
)
_NAMED_FILES = 12


def files_in(folder: PathLike, *, text: bool, skip: PathLike | None = None) -> list[str]:
    """Those of a known format, at any depth. `skip` is an output folder, which holds no input."""
    root, skipped = Path(folder), Path(skip).resolve() if skip else None
    if skipped and (skipped == root.resolve() or not skipped.is_relative_to(root.resolve())):
        skipped = None
    files = [
        str(path)
        for path in sorted(root.rglob("*"))
        if format_by_suffix(path) not in ((None,) if text else (None, "text"))
        and not (format_by_suffix(path) == "text" and _ABOUT_A_CORPUS.fullmatch(path.stem))
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
        and not (skipped and path.resolve().is_relative_to(skipped))
    ]
    if not files:
        names = (name for name in FORMATS if text or name != "text")
        suffixes = dict.fromkeys(suffix for name in names for suffix in FORMATS[name].suffixes)
        raise InputError(f"no file in it ends in {', '.join(suffixes)}; name the files", folder)
    return files


def annotated_files(path: PathLike, split: str | None = None) -> list[str]:
    """A file, or a folder's. Of a corpus's folder only `split`, so never test for train."""
    if path == STANDARD_STREAM or not os.path.isdir(path):
        return [str(path)]
    files = files_in(path, text=False)
    splits = [Path(file).name.lower().partition(".")[0] for file in files]
    if split and "train" in splits:
        return [file for file, name in zip(files, splits, strict=True) if name == split]
    return files


def input_files(
    inputs: Sequence[str], output: str | None = None, *, text: bool = True
) -> list[str]:
    files = []
    for name in inputs:
        if name == STANDARD_STREAM or not os.path.isdir(name):
            files.append(name)
            continue
        found = files_in(name, text=text, skip=output)
        files += found
        names = [os.path.relpath(file, name) for file in found[:_NAMED_FILES]]
        more = f" and {len(found) - len(names)} more" * (len(found) > len(names))
        log.info("%s: taking %s%s", name, ", ".join(names), more)
    return list({os.path.abspath(file): file for file in files}.values())


def plan_outputs(
    inputs: Sequence[str],
    output: str | None,
    output_format: str,
    suffix: str | None = None,
    *,
    text: bool = True,
) -> list[tuple[str, str | None]]:
    """Each input file with its output file; None is standard output."""
    suffix = suffix or next(iter(writer_of(output_format).suffixes), f".{output_format}")
    files = input_files(inputs, output, text=text)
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
        target = Path(output, f"{output_stem(Path(os.path.relpath(file, base)))}{suffix}")
        if target in sources:
            raise UsageError(f"{sources[target]} and {file} would both go to {target}; rename one")
        sources[target] = file
    read = {os.path.realpath(file) for file in files}
    for target, file in sources.items():
        if os.path.realpath(target) in read and os.path.realpath(target) != os.path.realpath(file):
            raise UsageError(f"the output of {file} would replace the input {target}")
    return [(file, str(target)) for target, file in sources.items()]


def output_stem(relative: Path) -> Path:
    plain = uncompressed_name(relative)
    stem = plain.stem if format_by_suffix(plain) else plain.name
    if stem.lower().endswith(".blind"):
        stem = stem[: -len("blind")] + "system"  # the shared task's name for a submission
    return plain.with_name(stem)
