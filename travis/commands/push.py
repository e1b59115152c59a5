import argparse
from pathlib import Path

EXAMPLE = "travis push runs/fr-mono your-name/travis-fr --private"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="the model's folder")
    parser.add_argument("repo", metavar="REPO", help="the repository, which is made if need be")
    parser.add_argument("--private", action="store_true")


def run(options: argparse.Namespace) -> None:
    from travis.storage.hub import push_model

    print(push_model(options.model, options.repo, options.private))
