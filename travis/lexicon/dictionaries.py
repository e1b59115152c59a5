"""The multiword headwords of lists, wordnets and Wiktextract's JSONL."""

import json
from collections.abc import Iterator
from pathlib import Path

from travis.errors import InputError, TravisError, require_extra, summarise
from travis.language.citation import is_unspaced
from travis.language.facts import base_code
from travis.lexicon.entries import Entry
from travis.lexicon.lists import read_list
from travis.support import limits
from travis.support.files import PathLike, uncompressed_name
from travis.support.lines import display_name, read_lines

WORDNET_PREFIX = "wn:"


def read_dictionary(source: PathLike) -> list[Entry]:
    """`source` is a file, or `wn:ID` for a wordnet that the `wn` library has installed."""
    suffix = uncompressed_name(source).suffix.lower()
    if str(source).startswith(WORDNET_PREFIX) and not Path(source).exists():
        found = list(_installed_wordnet(str(source).removeprefix(WORDNET_PREFIX)))
    elif suffix == ".xml":
        found = list(_wordnet_file(source))
    elif suffix in (".jsonl", ".json"):
        found = list(_wiktextract(source))
    else:
        found = read_list(source)
    entries = {(e.text, e.language): e for e in found if _is_multiword(e.text)}
    if not entries:
        cause = "no headword of several words in this dictionary; give one that has some"
        raise InputError(cause, display_name(source), 1)
    return list(entries.values())


def _is_multiword(text: str) -> bool:
    several = " " in text or "-" in text[1:-1] or (len(text) > 2 and is_unspaced(text[0]))
    return several and len(text) <= limits.ENTRY_CHARACTERS


def _wiktextract(path: PathLike) -> Iterator[Entry]:
    for number, line in enumerate(read_lines(path), 1):
        try:
            record = {} if line.isspace() else json.loads(line)
            word, language = record.get("word"), base_code(record.get("lang_code")) or None
        except (ValueError, AttributeError, TypeError, RecursionError) as error:
            cause = f"not a line of Wiktextract ({summarise(error)}); give one JSON object a line"
            raise InputError(cause, display_name(path), number) from error
        if isinstance(word, str) and record.get("pos") != "name" and _is_multiword(word):
            yield Entry(word, language=language)


def _installed_wordnet(specifier: str) -> Iterator[Entry]:
    require_extra("wordnet", "a wordnet", "wn")
    import wn

    try:
        words = wn.Wordnet(specifier).words()
    except wn.Error as error:
        raise TravisError(
            f"no wordnet {specifier!r} is installed; run: python -m wn download {specifier}"
        ) from error
    return (Entry(str(word.lemma()).replace("_", " ")) for word in words)


def _wordnet_file(path: PathLike) -> Iterator[Entry]:
    require_extra("wordnet", "a wordnet", "wn")
    from wn import lmf

    try:
        lexicons = lmf.load(Path(path), progress_handler=None)["lexicons"]
    except Exception as error:
        cause = f"not a wordnet in WN-LMF ({summarise(error)}); check the path, and unpack it"
        raise InputError(cause, path) from error
    for entry in (entry for lexicon in lexicons for entry in lexicon.get("entries", [])):
        if lemma := entry.get("lemma"):
            yield Entry(str(lemma.get("writtenForm")).replace("_", " "))
