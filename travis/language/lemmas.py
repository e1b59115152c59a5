"""A word's lemmas: the lemmatizer's, a corpus's, and those under which a dictionary has it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from travis.language.facts import Language, facts_of
from travis.language.spelling import fold, is_word, lower

_NOTATION = re.compile(r"[|#+]|\w(-\d|_[;:^,(])")
_UNSTRESSED = str.maketrans("áé", "ae")


@lru_cache(maxsize=1 << 16)
def lemmatize(form: str, language: str | None) -> str:
    """simplemma's lemma in lower case, or the form where it lacks the language."""
    if not language or not form[:1].isalpha() or len(form) > 60:
        return form.lower()
    import simplemma

    try:
        return fold(simplemma.lemmatize(form, facts_of(language).lemmatizer))
    except ValueError:
        return form.lower()


def readings(lemma: str) -> list[str]:
    """The lemmas in a corpus's notation, such as "treffen|triefen". One with a + gives none."""
    if len(lemma) < 3 or not _NOTATION.search(lemma):
        return [lemma]
    parts = re.split(r"[|#]", re.sub(r"(?<=\w)(-\d.*|_[;:^,(].*)", "", lemma))
    return [part for part in parts if part and "+" not in part]


def citation_lemmas(form: str, lemmas: Sequence[str], language: str | None) -> list[str]:
    """Further spellings under which a dictionary may have a word. `form` is in lower case."""
    facts = facts_of(language)
    found = [lemma + end for lemma in lemmas for end in facts.citation_endings]
    found += _of_participle(form, language)
    if facts.verb_suffixes:
        found += [stem + end for stem in _stems(form, facts) for end in facts.citation_endings]
    found += [form[len(p) :] for p in facts.prefixes if form.startswith(p) and form[len(p) + 1 :]]
    if facts.infix and (parts := split_particle(form, facts)) and parts[1].startswith(facts.infix):
        found.append(parts[0] + parts[1].removeprefix(facts.infix))
    if facts.enclitic and (split := split_enclitic(form, facts)):
        found += [*(lemmatize(verb, language) for verb in split[0]), *split[0], split[1]]
    return found


def _of_participle(form: str, language: str | None) -> list[str]:
    """The verb of a participle that the lemmatizer leaves as it is."""
    facts = facts_of(language)
    finite = {re.sub(pattern, end, form) for pattern, end in facts.participles.items()} - {form}
    if not finite or lemmatize(form, language) not in (form, form[:-1], form[:-2]):
        return []
    verbs = ((word, lemmatize(word, language)) for word in sorted(finite))
    return [verb for word, verb in verbs if verb != word and facts.is_infinitive(verb)]


def _stems(form: str, facts: Language) -> Iterator[str]:
    """Each start of the form that verbal suffixes may follow, with its last letter restored."""
    for cut in range(2, len(form) + 1):
        if re.match(facts.verb_suffixes, form[cut:]):
            stem = form[:cut]
            yield from (stem, stem[:-1] + "t") if stem[-1] == "d" else (stem,)
            if form.startswith("yor", cut + 1):
                yield from (stem + "a", stem + "e")


def split_particle(verb: str, facts: Language) -> tuple[str, str] | None:
    """A separable verb's prefix, and the rest."""
    cuts = range(len(verb) - 3, 1, -1) if facts.particles else ()
    return next(((verb[:cut], verb[cut:]) for cut in cuts if verb[:cut] in facts.particles), None)


def split_enclitic(form: str, facts: Language) -> tuple[tuple[str, ...], str] | None:
    """The ways to spell the verb of a word such as "darnos" or "rendersi", and its pronoun."""
    for pronoun in sorted(facts.reflexives, key=len, reverse=True):
        verb = form.removesuffix(pronoun)
        if verb != form and len(verb) > 1:
            if pronoun[0] == "-":
                return (verb, verb + "s"), pronoun
            if verb.endswith("r"):
                verbs = (verb, verb + "e", verb + "re")
                return tuple(v for v in verbs if facts.is_infinitive(v)) or verbs, pronoun
            if verb.endswith("ndo") or verb != verb.translate(_UNSTRESSED):
                return (verb.translate(_UNSTRESSED),), pronoun
    return None


def infinitive(form: str, lemma: str, language: str | None) -> str:
    """A verb as it is cited, from its form and a lemma in any notation, or else the form."""
    facts, form = facts_of(language), lower(form, language)
    given = [lower(own, language) for own in readings(lemma)]
    if not facts.infinitives:
        return given[0] if given else lemmatize(form, language)
    guess = lemmatize(form, language)
    if facts.enclitic and not facts.is_infinitive(guess) and (split := split_enclitic(form, facts)):
        guess = lemmatize(split[0][0], language)
    given.sort(key=lambda own: own != guess)
    if facts.citation_endings:
        return _with_ending(given[0] if given and given[0] != form else guess, facts)
    cited = [word for word in (*given, guess) if facts.is_infinitive(word)]
    # Automatic lemmas are often no words at all.
    best = next((w for w in cited if w == guess or is_word(w, language)), [*cited, *given, form][0])
    for pattern, replacement in facts.respellings.items():
        best = re.sub(pattern, replacement, best)
    return best


def _with_ending(stem: str, facts: Language) -> str:
    """Of two endings, the first follows a front vowel and the second a back one."""
    if facts.is_infinitive(stem):
        return stem
    vowels = [letter for letter in stem if letter in "aıoueiöü"]
    return stem + facts.citation_endings[-1 if vowels and vowels[-1] in "aıou" else 0]
