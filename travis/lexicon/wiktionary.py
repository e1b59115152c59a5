"""A Wiktionary dictionary that a user fetches: its multiword entries, kept in the cache."""

import html
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from travis.errors import InputError, TravisError, summarise
from travis.language.facts import base_code, facts_of, known_languages
from travis.lexicon.dictionaries import WIKTIONARY, is_multiword, kind_by_pos, merged
from travis.lexicon.entries import Entry
from travis.lexicon.headwords import HEADWORDS_VERSION, Headwords
from travis.lexicon.identity import expression_key
from travis.lexicon.parts_of_speech import upos_of
from travis.sentence import Meaning
from travis.support.files import cache_folder, write_text
from travis.support.lines import read_lines

log = logging.getLogger(__name__)

BASE_URL = (
    "https://raw.githubusercontent.com/Vuizur/Wiktionary-Dictionaries/"
    "be0cfb8d614470bc8b9d9006ddff8b921cd5c2e3"
)
_SECTION = re.compile(r"<i>([^<]*)</i><br><ol>(.*?)</ol>")
_INFLECTION = re.compile(
    r"[\w/ -]*\b(plural|participle|inflection|person|tense|gerund)\b[\w/ -]* of "
)


class Wiktionary(Headwords):
    # By each expression's key.
    senses: dict[str, list[str]] = {}

    def meanings_of(self, key: str) -> tuple[Meaning, ...]:
        return tuple(Meaning(sense, *WIKTIONARY) for sense in self.senses.get(key, ()))


def cached_path(language: str) -> Path:
    return cache_folder() / "dictionaries" / f"{base_code(language)}.json"


def open_wiktionary(language: str | None) -> Wiktionary | None:
    """The language's, if it has been fetched."""
    if not language or not (path := cached_path(language)).is_file():
        return None
    try:
        found = Wiktionary.model_validate_json(path.read_bytes())
        if found.format_version > HEADWORDS_VERSION:
            raise ValueError("a newer release wrote it")
    except (ValueError, OSError) as error:
        cure = f"travis download --dictionary --lang {language}"
        log.warning("%s is not used (%s); run: %s", path, summarise(error)[:80], cure)
        return None
    return found


def download_wiktionary(language: str, base_url: str | None) -> Path:
    from travis.corpora.download import download_file

    facts = facts_of(language)
    if not facts.name:
        raise TravisError(
            f"no dictionary is known for {language}, only for {', '.join(known_languages())}"
        )
    name = f"{(facts.wiktionary or [facts.name])[-1]}-English Wiktionary dictionary.tsv"
    target = cached_path(language)
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        download_file(
            f"{(base_url or BASE_URL).rstrip('/')}/{quote(name)}", raw := Path(scratch, name)
        )
        entries = merged(_entries(raw, language))
    if not entries:
        raise InputError("no entry of several words in it; check --url", name)
    stored = Wiktionary.of(entries, language, dict([WIKTIONARY]))
    assert isinstance(stored, Wiktionary)
    for entry in entries:
        own = stored.senses.setdefault(expression_key(entry.text, language), [])
        own += [meaning.text for meaning in entry.meanings if meaning.text not in own]
    write_text(target, [stored.model_dump_json()])
    log.info(
        "%s: %s entries of several words, from %s (%s)", language, f"{len(entries):,}", *WIKTIONARY
    )
    return target


def _entries(path: Path, language: str) -> Iterator[Entry]:
    """A line has the headword and its other forms, a tab, and the senses by part of speech."""
    for line in read_lines(path, encoding="utf-8"):
        forms, _, markup = line.partition("\t")
        if not is_multiword(text := forms.partition("|")[0].strip(), language):
            continue
        for name, items in _SECTION.findall(markup):
            senses = [_plain(item) for item in re.findall(r"<li>(.*?)</li>", items)]
            senses = [sense for sense in senses if sense and not _INFLECTION.match(sense)]
            if senses and (pos := upos_of(name)) != "PROPN":
                kind = kind_by_pos(pos, "idiomatic" in items)
                meanings = tuple(Meaning(sense, *WIKTIONARY) for sense in senses)
                yield Entry(text, meanings=meanings, pos=pos, kind=kind)


def _plain(markup: str) -> str:
    return " ".join(
        html.unescape(re.sub(r"</?(?:i|b|br|em|sup|sub|span)\b[^>]*>", " ", markup)).split()
    )
