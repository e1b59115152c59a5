"""A tagger's decoders: one, or for a model of a mix one for each language and a cautious one."""

from pathlib import Path

from travis.decoding.decoder import Decoder, Decoding
from travis.lexicon.lexicon import FILE, Lexicon
from travis.storage.model_folder import Manifest, ModelFolder, reading
from travis.support.files import write_json
from travis.tagging.label_set import LabelSet


def _file(language: str | None) -> str:
    return FILE if language is None else f"lexicon.{language}.json"


class Decoders:
    """The key None is the default. A language's lexicon is parsed when it is first needed."""

    def __init__(self, manifest: Manifest, decoders: dict[str | None, Decoder]) -> None:
        self._manifest, self._decoders = manifest, decoders
        self._lexicons: dict[str | None, bytes] = {}

    @classmethod
    def load(cls, folder: ModelFolder) -> "Decoders":
        decoders = cls(folder.manifest, {})
        for language in (None, *folder.manifest.by_language):
            if decoders._decoding(language).uses_lexicon:
                decoders._lexicons[language] = folder.file(_file(language)).read_bytes()
        decoders[None]
        return decoders

    def _decoding(self, language: str | None) -> Decoding:
        stored = self._manifest.by_language[language] if language else self._manifest
        return Decoding.model_validate(stored.decoding)

    def __getitem__(self, language: str | None) -> Decoder:
        if language not in self._decoders:
            with reading(Path(_file(language))):
                content = self._lexicons.pop(language, None)
                self._decoders[language] = Decoder(
                    LabelSet.model_validate(self._manifest.tags),
                    self._decoding(language),
                    Lexicon.model_validate_json(content) if content is not None else None,
                )
        return self._decoders[language]

    def write_files(self, folder: Path) -> None:
        for language in (None, *self._manifest.by_language):
            if lexicon := self[language].lexicon:
                write_json(folder / _file(language), lexicon.model_dump(), indent=None)
