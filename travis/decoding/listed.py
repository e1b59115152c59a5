"""Settle the words, category and features of the candidates that a list or a dictionary has."""

from collections.abc import Iterable, Sequence

import numpy as np

from travis.categories import EDITION_2, group_of, is_idiom
from travis.decoding.candidates import Features, Table, Words
from travis.decoding.features import logit
from travis.lexicon.entries import KINDS, Entry
from travis.lexicon.entry_list import Hit
from travis.lexicon.patterns import parse
from travis.support.ragged import greatest_by

# The groups of categories that an entry's part of speech allows.
_GROUPS = {
    "VERB": ("verbal",),
    "NOUN": ("nominal",),
    "ADJ": ("modifier",),
    "ADV": ("modifier",),
    **dict.fromkeys(("ADP", "CCONJ", "DET", "INTJ"), ("functional", "modifier")),
}
_FEW_WORDS = 3
_PHRASAL = ("IVPC.full", "IVPC.semi", "IAV")

# The weights of an entry's features before they are fit: by themselves, and with the tagger's.
ENTRY_PRIORS = {
    "vouched": 1.5,
    "idiom_entry": 1.0,
    "gap": -0.5,
    "reordered": -1.0,
    **dict.fromkeys(("bias", "term_entry", "any_gap", "length", "long", "size"), 0.0),
    **dict.fromkeys(("inside_listed", "idiom", "verbal", "nominal", "modifier", "functional"), 0.0),
}
TAGGED_ENTRY_PRIORS = dict.fromkeys((*ENTRY_PRIORS, "known", "weakest_word", "strongest_word"), 0.0)


def best_hits(hits: Iterable[Hit]) -> list[Hit]:
    """Return one hit for each set of words: the most trusted list's, with what the others add."""
    best: dict[tuple[int, ...], Hit] = {}
    for hit in sorted(hits, key=lambda hit: (KINDS.index(hit.entry.kind), hit.reordered)):
        first = best.setdefault(hit.positions, hit)
        if first is not hit:
            entry = first.entry._replace(
                category=first.entry.category or hit.entry.category,
                pos=first.entry.pos or hit.entry.pos,
                never_literal=first.entry.never_literal or hit.entry.never_literal,
            )
            best[hit.positions] = first._replace(entry=entry)
    return list(best.values())


def as_annotated(hit: Hit, text: Words, number: int) -> tuple[Hit, str]:
    """Return a hit in sentence `number` with the words that a corpus would mark, and a category.

    A dictionary cites a light verb with its article, which is no part of the MWE. It also cites
    the preposition that a verb governs. Corpora differ in that, so the tagger decides.
    """
    context = text.contexts[number]
    category = hit.entry.category or _likeliest_category(hit, text, number)
    if category.startswith("LVC"):
        hit = hit._replace(positions=context.sentence.without_articles(hit.positions))
    *rest, last = hit.positions
    if len(rest) > 1 and group_of(category) == "verbal" and context.analysis.tags[last] == "ADP":
        is_tagged = text.in_any[text.starts[number] + np.array(hit.positions)] >= 0.5
        if is_tagged[:-1].any() and not is_tagged[-1]:
            hit = hit._replace(positions=tuple(rest))
    return hit, category


def settle_category(hit: Hit, listed: str, tagged: str, tags: Sequence[str]) -> str:
    """Choose between the category that an entry suggests and that of the tagger or the lexicon.

    A listed category is kept. The corpora of idioms give none, so the tagger's category for an
    idiom also yields to the entry's part of speech. `tags` are the POS of the sentence's words.
    """
    entry, first, last = hit.entry, tags[hit.positions[0]], tags[hit.positions[-1]]
    if entry.category:
        return entry.category
    allowed = _GROUPS.get(entry.pos or "", (group_of(tagged),))
    category = listed if is_idiom(tagged) and group_of(tagged) not in allowed else tagged
    is_preposition = entry.pos == "ADP" or (first == last == "ADP" and len(hit.positions) > 2)
    if category == "AdvID" and is_preposition:
        return "AdpID"
    is_phrasal = len(hit.positions) == 2 and last == "ADP" and listed in _PHRASAL
    return listed if category == "VID" and is_phrasal else category


