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

from travis.corpora.training_data import TrainingData
from travis.decoding.decoder import Decoder
from travis.encoder.activation_cache import ActivationCache
from travis.encoder.batches import Backend
from travis.encoder.network import TorchBackend
from travis.encoder.pretrained import Encoder, check_tokenisation, subwords_for
from travis.encoder.ranks import SharedBackend
from travis.errors import TravisError, summarise
from travis.machine import keep_freed_memory, thread_count
from travis.sentence import MISSING, Sentence
from travis.settings import BertSettings
from travis.storage.model_folder import DEV_LOGITS, Manifest, write_arrays
from travis.systems.tagger import dev
from travis.systems.tagger.checkpoint import Tensors
from travis.systems.tagger.examples import Examples, Plan, Source, balanced, plan_epochs
from travis.systems.tagger.loop import Loop, Stage, TrainOutput, make_accelerator
from travis.systems.tagger.module import TrainingModule
from travis.systems.tagger.system import Tagger, compute_logits, split_by_sentence
from travis.tagging.label_set import LabelSet
from travis.tagging.schemes import held_by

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
        self._label_set = _label_set_for(data, settings, teacher)
        self._decoder = Decoder.fit(data.train, self._label_set, settings)
        self.facts: dict[str, Any] = {"runs": [], "device": self._accelerator.device.type}

        words = [word for sentence in data.train for word in sentence.words]
        self._tokenizer = self._encoder.tokenizer(words)
        model = self._encoder.network(self._label_set, settings.outside_bias).model
        self.facts["encoder_revision"] = self._encoder.revision()
        self._subwords = subwords_for(self._tokenizer, model, settings.predict_subwords)
        self._report_on_data()
        self._subwords.spec.unknown_rate = self._subwords.statistics(words).unknown_rate

        everything = [*data.train, *data.dev, *unlabelled]
        self._windows = {
            tuple(window.ids)
            for sentence in everything
            for limit in (settings.train_subwords, None)
            for window in self._subwords.windows(sentence.words, limit)
        }
        self._activation_cache: ActivationCache | None = None
        self._relations = _relations_of(data.train) if settings.parsing_weight else []
        self._examples = Examples(
            self._subwords, self._label_set, settings, self._relations, teacher
        )

    def _report_on_data(self) -> None:
        self.facts["tokenisation"] = {
            part.language: check_tokenisation(
                self._subwords, [word for s in part.train for word in s.words], part.language
            )._asdict()
            for part in self._data.parts
        }
        scheme, train = self._label_set.scheme, self._data.train
        total = sum(len(sentence.mwes) for sentence in train)
        lost = total - sum(len(held_by(scheme, sentence.mwes)) for sentence in train)
        log.info("the %s scheme cannot hold %d of %d training MWEs", scheme, lost, total)
        self.facts["inexpressible_mwes"] = lost

    def run(self, fit_dev: bool, folder: Path) -> Manifest:
        """Train, write the model's files to `folder`, and give its manifest."""
        data = self._data
        module, output, seed = self._best_of_runs()
        logits = split_by_sentence(output.dev_logits["logits"].numpy(), data.dev)
        threshold, scores = dev.calibrate_and_score(self._decoder, data, logits)
        self._decoder.calibrate_for_forms(data.dev, logits)
        self.facts["scores"] = {"dev": {name: own.to_dict() for name, own in scores.items()}}
        self.facts["tag_report"] = dev.tag_report(self._decoder, data.dev, logits)
        decoder = self._decoder
        if fit_dev:
            module = self._refit(module, output, seed)
            # The weights of the evidence stay those that dev gave while it was unseen.
            decoder = Decoder.fit(data.train + data.dev, self._label_set, self._settings)
            decoder.take_weights(self._decoder)
        if self._accelerator.is_main_process:
            try:
                module.finish().save(folder)
            except SafetensorError as error:
                raise OSError(summarise(error)) from error
            self._tokenizer.save_pretrained(folder)
            write_arrays(folder / DEV_LOGITS, {"logits": np.concatenate(logits)})
            decoder.write_files(folder)
        return Manifest(
            system=self._settings.system,
            threshold=threshold,
            settings=self._settings.model_dump(),
            tags=self._label_set.model_dump(),
            subwords=self._subwords.spec.model_dump(),
            decoding=decoder.decoding.model_dump(),
        )

    def _new_module(self, seed: int) -> TrainingModule:
        # Runs that are to be averaged must start from the same heads.
        torch.manual_seed(self._seed if self._settings.average_runs else seed)
        return TrainingModule(
            self._encoder.network(self._label_set, self._settings.outside_bias),
            self._label_set,
            self._settings,
            vocabulary={piece for ids in self._windows for piece in ids},
            relations=len(self._relations),
            padding=self._subwords.spec.padding,
        )

    def _spare_frozen_layers(self, module: TrainingModule, dataset: Dataset, plan: Plan) -> None:
        """Ranks would each repeat the work, and a GPU has little to gain."""
        alone = self._accelerator.device.type == "cpu" and self._accelerator.num_processes == 1
        if not (alone and module.network.unpads and module.fixed_depth):
            return
        states = self._activation_cache = self._activation_cache or ActivationCache(
            self._windows, module.fixed_depth, self._subwords.spec.padding
        )
        lengths = dataset["length"][:]
        planned = sum(int(lengths[rows].sum()) for epoch in plan for rows in epoch)
        planned += len(plan) * sum(map(len, self._data.dev))
        if states.pays(planned, module.network.model.config.hidden_size):
            module.network.activation_cache = states

    def _sources(self, languages: Sequence[Sequence[Sentence]]) -> list[Source]:
        return [*balanced(languages, self._settings.language_balance), Source(self._unlabelled)]

    def _evaluate(self, module: TrainingModule) -> tuple[dict[str, Any], Tensors]:
        backend: Backend = TorchBackend(module.network, self._accelerator.device)
        if self._accelerator.num_processes > 1:
            backend = SharedBackend(backend)
        logits = compute_logits(self._data.dev, self._subwords, backend)
        _, scores = dev.calibrate_and_score(self._decoder, self._data, logits)
        return dev.headline(scores), {"logits": torch.from_numpy(np.concatenate(logits))}

    def _best_of_runs(self) -> tuple[TrainingModule, TrainOutput, int]:
        settings = self._settings
        dataset = self._examples.build(self._sources([part.train for part in self._data.parts]))
        outcomes = {}
        for number, seed in enumerate(range(self._seed, self._seed + settings.runs), 1):
            module, plan = self._new_module(seed), plan_epochs(dataset, settings, seed)
            self._spare_frozen_layers(module, dataset, plan)
            stage = Stage(
                f"run {number}/{settings.runs}",
                dataset,
                plan,
                seed,
                self._checkpoints / f"run-{number}.safetensors",
                lambda module=module: self._evaluate(module),  # type: ignore[misc]
            )
            outcomes[seed] = Loop(module, stage, self._accelerator).run()
            progress = asdict(outcomes[seed].progress)
            kept = {key: progress[key] for key in ("steps", "best_epoch", "epochs")}
            self.facts["runs"].append({"seed": seed, **kept})
        ranked = sorted(outcomes, key=lambda seed: -outcomes[seed].progress.best_f1)
        best = outcomes[ranked[0]]
        self.facts["kept_seeds"] = ranked[:1]
        if settings.average_runs:
            best = self._average(module, {seed: outcomes[seed] for seed in ranked})
        log.info("keeping seed %s", " + ".join(map(str, self.facts["kept_seeds"])))
        module.restore(best.weights)
        return module, best, ranked[0]

    def _average(self, module: TrainingModule, ranked: dict[int, TrainOutput]) -> TrainOutput:
        """Average in each further run's weights, unless dev says that it hurts."""
        (_, best), *others = ranked.items()
        kept, best_f1 = self.facts["kept_seeds"], best.progress.best_f1
        for seed, other in others:
            share = 1 / (len(kept) + 1)
            weights = {
                name: own.lerp(other.weights[name], share) for name, own in best.weights.items()
            }
            module.restore(weights)
            figures, logits = self._evaluate(module)
            log.info("averaged with seed %d: dev_f1 %.2f", seed, 100 * figures["dev_f1"])
            if figures["dev_f1"] >= best_f1:
                best, best_f1 = TrainOutput(best.progress, weights, logits), figures["dev_f1"]
                kept.append(seed)
        return best

    def _refit(self, module: TrainingModule, chosen: TrainOutput, seed: int) -> TrainingModule:
        parts, epochs, scale = self._data.parts, chosen.progress.best_epoch, 1.0
        if self._settings.refit == "restart":
            module = self._new_module(seed)
            sources = self._sources([part.train + part.dev for part in parts])
        else:
            # Dev, with as much of train again so that it is not forgotten.
            sources = [Source(part.dev) for part in parts]
            sources += [Source(p.train, min(len(p.dev) / len(p.train), 1.0)) for p in parts]
            epochs, scale = max(math.ceil(epochs / 2), 2), 0.7
        dataset = self._examples.build(sources)
        plan = plan_epochs(dataset, self._settings, seed, epochs)
        self._spare_frozen_layers(module, dataset, plan)
        path = self._checkpoints / "refit.safetensors"
        stage = Stage("fit on train and dev", dataset, plan, seed, path, rate_scale=scale)
        self.facts["refit_epochs"] = Loop(module, stage, self._accelerator).run().progress.epochs
        return module


def _label_set_for(data: TrainingData, settings: BertSettings, teacher: Tagger | None) -> LabelSet:
    # Dev is included for --fit-dev, and always, so that the runs are the same with and without it.
    own = LabelSet.fit(data.train + data.dev, settings.scheme)
    if teacher is None:
        return own
    taught = teacher.decoder.label_set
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
