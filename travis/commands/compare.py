import argparse

from travis.commands import options as shared
from travis.files import write_json, write_text
from travis.tables import markdown_table, text_table

EXAMPLE = "travis compare --gold test.cupt svm.cupt bert.cupt --train train.cupt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("predictions", nargs="+", metavar="PRED")
    add("--gold", required=True, metavar="FILE")
    shared.add_reference_arguments(parser)
    add("--format", choices=("text", "markdown", "json"), default="text")
    add(
        "--json",
        dest="format",
        action="store_const",
        const="json",
        help="the same as --format json",
    )
    add("--samples", type=shared.positive, default=2000, metavar="N", help="of the bootstrap")
    add("--seed", type=shared.seed, default=0, metavar="N")


def run(options: argparse.Namespace) -> None:
    from travis.scoring.comparison import compare, comparison_tables
    from travis.scoring.reference import read_reference
    from travis.scoring.submission import read_systems

    systems = read_systems(options.gold, options.predictions)
    result = compare(
        systems, read_reference(options.train, options.dev), options.samples, options.seed
    )
    if options.format == "json":
        write_json(None, result)
    else:
        table = markdown_table if options.format == "markdown" else text_table
        write_text(None, ["\n".join(map(table, comparison_tables(result)))])
