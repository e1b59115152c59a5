import argparse
import logging
from collections import Counter

from travis.commands import options as shared
from travis.files import refuse_to_replace, write_text
from travis.formats.iob import to_codes, to_tags

log = logging.getLogger(__name__)

EXAMPLE = "travis convert train.cupt --to iob --scheme layered --output train.iob"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help="- is standard input")
    add("--to", required=True, choices=("iob", "cupt"))
    add("--scheme", choices=("iob", "layered"), default="iob", help="--to cupt reads either")
    add("--output", metavar="FILE", help="default: standard output")
    shared.add_overwrite_argument(parser)


def run(options: argparse.Namespace) -> None:
    refuse_to_replace(options.output, [options.input], options.overwrite)
    counts: Counter[str] = Counter()
    if options.to == "cupt":
        write_text(options.output, to_codes(options.input, counts))
        log.info("rebuilt %d MWEs", counts["mwes"])
        return
    write_text(options.output, to_tags(options.input, options.scheme, counts))
    message = f"the {options.scheme} scheme cannot hold {counts['lost']} of {counts['mwes']} MWEs"
    if counts["lost"]:
        log.warning("%s, which are left out; --scheme layered holds them all", message)
    else:
        log.info("%s", message)
