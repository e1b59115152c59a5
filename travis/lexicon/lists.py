"""A user's own list of expressions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from travis.errors import InputError, excerpt
from travis.files import PathLike
from travis.lines import display_name, read_lines
from travis.sentence import MWE, Sentence, fold, is_category

UNNAMED_CATEGORY = "MWE"


class Expression(NamedTuple):
    words: tuple[str, ...]
    category: str


def read_expressions(path: PathLike) -> list[Expression]:
    """One expression a line: its lemmas or forms, then optionally a tab and its category."""
    expressions = []
    for number, line in enumerate(read_lines(path), 1):
        if line.isspace() or line.startswith("#"):
            continue
        words, _, category = (part.strip() for part in line.strip().partition("\t"))
        if category and not is_category(category):
            cause = f"{excerpt(category)} is no category; write the words, one tab and a category"
            raise InputError(cause, display_name(path), number)
        expressions.append(Expression(tuple(fold(words).split()), category or UNNAMED_CATEGORY))
    return expressions


class ExpressionIndex:
    """Finds expressions whose words stand together and in the listed order."""

    def __init__(self) -> None:
        self._by_first_word: dict[str, list[Expression]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_first_word)

    def add(self, expressions: Iterable[Expression]) -> None:
        for expression in expressions:
            self._by_first_word.setdefault(expression.words[0], []).append(expression)

    def find(self, sentence: Sentence, lemmas: list[str]) -> Iterator[MWE]:
        analyses = [
            dict.fromkeys((fold(token.form), fold(token.lemma), lemma))
            for token, lemma in zip(sentence.tokens, lemmas, strict=True)
        ]
        for start, firsts in enumerate(analyses):
            for words, category in (e for w in firsts for e in self._by_first_word.get(w, ())):
                span = range(start, start + len(words))
                if span.stop <= len(analyses) and all(
                    words[p - start] in analyses[p] for p in span
                ):
                    yield MWE(tuple(span), category, 1.0)
