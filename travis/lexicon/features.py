"""What there is to notice about a match. Training counts how often each cue marks a real MWE."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import log
from typing import NamedTuple

from travis.lexicon.lemmatizer import AnalysedSentence
from travis.lexicon.matching import Key
from travis.sentence import gap_size

# Each cue's weight before training has had its say: five of the expression, five of its category.
PRIOR_WEIGHTS = (0.0, *[0.2] * 10, 0.3, *[0.3] * 5)
_OWN_CUES = 5


class Match(NamedTuple):
    positions: tuple[int, ...]
    key: Key
    category: str
    cues: list[str]
    gap_cues: list[str]


def gap_class(gap: int) -> int:
    return gap if gap < 4 else min(gap.bit_length() + 1, 6)


def describe(
    found: Mapping[tuple[int, ...], Key], analysis: AnalysedSentence, categories: Mapping[Key, str]
) -> Iterator[Match]:
    users = defaultdict(list)
    for positions in found:
        for position in positions:
            users[position].append(positions)
    for positions, key in found.items():
        gap, category, name = gap_size(positions), categories[key], " ".join(key)
        rivals = {other for position in positions for other in users[position]}
        tightest = not any(found[other] == key and gap_size(other) < gap for other in rivals)
        covered = any(
            len(other) > len(key) and gap_size(other) <= gap + 1 and set(positions) < set(other)
            for other in rivals
        )
        crowded = any(gap_size(other) < gap for other in rivals)
        order, tags, forms = (
            " ".join(column[position] for position in positions)
            for column in (analysis.lemmas, analysis.tags, analysis.forms)
        )
        between = [
            analysis.tags[p] for p in range(positions[0], positions[-1]) if p not in positions
        ]
        cues = [
            f"near\t{name}\t{gap <= 2 and tightest}",
            f"order\t{order}\t{tightest}",
            f"gap\t{name}\t{gap_class(gap)}",
            f"tags\t{name}\t{tags}",
            f"forms\t{forms}\t{gap <= 2}",
            f"any gap\t{category}\t{gap_class(gap)}",
            f"any tags\t{category}\t{tags}\t{gap > 0}",
            f"rivals\t{category}\t{tightest}\t{crowded}",
            f"covered\t{category}\t{covered}",
            f"between\t{category}\t{' '.join(between) if gap <= 2 else '...'}",
        ]
        gap_cues = [f"in gap\t{category}\t{tag}" for tag in sorted(set(between))]
        yield Match(positions, key, category, cues, gap_cues)


def features(
    match: Match, counts: Mapping[str, Sequence[int]], leave_out: Mapping[str, Sequence[int]]
) -> list[float]:
    """Each cue's log-odds by the (literal, real) counts, and whether it ever marked a real MWE."""
    odds, attested = [], []
    for cue in (*match.cues, *match.gap_cues):
        literal, real = counts.get(cue, (0, 0))
        if cue in leave_out:
            literal, real = literal - leave_out[cue][0], real - leave_out[cue][1]
        odds.append(log((real + 0.5) / (literal + 0.5)))
        attested.append(float(real > 0))
    worst_in_gap = min(odds[len(match.cues) :], default=0.0)
    return [1.0, *odds[: len(match.cues)], worst_in_gap, *attested[:_OWN_CUES]]


def listed(words: Sequence[str]) -> list[str]:
    """The cues of an expression that stands in the given order with a small gap."""
    name = " ".join(sorted(words))
    gaps = [f"gap\t{name}\t{gap}" for gap in range(3)]
    return [f"near\t{name}\t{True}", f"order\t{' '.join(words)}\t{True}", *gaps]
