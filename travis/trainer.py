"""One training job of any system, from its data to a whole model folder."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from travis.corpora.training_data import TrainingData
from travis.errors import UsageError
from travis.files import write_json
from travis.formats.inputs import read_input
from travis.formats.text import learn_contractions
from travis.loading import load, open_folder
from travis.machine import is_first_rank, rank_count
from travis.scoring.scorer import score
from travis.sentence import MISSING, Sentence
from travis.settings import BertSettings, LexiconSettings, MlpSettings, Settings, SvmSettings
from travis.storage.card import write_card
from travis.storage.model_folder import MANIFEST, RUN_RECORD, Manifest, write_manifest
from travis.storage.record import inherited_corpora, new_record, write_local_paths
from travis.storage.workspace import Workspace
from travis.systems.identifier import Identifier

log = logging.getLogger(__name__)


@dataclass
class Job:
    data: TrainingData
    settings: Settings
    output: Path
    seed: int = 0
    recipe: str = "default"
    fit_dev: bool = False
    encoder: str | None = None
    teacher: str | None = None
    unlabelled: Sequence[str] = ()
    vectors: str | None = None

    def identity(self) -> dict[str, Any]:
        return {
            "system": self.settings.system,
            "languages": self.data.languages,
            "recipe": self.recipe,
            "encoder": _public_name(self.encoder),
            "teacher": _public_name(self.teacher),
            "seed": self.seed,
            "fit_dev": self.fit_dev,
            "ranks": rank_count() if self.encoder else 1,
            "settings": self.settings.model_dump(),
            "data": [facts for _, facts in self.data.files],
        }


def _public_name(model: str | None) -> str | None:
    """A folder's path is private to this machine."""
    return f"local:{Path(model).resolve().name}" if model and Path(model).exists() else model


def run_job(job: Job, *, resume: bool = False, overwrite: bool = False) -> None:
    for role, names in (("unlabelled", job.unlabelled), ("vectors", [job.vectors])):
        for name in filter(None, names):
            job.data.note_file(Path(name), role)
    identity = job.identity()
    workspace = Workspace(job.output, identity)
    if resume and workspace.is_finished():
        log.info("%s is already trained", job.output)
        return
    if not is_first_rank():
        if isinstance(job.settings, BertSettings):
            _train_bert(job, job.settings, workspace)
        return
    workspace.check_output(overwrite, [path for path, _ in job.data.files])
    with workspace.opened(resume=resume, overwrite=overwrite):
        started = time.monotonic()
        if isinstance(job.settings, BertSettings):
            manifest, facts = _train_bert(job, job.settings, workspace)
        else:
            manifest, facts = _train_baseline(job, workspace.staging)
        facts["seconds"] = round(time.monotonic() - started, 1)

        learned = job.data.train + job.data.dev if job.fit_dev else job.data.train
        manifest.languages = job.data.languages
        manifest.categories = sorted({mwe.category for s in learned for mwe in s.mwes})
        manifest.contractions = learn_contractions(learned)
        manifest.provenance = {key: value for key, value in identity.items() if key != "settings"}
        write_json(workspace.staging / RUN_RECORD, new_record(identity, job.data, facts))
        write_local_paths(workspace.staging, job.data)
        write_manifest(workspace.staging, manifest)
        write_card(workspace.staging, job.output.resolve().name)
        workspace.publish()


def _train_bert(
    job: Job, settings: BertSettings, workspace: Workspace
) -> tuple[Manifest, dict[str, Any]]:
    from travis.systems.tagger.system import Tagger
    from travis.systems.tagger.training import BertTraining

    assert job.encoder is not None
    parents = [Path(job.encoder)] if (Path(job.encoder) / MANIFEST).is_file() else []
    teacher = None
    unlabelled: list[Sentence] = []
    if job.teacher:
        parents.append(open_folder(job.teacher).path)
        loaded = load(parents[-1], backend="torch")
        if not isinstance(loaded, Tagger):
            raise UsageError(f"--teacher takes a bert model, and {job.teacher} is {loaded.system}")
        teacher = loaded
        language = next(iter(job.data.languages + teacher.languages), None)
        for name in job.unlabelled:
            sentences = read_input(name, None, language, teacher.manifest.contractions)
            unlabelled += [replace(s, mwes=(), annotated=False) for s in sentences if s.tokens]
    job.data.hold_out(settings.held_out, job.seed)
    inherited = inherited_corpora(parents, job.data)
    training = BertTraining(
        job.data, settings, job.encoder, job.seed, workspace.path, teacher, unlabelled
    )
    manifest = training.run(job.fit_dev, workspace.staging)
    return manifest, {**training.facts, "inherited_corpora": inherited}


def fit_baseline(
    sentences: Sequence[Sentence], settings: Settings, seed: int, vectors: str | None = None
) -> tuple[Identifier, dict[str, Any]]:
    tokens = [token for sentence in sentences for token in sentence.tokens]
    if all(t.lemma == MISSING for t in tokens) or all(t.upos == MISSING for t in tokens):
        log.warning("the training data has no lemmas or no POS: falling back to word forms")
    if isinstance(settings, LexiconSettings):
        from travis.systems.lexicon import LexiconIdentifier

        return LexiconIdentifier.train(sentences, settings), {}
    from travis.systems.transition.training import train_transition_system

    assert isinstance(settings, SvmSettings | MlpSettings)
    return train_transition_system(sentences, settings, seed, vectors)


def _train_baseline(job: Job, folder: Path) -> tuple[Manifest, dict[str, Any]]:
    data = job.data
    sentences = data.train + data.dev if job.fit_dev else data.train
    model, facts = fit_baseline(sentences, job.settings, job.seed, job.vectors)
    model.write_files(folder)
    for part in data.parts:
        if part.dev and not job.fit_dev:
            scores = score(part.dev, model.predict(part.dev), part.train)
            facts.setdefault("scores", {"dev": {}})["dev"][part.language] = scores.to_dict()
    return model.manifest, facts
