"""What a system is given to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from travis.corpora.fingerprints import Fingerprints
from travis.corpora.training_data import TrainingData
from travis.hardware.devices import Hardware
from travis.lexicon.entry_list import EntryList
from travis.sentence import Sentence
from travis.settings.systems import Settings
from travis.storage.model_folder import ModelFolder


@dataclass
class Run:
    """One training run. Most systems need only `sentences`, `settings` and `seed`."""

    data: TrainingData
    settings: Settings
    seed: int = 0
    fit_dev: bool = False
    # A Hub id or a folder, and that folder if it is a travis model.
    encoder: str | None = None
    parent: ModelFolder | None = None
    teacher: Any = None
    unlabelled: Sequence[Sentence] = ()
    # The sentences that the parent and the teacher have learned.
    inherited: Fingerprints = field(default_factory=Fingerprints)
    vectors: str | None = None
    dictionary: EntryList = field(default_factory=EntryList)
    hardware: Hardware = field(default_factory=Hardware)
    report_to: Sequence[str] = ()
    checkpoints: Path = Path()
    logs: Path = Path()
    # What the system wants in the run's record.
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def sentences(self) -> list[Sentence]:
        """All that the final model is to learn from."""
        return self.data.train + self.data.dev if self.fit_dev else self.data.train
