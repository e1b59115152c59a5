import argparse
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from travis.categories import EDITION_2, NOT_MWE
from travis.commands import model_options
from travis.commands import options as shared
from travis.errors import InputError, TravisError, UsageError, require_extra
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
    from travis.review.next_steps import next_steps
    from travis.review.outputs import keeping_outputs
    from travis.review.store import FILE
    from travis.storage.workspace import exclusive

    if options.against and (len(options.inputs) != 1 or options.model):
        raise UsageError("--against takes one INPUT, and no --model")
    folder = Path(options.output)
    if any(Path(name).resolve() == folder.resolve() for name in options.inputs):
        raise UsageError(f"{folder} is the input; give the review a folder of its own as --output")
    with ExitStack() as stack:
        # The files can be written while another process serves the page.
        if not (options.export and (folder / FILE).exists()):
            stack.enter_context(exclusive(folder))
        store = _open_store(folder, options)
        changed = stack.enter_context(keeping_outputs(store, folder))
        if not options.export:
            from travis.server.review import create_app
            from travis.server.running import listen, run_app

            app = create_app(store, next_steps(folder, store.facts), changed.set)
            listener = stack.enter_context(listen(options.host, options.port))
            run_app(app, listener, options.host, options.allow_host)
    log.info("%(done)d of %(total)d sentences are confirmed", store.progress())


def _open_store(folder: Path, options: argparse.Namespace) -> Any:
    from travis.formats.paths import input_files
    from travis.review.next_steps import earlier_rounds, kept_options
    from travis.review.outputs import CORPUS, EXCLUDED
    from travis.review.store import FILE, Store, create_store

    files = input_files(options.inputs, options.output, tables=bool(options.column))
    files += [options.against] * bool(options.against)
    given = kept_options(vars(options))
    digests = [sha256_of(file) if Path(file).is_file() else file for file in files]
    if (folder / FILE).exists():
        store = Store(folder / FILE)
        if files and digests != store.facts["inputs"]:
            raise TravisError(
                f"{folder}: holds a review of other files; choose another --output, or leave "
                "the files out"
            )
        _check_options(folder, given, store.facts)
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
        "options": given,
    }

    def starts() -> Iterator[Any]:
        yield from _starts(files, options, facts)
        facts.update(earlier_rounds(options.model))

    create_store(folder / FILE, starts(), facts)
    return Store(folder / FILE)


def _check_options(folder: Path, given: dict[str, Any], facts: dict[str, Any]) -> None:
    """Its sentences were tagged when it began, so other options could have no effect."""
    if "options" not in facts:
        if given.keys() - {"device", "threads", "lang", "model"}:
            log.warning("%s goes on as it began; the options for tagging have no effect", folder)
        return
    began = {"lang": facts["lang"], **facts["options"]}
    for name in given.keys() - {"device", "threads"}:
        if str(given[name]).casefold() != str(began.get(name)).casefold():
            raise UsageError(
                f"{folder} began with another --{name.replace('_', '-')}; leave it out to go on, "
                "or choose another --output"
            )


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
    failed = 0
    for file in () if options.against else files:
        try:
            if model_options.has_own_mwes(file, options):
                threshold, language = options.threshold or 0.0, options.lang
                given = read_input(file, options.input_format, language)
                sentences = [with_canonical_forms(sentence, language) for sentence in given]
            else:
                model = model or model_options.open_model(options)
                language = model_options.language_of(file, model, options)
                given = model.read(file, options.input_format, language, column=options.column)
                sentences = list(model.stream(given, threshold=0, language=language))
                language = next((s.language for s in sentences), None) or model.text_language()
                threshold = model.threshold_for(language)
                categories.update(model.categories)
                is_resolved = language and (not facts["lang"] or facts["lang"].lower() == "auto")
                facts.update(lang=language if is_resolved else facts["lang"], model=options.model)
                own = facts["options"].get("model") if model.has_encoder else None
                facts["encoder"] = own or "ready"
        except InputError as error:
            if (failed := failed + 1) == len(files):
                raise
            log.error("%s", error)
            continue
        for number, sentence in enumerate(sentences, 1):
            categories.update(mwe.category for mwe in sentence.mwes)
            origin = sentence.block
            where = origin.places[0][1] + ", " if origin and origin.places else ""
            source = f"{file}, {where}sentence {(origin and origin.number) or number}"
            yield Start(source, sentence, *from_prediction(sentence, threshold))
    facts["categories"] = sorted(categories - {NOT_MWE} or EDITION_2)
