"""The commands that carry a review into a model, and that model into the next review."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from travis.review.outputs import CORPUS, EXCLUDED
from travis.review.store import FILE, Store
from travis.support.shell import join_command

MODEL = "model"
# Of the options that a review began with, those that the new model is run with too. Its own
# threshold and categories are other ones.
_LISTS = ("lexicon", "dictionary", "exclude")
_VALUES = (
    "list_column",
    "list_encoding",
    "column",
    "encoding",
    "input_format",
    "device",
    "threads",
)


def earlier_rounds(model: str | None) -> dict[str, Any]:
    """What a review takes over if its model came from another review."""
    folder = Path(model or "").absolute().parent
    if not (model and Path(model).name == MODEL and (folder / FILE).is_file()):
        return {}
    facts = Store(folder / FILE).facts
    corpora = [*facts.get("earlier", []), str(folder / CORPUS)]
    return {"earlier": corpora, "encoder": facts["encoder"]}


def next_steps(folder: Path, facts: Mapping[str, Any]) -> dict[str, str]:
    """Each round trains on all the rounds so far, from the same encoder, so none is forgotten."""
    folder, options = folder.absolute(), facts.get("options", {})
    lang = [f"--lang={facts['lang']}"] if facts["lang"] else []
    corpora = [f"--train={path}" for path in (*facts.get("earlier", []), folder / CORPUS)]
    start = f"--encoder={facts['encoder']}"
    train = [
        "train",
        *lang,
        *corpora,
        start,
        "--fit-dev",
        "--overwrite",
        f"--output={folder / MODEL}",
    ]
    lists = [f"--{name}={path}" for name in _LISTS for path in options.get(name, [])]
    flags = [*lists, f"--exclude={folder / EXCLUDED}"]
    flags += [
        f"--{n.replace('_', '-')}={options[n]}"
        for n in _VALUES
        if options.get(n) not in (None, "auto")
    ]
    tagging = [*lang, f"--model={folder / MODEL}", *flags]
    stem = re.sub(r"-\d+$", "", folder.name) if facts.get("earlier") else folder.name
    following = folder.with_name(f"{stem}-{len(facts.get('earlier', [])) + 2}")
    named = [flag for flag in flags if flag.startswith(("--lexicon", "--dictionary", "--list-"))]
    sheet = [folder / CORPUS, *lang, *named, "--overwrite", f"--output={folder / 'reviewed.xlsx'}"]
    steps: dict[str, list[Any]] = {
        "train": train,
        "exclude": ["predict", *tagging, "INPUT"],
        "again": ["review", *tagging, f"--output={following}", "INPUT"],
        "export": ["extract", *sheet],
    }
    return {name: join_command(["travis", *words]) for name, words in steps.items()}


def kept_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that decide what a review shows, with paths that hold in any folder."""

    def anchored(value: Any) -> Any:
        return os.path.abspath(value) if value and os.path.exists(value) else value

    deciding = ("lang", "categories", "threshold", "revision", "literal", "no_builtin_dictionary")
    kept = {name: given.get(name) for name in (*_VALUES, *deciding, "accept_agreed")}
    kept |= {name: [anchored(path) for path in given[name]] for name in _LISTS}
    kept["model"] = anchored(given["model"])
    return {name: value for name, value in kept.items() if value or isinstance(value, float)}
