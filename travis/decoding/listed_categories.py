"""The category of a candidate that a dictionary lists."""

from travis.categories import EDITION_2, group_of, is_idiom
from travis.decoding.candidates import Context
from travis.decoding.tags import WordTags
from travis.lexicon.entry_list import Hit
from travis.lexicon.patterns import parse

_GROUPS = {
    "VERB": ("verbal",),
    "NOUN": ("nominal",),
    "ADJ": ("modifier",),
    "ADV": ("modifier",),
    **dict.fromkeys(("ADP", "CCONJ", "DET", "INTJ"), ("functional", "modifier")),
}


def as_listed(hit: Hit, category: str, context: Context) -> str:
    """The corpora of idioms give no categories, so the tagger's yields to the entry's words."""
    entry, tags = hit.entry, WordTags.of(context)
    if entry.category or category not in EDITION_2:
        return category
    if entry.pos == "VERB" and is_idiom(category) and category != "VID":
        category = category_of(hit, context)
    first, last = (context.analysis.tags[hit.positions[end]] for end in (0, -1))
    if category == "AdvID" and (
        entry.pos == "ADP" or (first == last == "ADP" and len(hit.positions) > 2)
    ):
        return "AdpID" if "AdpID" in tags.categories else category
    phrasal = [name for name in ("IVPC.full", "IVPC.semi", "IAV") if name in tags.categories]
    if category == "VID" and len(hit.positions) == 2 and last == "ADP" and phrasal:
        return tags.likeliest(hit.positions, phrasal)
    return category


def category_of(hit: Hit, context: Context) -> str:
    """The tagger's likeliest for these words, of those that the entry's part of speech allows."""
    entry, tags = hit.entry, WordTags.of(context)
    if entry.category:
        return entry.category
    clauses = parse(entry.text, context.sentence.language).clauses
    if bare := next((c for c in clauses if not any(e.is_required for e in c.rest)), None):
        return "IRV" if bare.reflexive and not bare.particle else "IVPC.full"
    groups = _GROUPS.get("VERB" if clauses and entry.kind == "idiom" else entry.pos or "")
    names = [name for name in tags.categories if name in EDITION_2]
    names = [name for name in names if not groups or group_of(name) in groups] or names
    # These never have so many words, or need a pronoun.
    unfit = ("IRV", "LS.ICV", *(("IVPC.full", "IVPC.semi", "MVC") if hit.positions[2:] else ()))
    names = [
        name for name in names if name not in unfit and name[:3] not in ("NV.", "AV.")
    ] or names
    return tags.likeliest(hit.positions, names) if names else "VID"
