import argparse

from travis.formats.cupt.validation import find_problems
from travis.lines import display_name

EXAMPLE = "travis validate FR/test.system.cupt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="- is standard input")
    parser.add_argument("--blind", action="store_true", help="expect '_' in every MWE cell")


def run(options: argparse.Namespace) -> int:
    status = 0
    for path in options.files:
        count = 0
        for problem in find_problems(path, blind=options.blind):
            print(problem)
            count, status = count + 1, 1
        verdict = f"{count} problem{'s' * (count > 1)}" if count else "valid"
        print(f"{display_name(path)}: {verdict}")
    return status
