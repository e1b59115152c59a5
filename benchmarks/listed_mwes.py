"""The gold MWEs of dev files that a dictionary lists, found without the product's matcher."""

import re
from itertools import product
from pathlib import Path

import travis

# Dutch has no dev file.
FILES = {
    "DE": ["corpora/1.1/DE/dev.cupt", "corpora/1.2-rebuilt/DE/dev.cupt"],
    "NL": ["corpora/2.0-sample/NL/train.cupt"],
    "ES": ["corpora/1.1/ES/dev.cupt"],
    "FR": ["corpora/1.1/FR/dev.cupt"],
    "IT": ["corpora/1.1/IT/dev.cupt"],
    "PL": ["pool/1.1/PL/dev.cupt.xz"],
    "TR": ["corpora/1.1/TR/dev.cupt"],
    "EN": ["corpora/streusle/EN/dev.cupt"],
    "PT": ["pool/1.1/PT/dev.cupt.xz"],
}
_CITED_PRONOUNS = {"DE": "sich", "NL": "zich", "ES": "se", "FR": "se s", "IT": "si", "PT": "se"}
_ARTICLES = {"FR": "un une", "ES": "un una", "IT": "un una", "EN": "a an", "PT": "um uma"}


def letters(text: str) -> str:
    """The same in any order and spacing, as of "hört auf" and "aufhört"."""
    return "".join(sorted(re.sub(r"\W", "", text.lower())))


def headwords(shared: Path, language: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted((shared / "dictionaries").rglob(f"{language}.*.tsv")):
        for line in path.read_text("utf-8").splitlines():
            if (entry := line.partition("\t")[0]) not in (
                own := found.setdefault(letters(entry), [])
            ):
                own.append(entry)
    return found


def entries_for(
    sentence: travis.Sentence, mwe: travis.MWE, language: str, listed: dict[str, list[str]]
) -> list[str]:
    """Those that its words spell, each as its form or its lemma."""
    choices, ranges = [], sentence.block.ranges if sentence.block else []
    whole = {at: (f, n) for f, at, n in ranges if set(range(at, at + n)) <= set(mwe.positions)}
    whole = {at: own for at, own in whole.items() if sentence.tokens[at].upos == "ADP"}
    inner = {p for at, (_, count) in whole.items() for p in range(at + 1, at + count)}
    for position in (p for p in mwe.positions if p not in inner):
        token = sentence.tokens[position]
        own = {whole[position][0]} if position in whole else {token.form, token.lemma}
        if token.upos == "PRON":
            own.update(_CITED_PRONOUNS.get(language, "").split())
        if token.upos.upper() in ("VERB", "AUX") and language == "TR":
            own.update(token.lemma + ending for ending in ("mek", "mak"))
        choices.append(own - {"_"})
    if mwe.category.startswith("LVC"):
        choices.append({"", *_ARTICLES.get(language, "").split()})
    if not 1 < len(mwe.positions) <= 7:
        return []
    found = []
    for words in product(*choices):
        longest = re.sub(r"\W", "", max(words, key=len).lower())
        spelled = listed.get(letters("".join(words)), [])
        found += [entry for entry in spelled if longest in re.sub(r"\W", "", entry.lower())]
    return sorted(set(found))


def gold_of(shared: Path, language: str) -> list[travis.Sentence]:
    return [sentence for name in FILES[language] for sentence in travis.read_cupt(shared / name)]
