import argparse

from travis.commands import options as shared
from travis.corpora.editions import find_corpus

EXAMPLE = "travis download --lang FR GA --edition 1.2"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_corpus_arguments(parser, required=True)


def run(options: argparse.Namespace) -> None:
    for language in options.lang:
        print(find_corpus(language, options.edition, options.data, fetch=True).folder)
