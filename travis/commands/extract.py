import argparse
import logging
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from travis.commands import model_options
from travis.commands import options as shared
from travis.errors import InputError, UsageError
from travis.hardware.process import claim_cores
from travis.support.files import claim_output, uncompressed_name
from travis.support.lines import display_name

log = logging.getLogger(__name__)

EXAMPLE = "travis extract texts --lang EN --output expressions.xlsx"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="files or folders; - is standard input")
    add(
        "--output",
        required=True,
        metavar="FILE",
        help=".csv, .tsv or .xlsx; - is CSV on standard output",
    )
    add("--types", action="store_true", help="a row for each expression; a workbook has both")
    shared.add_input_format_argument(parser)
    model_options.add_model_arguments(parser)
    model_options.add_unmatched_argument(parser)
    shared.add_overwrite_argument(parser)


def run(options: argparse.Namespace) -> int:
    claim_cores(options.threads)
    from travis.extraction.concordance import Concordance
    from travis.extraction.sheets import Sheet, write_csv, write_workbook
    from travis.formats.paths import input_files

    suffix = uncompressed_name(options.output).suffix.lower()
    is_workbook = Path(options.output).suffix.lower() == ".xlsx"
    if options.output != "-" and suffix not in (".csv", ".tsv") and not is_workbook:
        raise UsageError("--output ends in .csv, .tsv or .xlsx")
    files, failed = input_files(options.inputs), list[str]()

    def occurrences() -> Iterator[Any]:
        for file in files:
            language = model_options.language_of(file, model, options)
            try:
                tagged = model.stream(
                    model.read(file, options.input_format, language), language=language
                )
                yield from concordance.occurrences(tagged, display_name(file), language)
            except InputError as error:
                failed.append(file)
                if len(failed) == len(files):
                    raise
                log.error("%s", error)

    with claim_output(options.output, files, options.overwrite):
        model = model_options.open_model(options)
        concordance = Concordance(model)
        hits = Sheet("Concordance", concordance.occurrence_header, occurrences())
        types = Sheet("Expressions", concordance.type_header, concordance.type_rows())
        if is_workbook:
            write_workbook(options.output, [hits, types], (types if options.types else hits).name)
        else:
            deque(hits.rows if options.types else (), maxlen=0)
            write_csv(
                options.output, types if options.types else hits, "\t" if suffix == ".tsv" else ","
            )
    count = sum(kind.categories.total() for kind in concordance.types.values())
    log.info("%d occurrences of %d expressions", count, len(concordance.types))
    model_options.report_on_lists(model, options)
    if failed:
        log.error("%d of %d files were not read to their end", len(failed), len(files))
    return int(bool(failed))
