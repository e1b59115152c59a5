"""What a model of any system keeps of its training: expression types, fingerprints, dictionary."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from travis.corpora.fingerprints import Fingerprints
from travis.files import write_json
from travis.lexicon.entries import Entry
from travis.lexicon.expression_types import ExpressionTypes
from travis.storage.model_folder import ModelFolder, write_arrays
from travis.systems.run import Run

_TYPES, _FINGERPRINTS, _DICTIONARY = (
    "expressions.json",
    "fingerprints.safetensors",
    "dictionary.json",
)
# The key of the types of a model that has one set for all its languages.
ANY_LANGUAGE = ""


@dataclass
class Memory:
    types: dict[str, ExpressionTypes] = field(default_factory=dict)
    # Of the sentences that the weights have learned, and of those that only a lexicon has.
    learned: Fingerprints = field(default_factory=Fingerprints)
    counted: Fingerprints = field(default_factory=Fingerprints)
    dictionary: list[Entry] = field(default_factory=list)

    @classmethod
    def fit(cls, run: Run) -> "Memory":
        data, sentences = run.data, run.sentences
        types = {ANY_LANGUAGE: ExpressionTypes.fit([] if data.is_mix else sentences)}
        for code in data.languages if data.is_mix else ():
            types[code] = ExpressionTypes.fit(s for s in sentences if s.language == code)
        learned, counted = Fingerprints.of(sentences), Fingerprints()
        if run.fit_dev and getattr(run.settings, "refit", None) == "lexicon":
            learned, counted = Fingerprints.of(data.train), Fingerprints.of(data.dev)
        return cls(types, learned | run.inherited, counted, run.dictionary.entries)

    def write_files(self, folder: Path) -> None:
        write_json(folder / _TYPES, {k: v.model_dump() for k, v in self.types.items()}, indent=None)
        arrays = {"learned": self.learned.values, "counted": self.counted.values}
        write_arrays(folder / _FINGERPRINTS, arrays)
        if self.dictionary:
            rows = [(entry.text, entry.language) for entry in self.dictionary]
            write_json(folder / _DICTIONARY, rows, indent=None)

    @classmethod
    def load(cls, folder: ModelFolder) -> "Memory":
        memory = cls()
        if folder.lists(_TYPES):
            content = folder.file(_TYPES).read_bytes()
            memory.types = TypeAdapter(dict[str, ExpressionTypes]).validate_json(content)
        if folder.lists(_FINGERPRINTS):
            arrays = folder.arrays(_FINGERPRINTS)
            memory.learned, memory.counted = (
                Fingerprints(arrays[n]) for n in ("learned", "counted")
            )
        if folder.lists(_DICTIONARY):
            memory.dictionary = [
                Entry(text, language=code) for text, code in folder.json(_DICTIONARY)
            ]
        return memory