def _likeliest_category(hit: Hit, text: Words, number: int) -> str:
    """Return the tagger's likeliest category for a hit's words, of those that its entry allows."""
    entry, context, categories = hit.entry, text.contexts[number], text.label_set.categories
    clauses = parse(entry.text, context.sentence.language).clauses
    if bare := next((c for c in clauses if c.is_bare), None):
        return "IRV" if bare.reflexive and not bare.particle else "IVPC.full"
    groups = _GROUPS.get(entry.pos or ("VERB" if clauses else ""))
    if len(hit.positions) > 2:
        unfit = {"IVPC.full", "IVPC.semi", "MVC"}
    else:
        unfit = {"VID"} if context.analysis.tags[hit.positions[-1]] == "ADP" else set()
    names = [name for name in categories if name in EDITION_2]
    names = [name for name in names if not groups or group_of(name) in groups] or names
    # The first two need a pronoun, and the others are for a verbal expression's derivatives.
    names = [n for n in names if n not in unfit and not n.startswith(("IRV", "LS.", "NV.", "AV."))]
    shares = text.in_category[text.starts[number] + np.array(hit.positions)].sum(axis=0)
    return max(names, key=lambda name: shares[categories.index(name)], default="VID")


def kinds_of(table: Table) -> np.ndarray:
    """Return each row's kind of entry, or an empty string for a row that is not listed."""
    kinds = np.full(len(table), "", object)
    kinds[list(table.hits)] = [hit.entry.kind for hit in table.hits.values()]
    return kinds


def never_literal(table: Table) -> np.ndarray:
    """Tell for each row whether a list says that its words, as they stand, are not meant literally.

    A few words that stand apart may have met by chance, as "avoir beau" in "a eu un beau cadeau".
    """
    is_never_literal = np.zeros(len(table), bool)
    for row, hit in table.hits.items():
        may_be_chance = (hit.gap > 0 or hit.reordered) and len(hit.positions) <= _FEW_WORDS
        is_never_literal[row] = hit.entry.never_literal and not may_be_chance
    return is_never_literal


def calls_it_idiom(entry: Entry) -> bool:
    """Tell whether a list vouches for an idiom, and not for a light verb or a particle verb."""
    return entry.kind in ("chosen", "idiom") and is_idiom(entry.category or "VID")


def _is_vouched(entry: Entry) -> bool:
    """Tell whether an entry needs no tagger's support.

    That holds for a user's entry, an idiom, and a light verb that has no literal use, such as "take
    a walk". A verb and a particle meet by chance too often, as in "go on a vacation".
    """
    is_light_verb = entry.never_literal and (entry.category or "").startswith("LVC")
    return entry.is_chosen or calls_it_idiom(entry) or is_light_verb


def of_entries(table: Table) -> Features:
    """Describe how well each listed row fits its entry, and how much being listed says."""
    columns = np.zeros((5, len(table)))
    for row, hit in table.hits.items():
        language = table.text.contexts[table.sentence[row]].sentence.language
        words = [e.options[0] for e in parse(hit.entry.text, language).elements if e.is_required]
        size = len("".join(words).encode())
        columns[:, row] = hit.gap, hit.reordered, len(words), size, _is_vouched(hit.entry)
    gap, reordered, length, sizes, vouched = columns
    kinds, (rows, word) = kinds_of(table), table.uses
    is_listed = kinds != ""
    longest = greatest_by(word, (table.length * is_listed)[rows], len(table.text))
    groups = table.by_category(group_of(name) or "" for name in table.names)
    return {
        "bias": np.ones(len(table)),
        "vouched": vouched > 0,
        "idiom_entry": np.isin(kinds, ("chosen", "accepted", "idiom")),
        "term_entry": kinds == "term",
        "gap": np.log1p(gap),
        "any_gap": gap > 0,
        "reordered": reordered,
        "length": np.minimum(length, 5) - 2,
        "long": length > 2,
        # Longer words are rarer, and less often together by chance.
        "size": np.log(np.maximum(sizes, 1)) - 2.3,
        "inside_listed": longest[table.words].min(axis=1) > table.length,
        "idiom": table.by_category(map(is_idiom, table.names)),
        **{group: groups == group for group in ("verbal", "nominal", "modifier", "functional")},
    }


def of_tagged_entries(table: Table) -> Features:
    """Describe what the tagger and the lexicon make of each row's words."""
    tagged = logit(table.text.in_any[table.words]) / 2
    return {
        "known": table.known,
        "weakest_word": tagged.min(axis=1),
        "strongest_word": tagged.max(axis=1),
    }
