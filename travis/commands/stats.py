import argparse
import logging
from typing import Any

from travis.commands import options as shared
from travis.corpora.statistics import describe
from travis.errors import InputError
from travis.files import write_json
from travis.formats.cupt.reader import read_cupt
from travis.lines import display_name
from travis.scoring.measures import ratio
from travis.scoring.reference import read_reference
from travis.tables import text_table

log = logging.getLogger(__name__)

EXAMPLE = "travis stats test.cupt --train train.cupt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="- is standard input")
    shared.add_reference_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")


def run(options: argparse.Namespace) -> int:
    reference = read_reference(options.train, options.dev)
    results, status = {}, 0
    for path in options.files:
        try:
            results[display_name(path)] = describe(
                read_cupt(path), reference.is_seen if reference else None
            )
        except InputError as error:
            log.error("%s", error)
            status = 1
    if options.json:
        write_json(None, results)
    elif results:
        print("\n".join(_text(name, counts) for name, counts in results.items()), end="")
    return status


def _text(name: str, counts: dict[str, Any]) -> str:
    title = (
        f"{name}: {counts['sentences']} sentences, {counts['words']} words, {counts['mwes']} MWEs"
    )
    if counts["unannotated"]:
        title += f" ({counts['unannotated']} sentences are not annotated)"
    shares = [share for share in ("gapped", "overlapping", "unseen") if share in counts]
    rows = [
        [category, own["mwes"], *(f"{ratio(own[share], own['mwes']):.1%}" for share in shares)]
        for category, own in [*counts["categories"].items(), ("All", counts)]
    ]
    return f"{title}\n{text_table([['Category', 'MWEs', *map(str.title, shares)], *rows])}"
