import argparse

from travis.commands import options as shared
from travis.language.codes import language_code
from travis.support.files import refuse_to_replace, write_text

EXAMPLE = "travis report --gold test.cupt --pred bert.cupt --train train.cupt --output report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--gold", metavar="FILE|DIR", help="without it, the page is a concordance of the MWEs found"
    )
    add("--pred", required=True, action="extend", nargs="+", metavar="FILE|DIR")
    add("--lang", metavar="CODE", help="for the dictionary forms of words without lemmas")
    shared.add_reference_arguments(parser)
    shared.add_gold_lemmas_argument(parser)
    add("--output", required=True, metavar="FILE")
    shared.add_overwrite_argument(parser)


def run(options: argparse.Namespace) -> None:
    from travis.formats.inputs import read_annotated
    from travis.formats.paths import annotated_files
    from travis.lexicon.expression_types import with_canonical_forms
    from travis.reporting.page import concordance_page, evaluation_page
    from travis.scoring.reference import read_reference
    from travis.scoring.submission import read_systems

    inputs = filter(None, [options.gold, *options.pred, *options.train, options.dev])
    refuse_to_replace(options.output, inputs, options.overwrite)
    reference = read_reference(options.train, options.dev)
    language = options.lang and language_code(options.lang)
    if options.gold:
        systems = read_systems(options.gold, options.pred, reference, options.gold_lemmas)
        page = evaluation_page(systems, reference, language)
    else:
        files = (file for path in options.pred for file in annotated_files(path))
        sentences = (s for file in files for s in read_annotated(file, lenient=True))
        page = concordance_page([with_canonical_forms(s, language) for s in sentences], reference)
    write_text(options.output, [page])
