import argparse
import logging
from pathlib import Path

from travis.commands import options as shared
from travis.errors import UsageError
from travis.machine import claim_cores, is_first_rank

log = logging.getLogger(__name__)

EXAMPLE = "travis train --lang FR --encoder mono --output runs/fr-mono"
_SETTING_FLAGS = ("epochs", "max_steps", "runs", "scheme")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_corpus_arguments(parser)
    add = parser.add_argument
    add("--train", action="extend", nargs="+", default=[], metavar="FILE", help="your own cupt")
    add("--dev", metavar="FILE", help="default: the corpus's dev split, or a part of train")
    add("--fit-dev", action="store_true", help="fit the final model on train plus dev")
    add("--system", choices=("bert", "svm", "mlp", "lexicon"), help="default: bert")
    add("--encoder", help="multi (the default), mono, small, a Hub id or a folder")
    add("--recipe", choices=("default", "paper"), default="default")
    add("--config", metavar="FILE", help="settings that override the recipe, or a name in configs/")
    add("--scheme", choices=("iob", "layered"), help="default: the recipe's")
    add("--epochs", type=shared.positive, metavar="N")
    add("--max-steps", type=shared.positive, metavar="N", help="stop each run after N batches")
    add("--runs", type=shared.positive, metavar="N", help="train N seeds, and let dev choose")
    add("--seed", type=shared.seed, default=0, metavar="N", help="default: 0")
    add("--teacher", metavar="MODEL", help="distil this tagger, by default into the small encoder")
    add(
        "--unlabelled", action="extend", nargs="+", default=[], metavar="FILE", help="for --teacher"
    )
    add("--vectors", metavar="FILE", help="fastText or word2vec text vectors, for the MLP")
    add("--output", metavar="DIR", help="default: runs/LANG-ENCODER or runs/LANG-SYSTEM")
    add("--overwrite", action="store_true", help="replace a model or an unfinished run there")
    add("--resume", action="store_true", help="go on from the last checkpoint")
    add("--push-to-hub", metavar="REPO", help="upload the finished model")
    add("--private", action="store_true", help="make that repository private")
    shared.add_threads_argument(parser)


def run(options: argparse.Namespace) -> None:
    claim_cores(options.threads)
    from travis.config import load_settings, resolve_encoder
    from travis.corpora.editions import language_code
    from travis.corpora.training_data import load_data
    from travis.storage.model_folder import read_record
    from travis.trainer import Job, run_job

    flags = {name: getattr(options, name) for name in _SETTING_FLAGS}
    if options.vectors and options.system == "mlp" and not options.config:
        options.config = "trend-based-open"
    settings = load_settings(options.system, options.recipe, options.config, flags)
    _check_combination(options, settings.system, getattr(settings, "pretrained", False))
    languages = list(dict.fromkeys(map(language_code, options.lang)))
    name, encoder, recipe = settings.system, None, settings.default_config
    if settings.system == "bert":
        name = options.encoder or ("small" if options.teacher else "multi")
        encoder, recipe = resolve_encoder(name, languages), options.recipe
    if options.config:
        recipe = (
            f"{recipe} with {Path(options.config).stem}" if encoder else Path(options.config).stem
        )
    output = Path(options.output or Path("runs") / "-".join([*languages, Path(name).name]).lower())

    if options.push_to_hub and is_first_rank():
        from travis.storage.hub import prepare_repository

        prepare_repository(options.push_to_hub, options.private)
    data = load_data(
        languages, edition=options.edition, root=options.data, train=options.train, dev=options.dev
    )
    job = Job(
        data,
        settings,
        output,
        seed=options.seed,
        recipe=recipe,
        fit_dev=options.fit_dev,
        encoder=encoder,
        teacher=options.teacher,
        unlabelled=options.unlabelled,
        vectors=options.vectors,
    )
    run_job(job, resume=options.resume, overwrite=options.overwrite)
    if not is_first_rank():
        return
    for language, scores in read_record(output)["scores"].get("dev", {}).items():
        log.info("%s: MWE-based F1 on dev %.2f", language, 100 * scores["mwe"]["f1"])
    print(output, flush=True)
    if options.push_to_hub:
        from travis.storage.hub import push_model

        print(push_model(output, options.push_to_hub, options.private))


def _check_combination(options: argparse.Namespace, system: str, pretrained: bool) -> None:
    if system != "bert" and (options.encoder or options.teacher):
        raise UsageError(f"--encoder and --teacher do not apply to --system {system}")
    if options.unlabelled and not options.teacher:
        raise UsageError("--unlabelled needs a --teacher to label it")
    if options.private and not options.push_to_hub:
        raise UsageError("--private goes with --push-to-hub")
    if bool(options.vectors) != pretrained:
        raise UsageError("--vectors goes with --system mlp and the setting pretrained = true")
