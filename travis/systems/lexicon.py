"""The `lexicon` system."""

from collections.abc import Sequence
from pathlib import Path

from travis.decoding.selection import Constraints, best_analysis
from travis.lexicon.lemmatizer import InputAnalyser
from travis.lexicon.lexicon import Lexicon
from travis.lexicon.lists import Expression
from travis.logistic import LEAST_CONFIDENCE
from travis.sentence import MWE, Sentence, confident
from travis.settings import LexiconSettings
from travis.storage.model_folder import Manifest, ModelFolder
from travis.systems.identifier import Identifier


class LexiconIdentifier(Identifier):
    def __init__(self, manifest: Manifest, lexicon: Lexicon) -> None:
        super().__init__(manifest)
        self._lexicon = lexicon
        self._constraints = Constraints.model_validate(manifest.decoding)
        self._reader = InputAnalyser(lexicon.glossary)

    @classmethod
    def train(cls, sentences: Sequence[Sentence], settings: LexiconSettings) -> "LexiconIdentifier":
        lexicon = Lexicon.fit(sentences, settings.longest_gap)
        manifest = Manifest(
            system=settings.system,
            settings=settings.model_dump(),
            threshold=lexicon.threshold,
            decoding=Constraints.fit(sentences).model_dump(),
        )
        return cls(manifest, lexicon)

    @classmethod
    def load(cls, folder: ModelFolder) -> "LexiconIdentifier":
        return cls(folder.manifest, Lexicon.load(folder))

    def write_files(self, folder: Path) -> None:
        self._lexicon.save(folder)

    def find(self, sentences: Sequence[Sentence]) -> list[list[MWE]]:
        analyses = self._reader.read(sentences)
        return [
            best_analysis(
                confident(candidates, LEAST_CONFIDENCE),
                self._constraints,
            )
            for candidates in map(self._lexicon.candidates, analyses)
        ]

    def guess_lemmas(self, sentence: Sentence) -> list[str]:
        return self._lexicon.glossary.read(sentence).lemmas

    def add_expressions(self, expressions: Sequence[Expression]) -> None:
        super().add_expressions(expressions)
        self._lexicon.add(expressions)
