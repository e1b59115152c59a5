import argparse
import logging

from travis.commands import options as shared
from travis.corpora.editions import find_corpus
from travis.errors import TravisError

log = logging.getLogger(__name__)

EXAMPLE = "travis download --lang FR GA --edition 1.2"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_corpus_arguments(parser, required=True)


def run(options: argparse.Namespace) -> int:
    status = 0
    for language in options.lang:
        try:
            print(find_corpus(language, options.edition, options.data, fetch=True).folder)
        except TravisError as error:
            log.error("%s", error)
            status = 1
    return status
