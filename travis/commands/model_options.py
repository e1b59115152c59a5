"""What the commands that tag share: choosing a model and lists, and reporting on those."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from travis.commands import options as shared
from travis.errors import UsageError
from travis.hardware.devices import BACKENDS
from travis.hardware.process import claim_cores, thread_count
from travis.support.files import refuse_to_replace, write_text

if TYPE_CHECKING:
    from travis.systems.identifier import Identifier

log = logging.getLogger(__name__)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="NAME|DIR|HUB_ID", help="default: ready; see 'travis models'")
    add("--revision", metavar="REV", help="a branch, tag or commit on the Hub")
    add("--lang", metavar="CODE", help="the input's language, such as EN")
    add(
        "--categories", metavar="LIST", help="all, a group such as verbal, or names such as VID,IRV"
    )
    add("--threshold", type=shared.probability, metavar="P", help="higher gives fewer, surer MWEs")
    lists: dict = {"action": "append", "default": [], "metavar": "FILE"}
    add("--lexicon", **lists, help="a list of expressions, every match of which is marked")
    shared.add_dictionary_argument(parser)
    add("--exclude", **lists, help="a list of expressions never to mark")
    add("--backend", choices=BACKENDS, default="auto")
    shared.add_hardware_arguments(parser)


def add_unmatched_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--unmatched", metavar="FILE", help="write the entries that never matched")


def open_model(options: argparse.Namespace) -> "Identifier":
    claim_cores(options.threads)
    from travis.loading import load

    lists = [*options.lexicon, *options.dictionary, *options.exclude]
    if unmatched := getattr(options, "unmatched", None):
        if not (options.lexicon or options.dictionary):
            raise UsageError("--unmatched goes with --lexicon or --dictionary")
        refuse_to_replace(unmatched, lists, options.overwrite)
    model = load(
        options.model or "ready",
        revision=options.revision,
        backend=options.backend,
        lang=options.lang,
        categories=options.categories,
        device=options.device,
        precision=options.precision,
        threads=thread_count(),
    )
    if options.threshold is not None:
        model.threshold = options.threshold
    for path in options.lexicon:
        model.add_lexicon(path)
    for source in options.dictionary:
        model.add_dictionary(source)
    for path in options.exclude:
        model.exclude(path)
    model.predict([])  # a mistyped category is refused here, and not once for each file
    return model


def language_of(path: str, model: "Identifier") -> str | None:
    """Without --lang, a model of a mix takes it from a folder such as FR/."""
    folder = Path(path).absolute().parent.name
    return folder if not model.language and folder in model.manifest.by_language else None


def report_on_lists(model: "Identifier", options: argparse.Namespace) -> None:
    lists = {"lexicon": model.lists.marked, "dictionary": model.lists.dictionary}
    lists = {name: entries for name, entries in lists.items() if getattr(options, name)}
    for name, entries in lists.items():
        level = logging.INFO if entries.matched else logging.WARNING
        log.log(level, "--%s: %d of %d entries matched", name, len(entries.matched), len(entries))
    if options.exclude:
        excluded = model.lists.excluded
        log.info("--exclude: %d of %d entries matched", len(excluded.matched), len(excluded))
    if options.unmatched:
        from travis.support.tables import inert

        texts = (entry.text for entries in lists.values() for entry in entries.unmatched())
        write_text(options.unmatched, (f"{inert(text)}\n" for text in texts))
