"""What the input's dependency tree, where it has one, says of a candidate MWE."""

from collections import Counter
from collections.abc import Collection, Sequence
from math import log, log1p

from travis.sentence import MISSING, Sentence, Token
from travis.storage.model_folder import Stored

# Each piece of evidence with its weight before dev has had its say.
TREE_WEIGHTS = {"link": 0.5, "relations": 0.45, "new_relations": -0.4}


class Trees(Stored):
    """How the MWEs of the training data sit in their trees."""

    relations: list[str]
    # How many MWEs had each value of `_link`, and of `_pattern`.
    links: tuple[int, int, int]
    patterns: dict[str, int]

    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> "Trees | None":
        parsed = [sentence for sentence in sentences if _is_parsed(sentence)]
        mwes = [(s.tokens, mwe.positions) for s in parsed for mwe in s.mwes]
        if not mwes:
            return None
        links = Counter(_link(*mwe) for mwe in mwes)
        return cls(
            relations=sorted({_relation(token) for s in parsed for token in s.tokens}),
            links=(links[0], links[1], links[2]),
            patterns=Counter(_pattern(*mwe) for mwe in mwes),
        )

    def can_read(self, sentence: Sentence) -> bool:
        """A tree in another annotation scheme would make every candidate look strange."""
        relations = {_relation(token) for token in sentence.tokens}
        return _is_parsed(sentence) and relations.issubset(self.relations)

    def evidence(self, sentence: Sentence, positions: Sequence[int]) -> list[float]:
        """In the order of `TREE_WEIGHTS`."""
        total = sum(self.links)
        linked_alike = self.links[_link(sentence.tokens, positions)]
        count = self.patterns.get(_pattern(sentence.tokens, positions), 0)
        return [
            log((linked_alike + 1) / (total + 3)) + 0.5,
            log1p(100 * count / max(total, 1)) - 2,
            float(count == 0),
        ]


def _is_parsed(sentence: Sentence) -> bool:
    return all(
        token.head is not None and token.head < len(sentence) and token.deprel != MISSING
        for token in sentence.tokens
    )


def _relation(token: Token) -> str:
    return token.deprel.partition(":")[0]


def _outer_heads(tokens: Sequence[Token], positions: Collection[int]) -> list[int | None]:
    return [tokens[p].head for p in positions if tokens[p].head not in positions]


def _link(tokens: Sequence[Token], positions: Sequence[int]) -> int:
    """0 if the words are one piece of the tree, 1 if one more word makes them so, or else 2."""
    heads = _outer_heads(tokens, positions)
    if len(heads) <= 1:
        return 0
    bridges = {head for head in heads if head is not None and head >= 0}
    return 1 if any(len(_outer_heads(tokens, {*positions, b})) == 1 for b in bridges) else 2


def _pattern(tokens: Sequence[Token], positions: Sequence[int]) -> str:
    """Each word's POS, with its relation if another of the words governs it."""
    words = (tokens[position] for position in positions)
    return " ".join(sorted(f"{t.upos}/{_relation(t) * (t.head in positions)}" for t in words))
