"""What a system is given: a `Run` to be trained, and `LoadOptions` to be loaded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from travis.corpora.fingerprints import Fingerprints
from travis.corpora.training_data import TrainingData
from travis.errors import UsageError
from travis.hardware.devices import BACKENDS, Hardware
from travis.lexicon.entry_list import EntryList
from travis.sentence import Sentence
from travis.settings.systems import Settings
from travis.storage.model_folder import ModelFolder


@dataclass
class Run:
    """The data, settings and seed of one training run, as `Identifier.fit` receives them.

    `travis.Trainer` makes it. Most systems need only `sentences`, `settings` and `seed`.

    Attributes:
        data: The corpora, with their sentences in `data.train` and `data.dev`.
        settings: The training settings, an instance of the system's `settings_class`.
        seed: The seed for every random choice.
        fit_dev: Whether the final model also learns from the dev set.
        encoder: The Hub id or the folder of the encoder to fine-tune, if the system has one.
        parent: The encoder's folder, if it is a travis model that this run continues.
        teacher: The trained tagger to distil, or None.
        unlabelled: Sentences without annotation, for the teacher to label.
        inherited: The fingerprints of the sentences that the parent and the teacher have learned.
        vectors: The path of a file of word vectors, or None.
        dictionary: The entries of the dictionaries to train with.
        hardware: The device, the precision and the number of threads to train with.
        report_to: The names of the experiment trackers to log to, such as "tensorboard".
        checkpoints: The folder for the files from which an interrupted run resumes.
        logs: The folder for the trackers' logs.
        facts: Values that the system adds to the run's record, `run.json`.
    """

    data: TrainingData
    settings: Settings
    seed: int = 0
    fit_dev: bool = False
    encoder: str | None = None
    parent: ModelFolder | None = None
    teacher: Any = None
    unlabelled: Sequence[Sentence] = ()
    inherited: Fingerprints = field(default_factory=Fingerprints)
    vectors: str | None = None
    dictionary: EntryList = field(default_factory=EntryList)
    hardware: Hardware = field(default_factory=Hardware)
    report_to: Sequence[str] = ()
    checkpoints: Path = Path()
    logs: Path = Path()
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def sentences(self) -> list[Sentence]:
        """The sentences that the final model learns from: train, and with `fit_dev` also dev."""
        data = self.data
        return data.train + data.dev + data.spare if self.fit_dev else data.train


@dataclass(frozen=True)
class LoadOptions:
    backend: str = "auto"
    hardware: Hardware = field(default_factory=Hardware)

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise UsageError(f"the back end is one of {', '.join(BACKENDS)}, not {self.backend!r}")
