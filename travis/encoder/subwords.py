"""Words to subwords, and sentences to windows that fit the encoder."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pydantic import Field
from pydantic_core import from_json

from travis.language.spelling import compose
from travis.storage.model_folder import ModelFolder
from travis.support.stored import Stored

Tokenize = Callable[[list[str]], list[list[int]]]
# Only a word's first subword is classified, so the far end of a URL adds nothing but time.
_MOST_PIECES = 48
_CACHED_WORDS = 50_000


class SubwordSpec(Stored):
    """What we need to know of a tokenizer, so that prediction can do without transformers."""

    prefix: list[int]
    suffix: list[int]
    padding: int
    unknown: int | None
    leading_space: bool
    fast: bool
    limit: int = Field(ge=8)
    # The share of training words that had an unknown subword.
    unknown_rate: float = 0.0


class Window(NamedTuple):
    """Encoder input, and where in it the words that this window answers for begin."""

    ids: list[int]
    firsts: list[int]
    first_word: int


class TokenizationStatistics(NamedTuple):
    words: int
    subwords_per_word: float
    unknown_rate: float
    # Of words of four letters or more, the share that fell apart into single characters.
    spelled_out_rate: float


def wrap_tokenizer(tokenizer: Any) -> Tokenize:
    """For a transformers tokenizer, fast or not."""
    if backend := getattr(tokenizer, "backend_tokenizer", None):
        return FastTokenizer(backend.to_str())
    return partial(_slowly, tokenizer)


def _slowly(tokenizer: Any, words: list[str]) -> list[list[int]]:
    options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
    return [tokenizer.encode(word, **options) for word in words]


def load_tokenizer(folder: ModelFolder, spec: SubwordSpec) -> Tokenize:
    if spec.fast:
        from travis.encoder.unigram import UnigramOnDemand, is_plain_unigram

        content = folder.file("tokenizer.json").read_bytes()
        if b'"Unigram"' in content:
            definition = from_json(content, cache_strings=False)  # twice as fast as json.loads
            if is_plain_unigram(definition):
                return UnigramOnDemand(definition)
        return FastTokenizer(content.decode())
    from transformers import AutoTokenizer

    for name in folder.manifest.checksums:
        if not name.endswith(".safetensors") and folder.lists(name):
            folder.file(name)  # transformers does not know our checksums
    return wrap_tokenizer(AutoTokenizer.from_pretrained(folder.path, trust_remote_code=False))


class FastTokenizer:
    def __init__(self, definition: str) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # the word "[SEP]" is text like any other

    def __call__(self, words: list[str]) -> list[list[int]]:
        return [self._tokenizer.encode(word, add_special_tokens=False).ids for word in words]

    def __reduce__(self) -> tuple[Any, ...]:
        """The library's own pickle forgets `encode_special_tokens`."""
        return FastTokenizer, (self._tokenizer.to_str(),)


class Subwords:
    def __init__(self, tokenize: Tokenize, spec: SubwordSpec) -> None:
        self.spec = spec
        self._tokenize = tokenize
        self._cache: dict[str, list[int]] = {}

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        """At least one subword for each word."""
        if len(self._cache) > _CACHED_WORDS:
            self._cache.clear()
        if new := [word for word in dict.fromkeys(words) if word not in self._cache]:
            space = " " if self.spec.leading_space else ""
            # Lone surrogates, which a Python string may hold, are no text to a tokenizer.
            texts = [
                space + compose(word[:1000]).encode("utf-8", "replace").decode() for word in new
            ]
            stand_in = self.spec.padding if self.spec.unknown is None else self.spec.unknown
            for word, ids in zip(new, self._tokenize(texts), strict=True):
                self._cache[word] = ids[:_MOST_PIECES] or [stand_in]
        return [self._cache[word] for word in words]

    def windows(self, words: Sequence[str], limit: int | None = None) -> list[Window]:
        """Windows that overlap by a quarter. A word belongs to the one where it is most central."""
        prefix, suffix = self.spec.prefix, self.spec.suffix
        room = min(limit or self.spec.limit, self.spec.limit) - len(prefix) - len(suffix)
        pieces = [ids[: max(room // 4, 1)] for ids in self.pieces(words)]
        windows = []
        start = owned = 0
        while owned < len(pieces):
            ids, firsts, end = list(prefix), [], start
            while end < len(pieces) and len(ids) - len(prefix) + len(pieces[end]) <= room:
                firsts.append(len(ids))
                ids += pieces[end]
                end += 1
            following = end
            while end < len(pieces) and len(ids) - firsts[following - 1 - start] <= room // 4:
                following -= 1
            boundary = (following + end + 1) // 2
            windows.append(Window(ids + suffix, firsts[owned - start : boundary - start], owned))
            start, owned = following, boundary
        return windows

    def statistics(self, words: Sequence[str]) -> TokenizationStatistics:
        pieces = self.pieces(words)
        pairs = zip(words, pieces, strict=True)
        spelled = [len(ids) >= len(word) for word, ids in pairs if len(word) >= 4]
        return TokenizationStatistics(
            len(words),
            sum(map(len, pieces)) / max(len(words), 1),
            sum(self.spec.unknown in ids for ids in pieces) / max(len(words), 1),
            sum(spelled) / max(len(spelled), 1),
        )
