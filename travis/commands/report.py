import argparse

from travis.commands import options as shared
from travis.files import refuse_to_replace, write_text

EXAMPLE = "travis report --gold test.cupt --pred bert.cupt --train train.cupt --output report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gold", metavar="FILE", help="without it, the page is a concordance of the MWEs found")
    add("--pred", required=True, action="extend", nargs="+", metavar="FILE")
    shared.add_reference_arguments(parser)
    add("--output", required=True, metavar="FILE")
    shared.add_overwrite_argument(parser)


def run(options: argparse.Namespace) -> None:
    from travis.formats.cupt.reader import read_annotated
    from travis.reporting.page import concordance_page, evaluation_page
    from travis.scoring.reference import read_reference
    from travis.scoring.submission import read_systems

    inputs = filter(None, [options.gold, *options.pred, *options.train, options.dev])
    refuse_to_replace(options.output, inputs, options.overwrite)
    reference = read_reference(options.train, options.dev)
    if options.gold:
        page = evaluation_page(read_systems(options.gold, options.pred), reference)
    else:
        page = concordance_page(
            [s for path in options.pred for s in read_annotated(path)], reference
        )
    write_text(options.output, [page])
