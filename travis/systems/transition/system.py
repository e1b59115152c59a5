"""The `svm` and `mlp` systems."""

from collections.abc import Sequence
from pathlib import Path

from travis.files import write_json
from travis.lexicon.lemmatizer import InputAnalyser, LookupLemmatizer
from travis.sentence import MWE, Sentence
from travis.settings import MlpSettings, SvmSettings
from travis.storage.model_folder import Manifest, ModelFolder, write_arrays
from travis.systems.identifier import Identifier
from travis.systems.transition.categories import Categoriser
from travis.systems.transition.classifiers import Arrays, mlp_classifier, svm_classifier
from travis.systems.transition.elements import Elements
from travis.systems.transition.transitions import parse

_WEIGHTS, _GLOSSARY, _CATEGORIES = "classifier.safetensors", "glossary.json", "categories.json"


class TransitionIdentifier(Identifier):
    def __init__(
        self,
        manifest: Manifest,
        arrays: Arrays,
        glossary: LookupLemmatizer,
        categoriser: Categoriser,
    ) -> None:
        super().__init__(manifest)
        self._arrays = arrays
        self._glossary = glossary
        self._categoriser = categoriser
        self._reader = InputAnalyser(glossary)
        if manifest.system == "svm":
            self._classify = svm_classifier(SvmSettings.model_validate(manifest.settings), arrays)
        else:
            self._classify = mlp_classifier(MlpSettings.model_validate(manifest.settings), arrays)

    @classmethod
    def load(cls, folder: ModelFolder) -> "TransitionIdentifier":
        glossary = LookupLemmatizer.model_validate(folder.json(_GLOSSARY))
        categoriser = Categoriser.model_validate(folder.json(_CATEGORIES))
        return cls(folder.manifest, folder.arrays(_WEIGHTS), glossary, categoriser)

    def write_files(self, folder: Path) -> None:
        write_arrays(folder / _WEIGHTS, self._arrays)
        write_json(folder / _GLOSSARY, self._glossary.model_dump(), indent=None)
        write_json(folder / _CATEGORIES, self._categoriser.model_dump(), indent=None)

    def find(self, sentences: Sequence[Sentence]) -> list[list[MWE]]:
        analyses = self._reader.read(sentences)
        marked = parse(Elements(analyses), len(analyses), self._classify)
        return [
            [MWE(words, self._categoriser.category(analysis, words), p) for words, p in own.items()]
            for analysis, own in zip(analyses, marked, strict=True)
        ]

    def guess_lemmas(self, sentence: Sentence) -> list[str]:
        return self._glossary.read(sentence).lemmas
