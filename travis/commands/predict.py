import argparse
import logging
import os
from typing import TYPE_CHECKING

from travis.commands import describe_os_error
from travis.commands import options as shared
from travis.errors import TravisError
from travis.machine import claim_cores, is_first_rank, rank_count

if TYPE_CHECKING:
    from travis.systems.identifier import Identifier

log = logging.getLogger(__name__)

EXAMPLE = "travis predict --model runs/fr-mono FR/test.blind.cupt --output FR/test.system.cupt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="files or folders; - is standard input")
    add("--model", required=True, metavar="DIR|HUB_ID")
    add("--revision", metavar="REV", help="a branch, tag or commit on the Hub")
    add("--output", metavar="FILE|DIR", help="default: standard output")
    add("--format", choices=("cupt", "jsonl"), default="cupt")
    add(
        "--input-format",
        choices=("cupt", "conllu", "text", "lines"),
        help="default: told from name and content; lines is text with one sentence a line",
    )
    add("--lang", metavar="CODE", help="of raw text (default: the model's first language)")
    add("--backend", choices=("auto", "torch", "onnx", "onnx-fp32", "onnx-int8"), default="auto")
    add("--threshold", type=shared.probability, metavar="P", help="higher gives fewer, surer MWEs")
    add("--lexicon", metavar="FILE", help="your own expressions, one a line")
    existing = parser.add_mutually_exclusive_group().add_argument
    existing("--overwrite", action="store_true", help="replace output files that exist")
    existing("--skip-existing", action="store_true", help="leave them, and tag the rest")
    shared.add_threads_argument(parser)


def run(options: argparse.Namespace) -> int:
    claim_cores(options.threads)
    from travis.formats.paths import plan_outputs
    from travis.loading import load
    from travis.systems.tagger.system import Tagger

    jobs = plan_outputs(options.inputs, options.output, options.format) if is_first_rank() else []
    model = load(options.model, revision=options.revision, backend=options.backend)
    if options.lexicon:
        model.add_lexicon(options.lexicon)
    if rank_count() == 1 or not isinstance(model, Tagger):
        return _tag_files(model, jobs, options)

    from travis.encoder.ranks import LeadingBackend

    model.backend = backend = LeadingBackend(model.backend)
    if not is_first_rank():
        backend.follow()
        return 0
    with backend.leading():
        return _tag_files(model, jobs, options)


def _tag_files(
    model: "Identifier", jobs: list[tuple[str, str | None]], options: argparse.Namespace
) -> int:
    failures = 0
    for number, (source, output) in enumerate(jobs, 1):
        if options.skip_existing and output and os.path.isfile(output):
            log.info("%s exists: skipped", output)
            continue
        if output:
            log.info("[%d/%d] %s -> %s", number, len(jobs), source, output)
        try:
            model.predict_file(
                source,
                output,
                input_format=options.input_format,
                output_format=options.format,
                language=options.lang,
                threshold=options.threshold,
                overwrite=options.overwrite,
            )
        except (TravisError, OSError) as error:
            if isinstance(error, OSError) and output is None:
                raise
            log.error("%s", describe_os_error(error) if isinstance(error, OSError) else error)
            failures += 1
    if failures and len(jobs) > 1:
        log.error("%d of %d files failed; mend them and add --skip-existing", failures, len(jobs))
    return int(failures > 0)
