import argparse

EXAMPLE = "travis push runs/fr-mono your-name/travis-fr --private"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="the model's folder")
    add("repo", metavar="REPO", help="the repository, which is made if need be")
    add("--private", action="store_true", default=None, help="default: as the account has it")
    add("--overwrite", action="store_true", help="also where other files than a model's are")


def run(options: argparse.Namespace) -> None:
    from pathlib import Path

    from travis.loading import open_folder
    from travis.ready import is_ready
    from travis.storage.hub import push_model

    folder = open_folder(options.model if is_ready(options.model) else Path(options.model))
    print(push_model(folder, options.repo, options.private, options.overwrite))
