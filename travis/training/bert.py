"""Training the `bert` system: several runs, the choice among them, and the fit on dev."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from safetensors import SafetensorError

from travis.errors import TravisError, summarise
from travis.machine import keep_freed_memory, thread_count
from travis.model_folder import DEV_LOGITS, Manifest, write_arrays
from travis.neural.batches import Backend
from travis.neural.decoder import Decoder
from travis.neural.inventory import Inventory
from travis.neural.network import TorchBackend
from travis.neural.ranks import SharedBackend
from travis.neural.tagger import Tagger, compute_logits, split_by_sentence
from travis.sentence import MISSING, Sentence
from travis.settings import BertSettings
from travis.tagging.schemes import held_by
from travis.training import dev
from travis.training.checkpoint import Tensors
from travis.training.data import TrainingData
from travis.training.encoders import Encoder, check_tokenisation, subwords_for
from travis.training.examples import Examples, Plan, Source, balanced, plan_epochs
from travis.training.frozen_states import FrozenStates
from travis.training.learner import Learner
from travis.training.loop import Loop, Outcome, Stage, make_accelerator

log = logging.getLogger(__name__)


class BertTraining:
    def __init__(
        self,
        data: TrainingData,
        settings: BertSettings,
        encoder: str,
        seed: int,
        checkpoints: Path,
        teacher: Tagger | None = None,
        unlabelled: Sequence[Sentence] = (),
    ) -> None:
        torch.set_num_threads(thread_count())
        keep_freed_memory()
        self._data, self._settings, self._seed = data, settings, seed
        self._encoder, self._checkpoints, self._unlabelled = (
            Encoder(encoder),
            checkpoints,
            unlabelled,
        )
        self._accelerator = make_accelerator()
        self._inventory = _inventory_for(data, settings, teacher)
        self._decoder = Decoder.learn(data.train, self._inventory, settings)
        self.facts: dict[str, Any] = {"runs": [], "device": self._accelerator.device.type}

        words = [word for sentence in data.train for word in sentence.words]
        self._tokenizer = self._encoder.tokenizer(words)
        model = self._encoder.network(self._inventory, settings.outside_bias).model
        self.facts["encoder_revision"] = self._encoder.revision()
        self._subwords = subwords_for(self._tokenizer, model, settings.predict_subwords)
        self._report_on_data()
        self._subwords.spec.unknown_rate = self._subwords.health(words).unknown_rate

        everything = [*data.train, *data.dev, *unlabelled]
        self._windows = {
            tuple(window.ids)
            for sentence in everything
            for limit in (settings.train_subwords, None)
            for window in self._subwords.windows(sentence.words, limit)
        }
        self._frozen_states: FrozenStates | None = None
        self._relations = _relations_of(data.train) if settings.parsing_weight else []
        self._examples = Examples(
            self._subwords, self._inventory, settings, self._relations, teacher
        )

    def _report_on_data(self) -> None:
        self.facts["tokenisation"] = {
            part.language: check_tokenisation(
                self._subwords, [word for s in part.train for word in s.words], part.language
            )._asdict()
            for part in self._data.parts
        }
        scheme, train = self._inventory.scheme, self._data.train
        total = sum(len(sentence.mwes) for sentence in train)
        lost = total - sum(len(held_by(scheme, sentence.mwes)) for sentence in train)
        log.info("the %s scheme cannot hold %d of %d training MWEs", scheme, lost, total)
        self.facts["inexpressible_mwes"] = lost

    def run(self, fit_dev: bool, folder: Path) -> Manifest:
        """Train, write the model's files to `folder`, and give its manifest."""
        data = self._data
        learner, outcome, seed = self._best_of_runs()
        logits = split_by_sentence(outcome.dev_logits["logits"].numpy(), data.dev)
        threshold, scores = dev.calibrate_and_score(self._decoder, data, logits)
        self._decoder.calibrate_for_forms(data.dev, logits)
        self.facts["scores"] = {"dev": {name: own.to_dict() for name, own in scores.items()}}
        self.facts["tag_report"] = dev.tag_report(self._decoder, data.dev, logits)
        decoder = self._decoder
        if fit_dev:
            learner = self._refit(learner, outcome, seed)
            # The weights of the evidence stay those that dev gave while it was unseen.
            decoder = Decoder.learn(data.train + data.dev, self._inventory, self._settings)
            decoder.take_weights(self._decoder)
        if self._accelerator.is_main_process:
            try:
                learner.finish().save(folder)
            except SafetensorError as error:
                raise OSError(summarise(error)) from error
            self._tokenizer.save_pretrained(folder)
            write_arrays(folder / DEV_LOGITS, {"logits": np.concatenate(logits)})
            decoder.write_files(folder)
        return Manifest(
            system=self._settings.system,
            threshold=threshold,
            settings=self._settings.model_dump(),
            tags=self._inventory.model_dump(),
            subwords=self._subwords.spec.model_dump(),
            decoding=decoder.decoding.model_dump(),
        )

    def _new_learner(self, seed: int) -> Learner:
        # Runs that are to be averaged must start from the same heads.
        torch.manual_seed(self._seed if self._settings.average_runs else seed)
        return Learner(
            self._encoder.network(self._inventory, self._settings.outside_bias),
            self._inventory,
            self._settings,
            vocabulary={piece for ids in self._windows for piece in ids},
            relations=len(self._relations),
            padding=self._subwords.spec.padding,
        )

    def _spare_frozen_layers(self, learner: Learner, dataset: Dataset, plan: Plan) -> None:
        """Ranks would each repeat the work, and a GPU has little to gain."""
        alone = self._accelerator.device.type == "cpu" and self._accelerator.num_processes == 1
        if not (alone and learner.network.packs and learner.fixed_depth):
            return
        states = self._frozen_states = self._frozen_states or FrozenStates(
            self._windows, learner.fixed_depth, self._subwords.spec.padding
        )
        lengths = dataset["length"][:]
        planned = sum(int(lengths[rows].sum()) for epoch in plan for rows in epoch)
        planned += len(plan) * sum(map(len, self._data.dev))
        if states.pays(planned, learner.network.model.config.hidden_size):
            learner.network.shortcut = states

    def _sources(self, languages: Sequence[Sequence[Sentence]]) -> list[Source]:
        return [*balanced(languages, self._settings.language_balance), Source(self._unlabelled)]

    def _judge(self, learner: Learner) -> tuple[dict[str, Any], Tensors]:
        backend: Backend = TorchBackend(learner.network, self._accelerator.device)
        if self._accelerator.num_processes > 1:
            backend = SharedBackend(backend)
        logits = compute_logits(self._data.dev, self._subwords, backend)
        _, scores = dev.calibrate_and_score(self._decoder, self._data, logits)
        return dev.headline(scores), {"logits": torch.from_numpy(np.concatenate(logits))}

    def _best_of_runs(self) -> tuple[Learner, Outcome, int]:
        settings = self._settings
        dataset = self._examples.build(self._sources([part.train for part in self._data.parts]))
        outcomes = {}
        for number, seed in enumerate(range(self._seed, self._seed + settings.runs), 1):
            learner, plan = self._new_learner(seed), plan_epochs(dataset, settings, seed)
            self._spare_frozen_layers(learner, dataset, plan)
            stage = Stage(
                f"run {number}/{settings.runs}",
                dataset,
                plan,
                seed,
                self._checkpoints / f"run-{number}.safetensors",
                lambda learner=learner: self._judge(learner),  # type: ignore[misc]
            )
            outcomes[seed] = Loop(learner, stage, self._accelerator).run()
            progress = asdict(outcomes[seed].progress)
            kept = {key: progress[key] for key in ("steps", "best_epoch", "epochs")}
            self.facts["runs"].append({"seed": seed, **kept})
        ranked = sorted(outcomes, key=lambda seed: -outcomes[seed].progress.best_f1)
        best = outcomes[ranked[0]]
        self.facts["kept_seeds"] = ranked[:1]
        if settings.average_runs:
            best = self._average(learner, {seed: outcomes[seed] for seed in ranked})
        log.info("keeping seed %s", " + ".join(map(str, self.facts["kept_seeds"])))
        learner.restore(best.weights)
        return learner, best, ranked[0]

    def _average(self, learner: Learner, ranked: dict[int, Outcome]) -> Outcome:
        """Average in each further run's weights, unless dev says that it hurts."""
        (_, best), *others = ranked.items()
        kept, best_f1 = self.facts["kept_seeds"], best.progress.best_f1
        for seed, other in others:
            share = 1 / (len(kept) + 1)
            weights = {
                name: own.lerp(other.weights[name], share) for name, own in best.weights.items()
            }
            learner.restore(weights)
            figures, logits = self._judge(learner)
            log.info("averaged with seed %d: dev_f1 %.2f", seed, 100 * figures["dev_f1"])
            if figures["dev_f1"] >= best_f1:
                best, best_f1 = Outcome(best.progress, weights, logits), figures["dev_f1"]
                kept.append(seed)
        return best

    def _refit(self, learner: Learner, chosen: Outcome, seed: int) -> Learner:
        parts, epochs, scale = self._data.parts, chosen.progress.best_epoch, 1.0
        if self._settings.refit == "restart":
            learner = self._new_learner(seed)
            sources = self._sources([part.train + part.dev for part in parts])
        else:
            # Dev, with as much of train again so that it is not forgotten.
            sources = [Source(part.dev) for part in parts]
            sources += [Source(p.train, min(len(p.dev) / len(p.train), 1.0)) for p in parts]
            epochs, scale = max(math.ceil(epochs / 2), 2), 0.7
        dataset = self._examples.build(sources)
        plan = plan_epochs(dataset, self._settings, seed, epochs)
        self._spare_frozen_layers(learner, dataset, plan)
        path = self._checkpoints / "refit.safetensors"
        stage = Stage("fit on train and dev", dataset, plan, seed, path, rate_scale=scale)
        self.facts["refit_epochs"] = Loop(learner, stage, self._accelerator).run().progress.epochs
        return learner


def _inventory_for(data: TrainingData, settings: BertSettings, teacher: Tagger | None) -> Inventory:
    # Dev is included for --fit-dev, and always, so that the runs are the same with and without it.
    own = Inventory.learn(data.train + data.dev, settings.scheme)
    if teacher is None:
        return own
    taught = teacher.decoder.inventory
    if taught.scheme != own.scheme:
        raise TravisError(f"the teacher's scheme is {taught.scheme}; add --scheme {taught.scheme}")
    if unknown := set(own.categories) - set(taught.categories):
        raise TravisError(f"the teacher lacks {', '.join(sorted(unknown))}; train it on this data")
    return taught


def _relations_of(sentences: Sequence[Sentence]) -> list[str]:
    relations = {t.deprel for s in sentences for t in s.tokens if t.head is not None} - {MISSING}
    if not relations:
        log.warning("the training data has no dependency trees, so parsing_weight has no effect")
    return sorted(relations)
