"""The places where a known idiom's words stand together, and were not taken for it."""

from collections.abc import Sequence

from travis.categories import NOT_MWE, in_edition_2
from travis.lexicon.entry_list import Hit
from travis.sentence import MWE, Sentence
from travis.systems.resources import LanguageResources
from travis.systems.user_lists import UserLists

# Words that are further apart meet by chance, and are no use of the idiom at all.
_WIDEST_GAP = 2


def literal_uses(
    sentence: Sentence,
    found: Sequence[MWE],
    shown: Sequence[MWE],
    trained: Sequence[MWE],
    resources: LanguageResources,
    lists: UserLists,
) -> list[MWE]:
    """`found` are the system's candidates, and `trained` the matches of its training data's MWEs.

    The confidence of a literal use is that of its not being an MWE.
    """
    index = resources.index(sentence)
    hits = [*lists.dictionary.find(index), *filter(_is_idiom, resources.headword_hits(index))]
    known = [
        MWE(hit.positions, NOT_MWE, None, hit.entry.text, hit.entry.columns, hit.entry.meanings)
        for hit in hits
        if hit.gap <= _WIDEST_GAP and len(hit.positions) > 1
    ]
    known += [
        MWE(mwe.positions, NOT_MWE)
        for mwe in trained
        if in_edition_2(mwe.category) == "VID" and mwe.gap <= _WIDEST_GAP and mwe.positions[1:]
    ]
    confidences = {mwe.positions: mwe.confidence or 0.0 for mwe in found}
    taken, uses = {position for mwe in shown for position in mwe.positions}, []
    for use in sorted(known, key=lambda use: (use.entry is None, -len(use.positions), use.gap)):
        if taken.isdisjoint(use.positions):
            taken.update(use.positions)
            confidence = 1 - confidences.get(use.positions, 0.0)
            uses.append(
                MWE(use.positions, NOT_MWE, confidence, use.canonical, use.entry, use.meanings)
            )
    return uses


def _is_idiom(hit: Hit) -> bool:
    """Most headwords that are no MWE in a sentence are terms or chance neighbours."""
    is_long_verb = hit.entry.pos == "VERB" and len(hit.positions) > 2
    return hit.entry.kind == "idiom" or (is_long_verb and hit.entry.kind == "headword")
