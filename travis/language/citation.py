"""The form in which a dictionary would cite an expression, made from its words alone."""

import unicodedata
from collections.abc import Sequence

from travis.categories import NAME, group_of, in_edition_2
from travis.language.facts import facts_of

_VERBS = ("VERB", "AUX")
# What may be a verb for all that its tag says.
_UNTAGGED = ("_", "X")


def citation_form(
    words: Sequence[tuple[str, str, str]], category: str, language: str | None
) -> str:
    """From each word's (form, lemma, UPOS): what inflects is lemmatised, and the rest stands."""
    if category == NAME:
        return join_words([form for form, _, _ in words])
    facts, group = facts_of(language), group_of(category)
    cited = [form if tag == "PROPN" else form.lower() for form, _, tag in words]
    lemmas = [lemma.lower() for _, lemma, _ in words]
    tags = [tag for _, _, tag in words]
    if group == "verbal" or (group is None and tags[-facts.verb_final] in ("VERB", *_UNTAGGED)):
        verb = _verb(cited, tags, category, facts.verb_final)
        # A light verb's noun inflects freely, and a reflexive pronoun agrees.
        if category.startswith("LVC") and not facts.verb_final:
            cited = [
                lemmas[i] if tags[i] in ("NOUN", *_UNTAGGED) else w for i, w in enumerate(cited)
            ]
        elif category == "IRV":
            cited = [lemmas[i] if len(lemmas[i]) <= len(w) + 1 else w for i, w in enumerate(cited)]
        cited[verb] = lemmas[verb]
        if category.startswith("LVC") and tags[verb] in _VERBS:
            cited.insert(len(cited) * facts.verb_final, cited.pop(verb))
    elif in_edition_2(category) == "NID" and facts.nominal_head == "last" and tags[-1] != "PROPN":
        cited[-1] = lemmas[-1]
    return join_words(cited)


def _verb(forms: list[str], tags: list[str], category: str, final: bool) -> int:
    order = list(range(len(forms)))[:: -1 if final else 1]
    if category == "IRV":
        order.sort(key=lambda index: -len(forms[index]))
    for wanted in _VERBS:
        if found := [index for index in order if tags[index] == wanted]:
            return found[0]
    return order[0]


def join_words(words: Sequence[str]) -> str:
    """With spaces, except at elisions, clitics and hyphens, and in scripts that have none."""
    text = ""
    for word in words:
        tight = (
            not text
            or (text[-1] in "'’" and len(text) > 1 and not text.endswith(("s'", "s’"), 2))
            or text[-1] == "-"
            or word[:1] in ("-", "'", "’", ",")
            or word in ("n't", "n’t")
            or (is_unspaced(text[-1]) and is_unspaced(word[:1]))
        )
        text += word if tight else f" {word}"
    return text


def is_unspaced(character: str) -> bool:
    """Whether its script is written without spaces between words."""
    name = unicodedata.name(character, "") if character >= "\u0e00" else ""
    return name.startswith(("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR"))
