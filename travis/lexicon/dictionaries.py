"""Read multiword headwords and their senses from lists, wordnets and Wiktextract's JSONL."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from travis.errors import InputError, TravisError, require_extra, summarise
from travis.language.facts import base_code, facts_of
from travis.language.spelling import is_unspaced
from travis.lexicon.entries import KINDS, Entry, Kind, upos_of
from travis.lexicon.lists import Entries, read_list
from travis.lexicon.patterns import parse
from travis.lexicon.senses import with_labels
from travis.sentence import Meaning
from travis.support import limits
from travis.support.files import PathLike, uncompressed_name
from travis.support.lines import display_name, read_lines

WORDNET_PREFIX = "wn:"
WIKTIONARY = "Wiktionary", "CC BY-SA 4.0"
# No one picks so many entries by hand, so a longer list counts as a general dictionary.
_LONGEST_CHOSEN = 10_000


def read_dictionary(source: PathLike, *, language: str | None = None, **options: Any) -> Entries:
    """Read the multiword entries of a dictionary.

    `source` is a file, or `wn:ID` for a wordnet that the `wn` library has installed. `options` are
    those of `read_list`.
    """
    suffix, column = uncompressed_name(source).suffix.lower(), ""
    if str(source).startswith(WORDNET_PREFIX) and not Path(source).exists():
        found = list(_installed_wordnet(str(source).removeprefix(WORDNET_PREFIX)))
    elif suffix == ".xml":
        found = list(_wordnet_file(source))
    elif suffix in (".jsonl", ".json"):
        found = list(_wiktextract(source))
    else:
        found = read_list(source, language=language, **options)
        column = found.column
        # A dictionary's part of speech is no category of MWEs.
        found = [entry._replace(category=None) if entry.pos else entry for entry in found]
    entries = Entries(merged(e for e in found if is_multiword(e.text, e.language or language)))
    if not entries:
        cause = "no headword of several words in this dictionary; give one that has some"
        raise InputError(cause, display_name(source), 1)
    if len(entries) > _LONGEST_CHOSEN:
        entries[:] = (entry._replace(kind=kind_by_pos(entry.pos)) for entry in entries)
    entries.column = column
    return entries


def kind_by_pos(pos: str | None, is_idiom: bool = False) -> Kind:
    """Return the kind of a general dictionary's entry: "idiom" or a plain "headword"."""
    return "idiom" if is_idiom or pos == "X" else "headword"


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """Return one entry for each headword, with all of its senses and columns."""
    found: dict[tuple[str, str | None], Entry] = {}
    for entry in entries:
        if (first := found.setdefault((entry.text, entry.language), entry)) is not entry:
            columns = dict(first.columns or {})
            for name, cell in (entry.columns or {}).items():
                if cell not in columns.setdefault(name, cell).split("; ") and cell != columns[name]:
                    columns[name] += f"; {cell}"
            found[entry.text, entry.language] = first._replace(
                category=first.category or entry.category,
                columns=columns or None,
                meanings=tuple(dict.fromkeys(first.meanings + entry.meanings)),
                pos=_common_pos(first.pos, entry.pos),
                kind=min(first.kind, entry.kind, key=KINDS.index),
                never_literal=first.never_literal or entry.never_literal,
            )
    return list(found.values())


def _common_pos(one: str | None, other: str | None) -> str | None:
    """Return the part of speech of a headword that is listed with two.

    One that is both a verb and something else gets X, so that it may vary as freely as a verb.
    """
    if one in (None, other) or other is None:
        return one or other
    return "X" if {"VERB", "X"} & {one, other} else one


def is_multiword(text: str, language: str | None) -> bool:
    """Tell whether a headword has several words, or is a verb whose particle or pronoun comes off.

    Without a language, any word may be such a verb, and matches only if it turns out to be one.
    """
    if len(text) > limits.ENTRY_CHARACTERS:
        return False
    if " " in text or "-" in text[1:-1] or (len(text) > 2 and is_unspaced(text[0])):
        return True
    codes = [language] if language else ["DE", "NL", "ES", "FR", "IT"]
    may_split = (c for c in codes if facts_of(c).particles or facts_of(c).reflexives)
    return any(parse(text, code).is_multiword for code in may_split)


def _wiktextract(path: PathLike) -> Iterator[Entry]:
    for number, line in enumerate(read_lines(path, encoding="utf-8"), 1):
        try:
            record = {} if line.isspace() else json.loads(line)
            word, language = record.get("word"), base_code(record.get("lang_code")) or None
            senses = [sense for sense in record.get("senses") or () if sense.get("glosses")]
            glosses = (with_labels(str(s["glosses"][-1]), s.get("tags", ())) for s in senses)
            meanings = tuple(Meaning(gloss, *WIKTIONARY) for gloss in glosses)
            is_idiom = any("idiomatic" in sense.get("tags", ()) for sense in senses)
            is_form = bool(senses) and all("form_of" in sense for sense in senses)
            pos = upos_of(str(record.get("pos")))
        except (ValueError, AttributeError, TypeError, LookupError, RecursionError) as error:
            cause = f"not a line of Wiktextract ({summarise(error)}); give one JSON object a line"
            raise InputError(cause, display_name(path), number) from error
        if (
            isinstance(word, str)
            and pos != "PROPN"
            and not is_form
            and is_multiword(word, language)
        ):
            kind = kind_by_pos(pos, is_idiom)
            yield Entry(word, language=language, meanings=meanings, pos=pos, kind=kind)


def _term(form: str, pos: str, senses: Iterable[str | None], source: str, licence: str) -> Entry:
    meanings = tuple(Meaning(sense, source, licence) for sense in senses if sense)
    return Entry(form.replace("_", " "), meanings=meanings, pos=upos_of(pos), kind="term")


def _installed_wordnet(specifier: str) -> Iterator[Entry]:
    require_extra("wordnet", "a wordnet", "wn")
    import wn

    try:
        words = wn.Wordnet(specifier).words()
    except wn.Error as error:
        raise TravisError(
            f"no wordnet {specifier!r} is installed; run: python -m wn download {specifier}"
        ) from error
    for word in words:
        if is_multiword(
            form := str(word.lemma()).replace("_", " "), word.lexicon().language.upper()
        ):
            senses = (synset.definition() for synset in word.synsets())
            yield _term(form, word.pos, senses, word.lexicon().label, word.lexicon().license)


def _wordnet_file(path: PathLike) -> Iterator[Entry]:
    require_extra("wordnet", "a wordnet", "wn")
    from wn import lmf

    try:
        lexicons: Any = lmf.load(Path(path), progress_handler=None)["lexicons"]
    except Exception as error:
        cause = f"not a wordnet in WN-LMF ({summarise(error)}); check the path, and unpack it"
        raise InputError(cause, path) from error
    for lexicon in lexicons:
        synsets = {item["id"]: item.get("definitions", []) for item in lexicon.get("synsets", [])}
        terms = lexicon["label"], lexicon["license"]
        for entry in lexicon.get("entries", []):
            if lemma := entry.get("lemma"):
                defined = (
                    synsets.get(sense.get("synset"), []) for sense in entry.get("senses", [])
                )
                senses = (
                    definition["text"] for definitions in defined for definition in definitions[:1]
                )
                yield _term(lemma["writtenForm"], lemma.get("partOfSpeech", ""), senses, *terms)
