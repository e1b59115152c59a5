"""The facts of each language in `languages.toml`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

_WORD_LISTS = (
    "placeholders",
    "possessives",
    "owners",
    "conjunctions",
    "function_words",
    "articles",
)


@dataclass(frozen=True)
class Language:
    name: str = ""
    # The language's code in simplemma.
    lemmatizer: str = ""
    # Letters that are often typed in place of the right ones.
    letters: Mapping[str, str] = field(default_factory=dict)
    # Marks that end a sentence, beyond those that do in every language.
    sentence_ends: str = ""
    # What stands for any object, or any owner, in a dictionary's entry. `_` is a space.
    placeholders: frozenset[str] = frozenset()
    possessives: frozenset[str] = frozenset()
    # What a possessor ends in.
    owners: frozenset[str] = frozenset()
    # Words that start a clause, and words that start only expressions without a gap.
    conjunctions: frozenset[str] = frozenset()
    function_words: frozenset[str] = frozenset()
    # Those with which a light verb's noun may be cited.
    articles: frozenset[str] = frozenset()
    infinitive_marker: str = ""
    irregular: Mapping[str, str] = field(default_factory=dict)
    # Whether a verb is cited after its complements, and whether it may stand on either side.
    verb_final: bool = False
    free_order: bool = False
    # "last" where only a compound's last word inflects.
    nominal_head: str = ""


def base_code(code: str | None) -> str:
    """Without its region or script: PT for pt-BR."""
    return re.split("[-_]", code or "")[0].upper()


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("languages.toml").read_text("utf-8"))


def known_languages() -> list[str]:
    return list(_table())


@cache
def facts_of(code: str | None) -> Language:
    facts = {"lemmatizer": base_code(code).lower(), **_table().get(base_code(code), {})}
    for name in facts.keys() & _WORD_LISTS:
        facts[name] = frozenset(word.replace("_", " ") for word in facts[name].split())
    return Language(**facts)
