"""A SentencePiece tokenizer that starts at once.

Indexing 250,000 pieces takes the library over a second. A word can be split only into pieces that
occur in it, so each call indexes just those, with the same result.
"""

import json
from operator import itemgetter
from typing import Any

from tokenizers import Tokenizer


def is_plain_unigram(definition: dict[str, Any]) -> bool:
    model = definition["model"]
    return bool(
        model.get("type") == "Unigram"
        and model.get("unk_id") is not None
        and not model.get("byte_fallback")
        and definition.get("pre_tokenizer")
        and all(token["special"] for token in definition.get("added_tokens", ()))
    )


class UnigramOnDemand:
    def __init__(self, definition: dict[str, Any]) -> None:
        # Flat, since so many small lists would slow every garbage collection.
        self._pieces, self._scores = (
            tuple(map(itemgetter(column), definition["model"]["vocab"])) for column in (0, 1)
        )
        self._ids = dict(zip(self._pieces, range(len(self._pieces)), strict=True))
        self._longest = max(map(len, self._pieces))
        self._unknown = definition["model"]["unk_id"]
        # An unknown character's score is derived from that of the rarest piece.
        self._always = {self._unknown, self._scores.index(min(self._scores))}
        steps = {name: definition.get(name) for name in ("normalizer", "pre_tokenizer")}
        self._steps = self._tokenizer([self._unknown], **steps)

    def __call__(self, words: list[str]) -> list[list[int]]:
        normalizer, splitter = self._steps.normalizer, self._steps.pre_tokenizer
        texts = map(normalizer.normalize_str, words) if normalizer else words
        occurring = {
            part[start:end]
            for text in texts
            for part, _ in splitter.pre_tokenize_str(text)
            for start in range(len(part))
            for end in range(start + 1, min(start + self._longest, len(part)) + 1)
        }
        ids = sorted(self._always | {self._ids[piece] for piece in self._ids.keys() & occurring})
        tokenizer = self._tokenizer(ids)
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
        return [[ids[own] for own in tokenizer.encode(word).ids] for word in words]

    def _tokenizer(self, ids: list[int], **steps: Any) -> Tokenizer:
        # Through JSON, like the whole tokenizer: the last bit of a score can break a tie.
        vocabulary = [(self._pieces[index], self._scores[index]) for index in ids]
        model = {"type": "Unigram", "unk_id": ids.index(self._unknown), "vocab": vocabulary}
        return Tokenizer.from_str(json.dumps({"model": model, **steps}))
