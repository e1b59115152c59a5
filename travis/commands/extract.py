import argparse
import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from travis.commands import model_options
from travis.commands import options as shared
from travis.errors import InputError, UsageError
from travis.hardware.process import claim_cores
from travis.support.files import claim_output, refuse_shared_paths

if TYPE_CHECKING:
    from travis.sentence import Sentence
    from travis.systems.identifier import Identifier

log = logging.getLogger(__name__)

EXAMPLE = "travis extract book.epub --output book.html"
# The other fields of a table's rows are those of its first sentences.
_FIELD_SENTENCES = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="without --model, a file's own MWEs are taken")
    add(
        "--output",
        required=True,
        metavar="FILE",
        help=".csv, .tsv, .xlsx, .html for a reading copy or .apkg for Anki; - is CSV on "
        "standard output",
    )
    add("--types", action="store_true", help="a row for each expression; a workbook has both")
    add(
        "--reference",
        action="extend",
        nargs="+",
        default=[],
        metavar="INPUT",
        help="other texts, against which keyness ranks what is typical of these",
    )
    shared.add_input_format_argument(parser)
    model_options.add_model_arguments(parser)
    model_options.add_unmatched_argument(parser)
    shared.add_overwrite_argument(parser)


def run(options: argparse.Namespace) -> int:
    claim_cores(options.threads)
    from travis.extraction.extractor import Extractor, kind_of_output
    from travis.formats.paths import input_files

    kind, tables = kind_of_output(options.output), bool(options.column)
    if options.reference and (kind in (".html", ".apkg") or not (options.types or kind == ".xlsx")):
        raise UsageError("--reference goes with a workbook, or with --types and CSV")
    files = input_files(options.inputs, options.output, tables=tables)
    others = input_files(options.reference, options.output, tables=tables)
    refuse_shared_paths([options.output], [*files, *others])
    model_options.check_outputs(options, [*files, *others], [options.output])
    with claim_output(options.output, files, options.overwrite):
        annotated = {file for file in files if model_options.has_own_mwes(file, options)}
        needs_model = len(annotated) < len(files)
        model = model_options.open_model(options, needed=needs_model)

        def tag(file: str) -> Iterator["Sentence"]:
            language = model_options.language_of(file, model, options)
            sentences = _read(file, model, options)
            if file not in annotated:
                return model.stream(sentences, language=language)
            log.info("%s: taking its own MWEs; to tag it anew, give --model", file)
            return model.pipeline.describe_all(sentences, language)

        extractor = Extractor(model.pipeline, files, tag)
        reference = chain.from_iterable(_read(file, model, options) for file in others)
        fields = _fields(files, model, options)
        extractor.write(options.output, options.types, fields, reference if others else None)
    expressions = extractor.glossary.expressions
    count = sum(own.count for own in expressions.values())
    log.info("%d occurrences of %d expressions", count, len(expressions))
    if expressions and not extractor.glossary.has_meanings and model.pipeline.without_meanings():
        model_options.hint_at_meanings({key.language for key in expressions})
    model_options.report_on_lists(model, options)
    if extractor.failed:
        log.error("%d of %d files were not read to their end", len(extractor.failed), len(files))
    return int(bool(extractor.failed))


def _read(file: str, model: "Identifier", options: argparse.Namespace) -> Iterator["Sentence"]:
    language = model_options.language_of(file, model, options)
    return model.read(file, options.input_format, language, column=options.column)


def _fields(files: list[str], model: "Identifier", options: argparse.Namespace) -> list[str]:
    """The header is written first, so the tables are looked into beforehand."""
    from travis.formats.inputs import format_by_suffix

    names: dict[str, None] = {}
    for file in (file for file in files if file != "-"):
        if (options.input_format or format_by_suffix(file)) in ("csv", "xlsx", "jsonl"):
            with suppress(InputError):  # which is told when the file's turn comes
                for sentence in islice(_read(file, model, options), _FIELD_SENTENCES):
                    names.update(dict.fromkeys((sentence.block and sentence.block.fields) or ()))
    return list(names)
