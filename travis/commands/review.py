import argparse
import logging
import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from travis.categories import EDITION_2
from travis.commands import model_options
from travis.commands import options as shared
from travis.errors import TravisError, UsageError, require_extra
from travis.hardware.process import claim_cores
from travis.support.files import sha256_of

log = logging.getLogger(__name__)

EXAMPLE = "travis review texts --lang EN --output my-review"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs", nargs="*", metavar="INPUT", help="without --model, a file's own MWEs are reviewed"
    )
    add("--output", required=True, metavar="DIR", help="a review that is there goes on")
    add("--against", metavar="FILE", help="a second annotation of INPUT, to adjudicate")
    add("--accept-agreed", action="store_true", help="confirm the sentences on which both agree")
    add("--export", action="store_true", help="only write the review's files, and serve no page")
    shared.add_address_arguments(parser, 0)
    shared.add_input_format_argument(parser)
    model_options.add_model_arguments(parser)


def run(options: argparse.Namespace) -> None:
    claim_cores(options.threads)
    if not options.export:
        require_extra("serve", "travis review", "fastapi", "uvicorn")
    from travis.review.outputs import keeping_outputs
    from travis.storage.workspace import exclusive

    if options.against and (len(options.inputs) != 1 or options.model):
        raise UsageError("--against takes one INPUT, and no --model")
    folder = Path(options.output)
    with ExitStack() as stack:
        stack.enter_context(exclusive(folder))
        store = _open_store(folder, options)
        changed = stack.enter_context(keeping_outputs(store, folder))
        if not options.export:
            from travis.server.review import create_app
            from travis.server.running import listen, run_app

            app = create_app(store, _commands(folder, store.facts), changed.set)
            listener = stack.enter_context(listen(options.host, options.port))
            run_app(app, listener, options.host, options.allow_host)
    log.info("%(done)d of %(total)d sentences are confirmed", store.progress())


def _open_store(folder: Path, options: argparse.Namespace) -> Any:
    from travis.formats.paths import input_files
    from travis.review.outputs import CORPUS, EXCLUDED
    from travis.review.store import FILE, Store, create_store

    files = input_files(options.inputs, options.output) + [options.against] * bool(options.against)
    digests = [sha256_of(file) if Path(file).is_file() else file for file in files]
    if (folder / FILE).exists():
        store = Store(folder / FILE)
        if files and digests != store.facts["inputs"]:
            raise TravisError(
                f"{folder}: holds a review of other files; choose another --output, or leave "
                "the files out"
            )
        return store
    if not files:
        raise UsageError(f"{folder} holds no review; give an INPUT to start one")
    for path in filter(Path.exists, (folder / CORPUS, folder / EXCLUDED)):
        raise TravisError(f"{path}: already exists; choose another --output")
    facts = {
        "inputs": digests,
        "lang": options.lang,
        "encoder": "ready",
        "model": None,
        "sides": {},
    }
    create_store(folder / FILE, _starts(files, options, facts), facts)
    return Store(folder / FILE)


def _starts(files: list[str], options: argparse.Namespace, facts: dict[str, Any]) -> Iterator[Any]:
    """`facts` gains what is learned on the way."""
    from travis.formats.inputs import read_input
    from travis.lexicon.expression_types import with_canonical_forms
    from travis.review.decisions import from_prediction, from_two
    from travis.review.store import Start
    from travis.scoring.submission import read_pairs

    categories: set[str] = set()
    model = None
    if options.against:
        facts["sides"] = {side: f"only in {file}" for side, file in zip("AB", files, strict=False)}
        for number, pair in enumerate(read_pairs(*files[:2]), 1):
            first, second = (with_canonical_forms(sentence, options.lang) for sentence in pair)
            categories.update(mwe.category for mwe in (*first.mwes, *second.mwes))
            yield Start(
                f"sentence {number}", first, *from_two(first, second, options.accept_agreed)
            )
    for file in () if options.against else files:
        first_read = (
            ()
            if options.model or file == "-"
            else read_input(file, options.input_format, options.lang)
        )
        if any(sentence.mwes for sentence in first_read):
            threshold, language = options.threshold or 0.0, options.lang
            given = read_input(file, options.input_format, language)
            sentences = (with_canonical_forms(sentence, language) for sentence in given)
        else:
            model = model or model_options.open_model(options)
            language = model.text_language(model_options.language_of(file, model, options))
            threshold, given = (
                model.threshold_for(language),
                model.read(file, options.input_format, language),
            )
            tagged = model.stream(given, threshold=0, language=language)
            sentences = (replace(sentence, language=language) for sentence in tagged)
            categories.update(model.categories)
            facts.update(lang=facts["lang"] or language, model=options.model)
            facts["encoder"] = options.model if options.model and model.has_encoder else "ready"
        for number, sentence in enumerate(sentences, 1):
            categories.update(mwe.category for mwe in sentence.mwes)
            yield Start(
                f"{file}, sentence {number}", sentence, *from_prediction(sentence, threshold)
            )
    facts["categories"] = sorted(categories or EDITION_2)


def _commands(folder: Path, facts: dict[str, Any]) -> dict[str, str]:
    from travis.review.outputs import CORPUS, EXCLUDED

    lang = ["--lang", facts["lang"]] if facts["lang"] else []
    model = [f"--model={facts['model']}"] if facts["model"] else []
    train = [f"--train={folder / CORPUS}", f"--encoder={facts['encoder']}", "--fit-dev"]
    return {
        "train": shlex.join(["travis", "train", *lang, *train, f"--output={folder / 'model'}"]),
        "exclude": shlex.join(
            ["travis", "predict", *lang, *model, f"--exclude={folder / EXCLUDED}", "INPUT"]
        ),
    }
