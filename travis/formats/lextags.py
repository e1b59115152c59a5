"""The nine lexical columns of conllulex, made from a sentence's MWEs."""

from collections.abc import Collection, Iterable, Sequence

from travis.categories import NOT_MWE, group_of
from travis.sentence import MISSING, MWE, Sentence

WEAK = "WEAK"
_LEXCATS = {"NOUN": "N", "PROPN": "N", "VERB": "V", "ADP": "P", "PART": "ADV", MISSING: "X"}
# STREUSLE's sign for a supersense that is due, and not known.
_UNKNOWN = "??"


def _fit_together(one: MWE, other: MWE) -> bool:
    """One may fill another's gap, if it has none itself. A weak one may hold strong ones."""
    a, b = sorted(
        (one, other), key=lambda mwe: (mwe.positions[0], -len(mwe.positions), mwe.category != WEAK)
    )
    if (one.category == WEAK) != (other.category == WEAK):
        strong, weak = (one, other) if other.category == WEAK else (other, one)
        if set(strong.positions) < set(weak.positions):
            return True
    fills_gap = (
        not b.gap and b.positions[-1] < a.positions[-1] and set(a.positions).isdisjoint(b.positions)
    )
    return b.positions[0] > a.positions[-1] or fills_gap


def held_by_lextags(mwes: Iterable[MWE]) -> list[MWE]:
    held: list[MWE] = []
    for mwe in sorted({*mwes}, key=lambda mwe: (mwe.category == WEAK, mwe)):
        if mwe.category != NOT_MWE and all(_fit_together(mwe, other) for other in held):
            held.append(mwe)
    return held


def lexical_columns(
    sentence: Sentence, mwes: Sequence[MWE], read: Sequence[Sequence[str]], before: Collection[MWE]
) -> list[list[str]]:
    """`read` are the columns that it came with, whose strong MWEs were `before`."""
    lemmas = [t.form if t.lemma == MISSING else t.lemma for t in sentence.tokens]
    rows = [[MISSING] * 9 for _ in lemmas]
    strong = [mwe for mwe in mwes if mwe.category != WEAK]
    grouped, were_grouped = ({p for mwe in own for p in mwe.positions} for own in (strong, before))
    for position, token in enumerate(sentence.tokens):
        if position not in grouped:
            is_same = read and position not in were_grouped
            lexcat = _LEXCATS.get(token.upos, token.upos)
            rows[position][1:5] = (
                read[position][1:5] if is_same else _expression(lexcat, lemmas[position])
            )
    for group, mwe in enumerate(
        sorted(mwes, key=lambda m: (m.positions[0], m.category == WEAK)), 1
    ):
        first, lemma = mwe.positions[0], " ".join(lemmas[p] for p in mwe.positions)
        for place, position in enumerate(mwe.positions, 1):
            rows[position][5 if mwe.category == WEAK else 0] = f"{group}:{place}"
        if mwe.category == WEAK:
            rows[first][7] = lemma
        else:
            lexcat = "V." * (group_of(mwe.category) == "verbal") + mwe.category
            rows[first][1:5] = read[first][1:5] if mwe in before else _expression(lexcat, lemma)
    for row, tag in zip(rows, _links(mwes, len(rows)), strict=True):
        senses = "|".join(dict.fromkeys(cell for cell in row[3:5] if cell != MISSING))
        row[8] = tag if tag[-1] == "_" else "-".join(filter(None, (tag, row[1], senses)))
    return rows


def _expression(lexcat: str, lemma: str) -> list[str]:
    is_due = lexcat.partition(".")[0] in ("N", "V", "P", "PP")
    return [lexcat, lemma, _UNKNOWN if is_due else MISSING, MISSING]


def _links(mwes: Sequence[MWE], length: int) -> list[str]:
    """B, I_ for a strong link, I~ for a weak one, and O; in lower case inside a gap."""
    tags, in_gap = ["O"] * length, set[int]()
    for mwe in sorted(mwes, key=lambda mwe: mwe.category != WEAK):
        first, *others = mwe.positions
        tags[first] = "B" if tags[first] == "O" and others else tags[first]
        for position in others:
            tags[position] = "I~" if mwe.category == WEAK else "I_"
        if not any(set(mwe.positions) < set(other.positions) for other in mwes):
            in_gap |= set(range(first, mwe.positions[-1])) - set(mwe.positions)
    return [tag.lower() if position in in_gap else tag for position, tag in enumerate(tags)]


def mwe_markup(words: Sequence[str], lextags: Sequence[str]) -> str:
    """As in "have_ a good _experience~with"."""
    shown, last = list(words), {True: 0, False: 0}
    for position, tag in enumerate(lextags):
        is_outer, sign = tag[0].isupper(), tag[1:2] if tag[0] in "Ii" else ""
        if sign and last[is_outer] != position - 1:
            shown[last[is_outer]] += sign
            sign = f" {sign}"
        shown[position] = (sign or " " * bool(position)) + shown[position]
        last[is_outer] = last[is_outer] if tag[0] in "Oo" else position
    return "".join(shown)
