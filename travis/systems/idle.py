"""A system that finds nothing, whose pipeline serves files that bring their own MWEs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from travis.errors import UsageError
from travis.sentence import MWE, Sentence
from travis.systems.identifier import Identifier
from travis.systems.pipeline import Categories, Request


class Idle(Identifier):
    def __init__(self, language: str | None, categories: Categories, literal: bool) -> None:
        super().__init__()
        code = self.pipeline.resolve(language or "auto")
        self.pipeline.defaults = Request(None, code, categories, literal)

    @classmethod
    def fit(cls, *_: object) -> NoReturn:
        raise UsageError("this system is neither trained nor stored")

    @classmethod
    def load(cls, *_: object) -> NoReturn:
        cls.fit()

    def write_files(self, folder: Path) -> None:
        self.fit()

    def find(self, sentences: Sequence[Sentence]) -> list[list[MWE]]:
        return [[] for _ in sentences]
