"""Training the `bert` system: several runs, the choice among them, and the fit on dev."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from datasets import Dataset
from safetensors import SafetensorError

from travis.categories import NAME
from travis.decoding.decoder import Decoder
from travis.device import accelerating, computing, keeping_random_state
from travis.encoder.activation_cache import ActivationCache
from travis.encoder.batches import Backend, Output
from travis.encoder.layout import run_encoder, split_by_sentence
from travis.encoder.network import Network, TorchBackend
from travis.encoder.pretrained import Encoder, check_tokenisation, subwords_of
from travis.encoder.ranks import SharedBackend
from travis.encoder.subwords import Subwords
from travis.errors import TravisError, UsageError, summarise
from travis.formats.text import fit_contractions
from travis.sentence import MISSING, Sentence
from travis.settings import BertSettings
from travis.storage.model_folder import DEV_LOGITS, LanguageSettings, Manifest, write_arrays
from travis.systems.run import Run
from travis.systems.tagger import dev
from travis.systems.tagger.checkpoint import Tensors
from travis.systems.tagger.decoders import Decoders
from travis.systems.tagger.examples import Examples, Plan, Sample, balanced, plan_epochs
from travis.systems.tagger.loop import Loop, Stage, TrainOutput
from travis.systems.tagger.module import TrainingModule
from travis.systems.tagger.tracking import check_trackers, tracking
from travis.tagging.label_set import LabelSet
from travis.tagging.schemes import held_by

log = logging.getLogger(__name__)


class Trained(NamedTuple):
    manifest: Manifest
    subwords: Subwords
    backend: Backend
    decoders: Decoders
    write_encoder: Callable[[Path], None]


def train_tagger(run: Run) -> Trained:
    settings, device = run.settings, run.hardware.torch_device()
    assert isinstance(settings, BertSettings) and run.encoder is not None
    if run.data.is_mix and settings.decoding == "argmax":
        raise UsageError("a mix is calibrated for each language, which needs constrained decoding")
    if run.parent and run.parent.manifest.shared_scorer and not settings.sources:
        # Its scorer is the prior, and expects the features that it was fit with.
        settings = settings.model_copy(update={"sources": run.parent.manifest.settings["sources"]})
    check_trackers(run.report_to)
    run.data.hold_out(settings.held_out, run.seed, run.inherited)
    run.unlabelled = run.data.never_scored(run.unlabelled)
    run.facts["unlabelled_sentences"] = len(run.unlabelled)
    encoder = Encoder(run.encoder, run.parent, settings.encoder_layers)
    with keeping_random_state(), computing(device, run.hardware.threads):
        training = TaggerTraining(run, settings, encoder, device)
        with (
            accelerating(device, training.precision, run.report_to, run.logs) as accelerator,
            tracking(accelerator, run.report_to, settings),
        ):
            return training.run(accelerator)


class TaggerTraining:
    def __init__(self, run: Run, settings: BertSettings, encoder: Encoder, device: Any) -> None:
        self._run, self._data, self._settings = run, run.data, settings
        self._encoder, self._device = encoder, device
        self._label_set = _label_set_for(run, settings)
        words = [word for sentence in run.data.train for word in sentence.words]
        self._tokenizer = encoder.tokenizer(words)
        self._subwords = subwords_of(
            self._tokenizer, encoder.most_subwords(settings.predict_subwords)
        )
        self._subwords.spec.unknown_rate = self._subwords.statistics(words).unknown_rate
        self.precision = run.hardware.precision_on(device, encoder.width())
        log.info("training on %s in %s", device, self.precision)
        run.facts.update(runs=[], device=device.type, precision=self.precision)
        run.facts["threads"] = torch.get_num_threads()
        self._report_on_data()

        self._decoders = dev.fit_decoders(run, settings, self._label_set, run.data.train)
        self._windows = {
            tuple(window.ids)
            for sentence in (*run.data.train, *run.data.dev, *run.unlabelled)
            for limit in (settings.train_subwords, None)
            for window in self._subwords.windows(sentence.words, limit)
        }
        self._activation_cache: ActivationCache | None = None
        self._relations = _relations_of(run.data.train) if settings.parsing_weight else []
        teacher = run.teacher.logits if run.teacher else None
        self._examples = Examples(
            self._subwords, self._label_set, settings, self._relations, teacher
        )
        self._steps = 0

    def _report_on_data(self) -> None:
        self._run.facts["tokenisation"] = {
            (name := part.name or part.language): check_tokenisation(
                self._subwords, [word for s in part.train for word in s.words], name
            )._asdict()
            for part in self._data.parts
        }
        scheme, train = self._label_set.scheme, self._data.train
        total = sum(len(sentence.mwes) for sentence in train)
        lost = total - sum(len(held_by(scheme, sentence.mwes)) for sentence in train)
        if lost:
            log.info("the %s scheme cannot hold %d of %d training MWEs", scheme, lost, total)
        self._run.facts["inexpressible_mwes"] = lost

    def run(self, accelerator: Any) -> Trained:
        run, self._accelerator = self._run, accelerator
        log.info("dev_f1 is optimistic: it picks the epoch, and the decoder is fit on dev")
        module, best, seed = self._best_of_runs()
        logits = best.dev_logits["logits"].numpy()
        outputs = list(map(Output, split_by_sentence(logits, run.data.dev)))
        if self._needs_states or (self.precision != "fp32" and self._device.type == "cpu"):
            outputs = self._dev_outputs(module, "fp32")  # as prediction will see them
        calibration = dev.calibrate_decoders(run, self._decoders, outputs, forms=True)
        run.facts["scores"] = {"dev": {k: v.to_dict() for k, v in calibration.scores.items()}}
        run.facts["tag_report"] = dev.tag_report(self._label_set, run.data.dev, outputs)
        run.facts["encoder_revision"] = self._encoder.revision()
        decoders = self._decoders
        if run.fit_dev:
            if self._settings.refit != "lexicon":
                module = self._refit(module, best, seed)
            # The scorer's weights stay those that dev gave while it was unseen.
            decoders = dev.fit_decoders(run, self._settings, self._label_set, run.sentences)
            for language, decoder in decoders.items():
                decoder.take_weights(self._decoders[language].decoding)
        network, manifest = module.finish(), self._manifest(decoders, calibration)
        logits = np.concatenate([output.logits for output in outputs])
        return Trained(
            manifest,
            self._subwords,
            TorchBackend(network, self._device, "fp32", run.hardware.threads),
            Decoders(manifest, decoders),
            partial(self._write_encoder, network, logits),
        )

    def _write_encoder(self, network: Network, dev_logits: np.ndarray, folder: Path) -> None:
        try:
            network.save(folder)
        except SafetensorError as error:
            raise OSError(summarise(error)) from error
        self._tokenizer.save_pretrained(folder)
        write_arrays(folder / DEV_LOGITS, {"logits": dev_logits})

    def _manifest(self, decoders: dict[str | None, Decoder], fit: dev.Calibration) -> Manifest:
        by_language = {
            language: LanguageSettings(
                threshold=fit.thresholds[language],
                decoding=decoder.decoding.model_dump(),
                contractions=fit_contractions(
                    s for s in self._run.sentences if s.language == language
                ),
            )
            for language, decoder in decoders.items()
            if language
        }
        return Manifest(
            system=self._settings.system,
            threshold=fit.thresholds[None],
            tags=self._label_set.model_dump(),
            subwords=self._subwords.spec.model_dump(),
            decoding=decoders[None].decoding.model_dump(),
            by_language=by_language,
            shared_scorer=fit.shared.model_dump() if fit.shared else None,
            hidden_categories=[NAME] * (self._data.is_mix and NAME in self._label_set.categories),
        )

    @property
    def _needs_states(self) -> bool:
        return self._decoders[None].needs_states

    def _new_module(self, seed: int) -> TrainingModule:
        # Runs that are to be averaged must start from the same heads.
        torch.manual_seed(self._run.seed if self._settings.average_runs else seed)
        module = TrainingModule(
            self._encoder.network(self._label_set, self._settings.outside_bias),
            self._label_set,
            self._settings,
            vocabulary={piece for ids in self._windows for piece in ids},
            relations=len(self._relations),
            padding=self._subwords.spec.padding,
        )
        return module.to(self._device)

    def _spare_frozen_layers(self, module: TrainingModule, dataset: Dataset, plan: Plan) -> None:
        """Ranks would each repeat the work, and a GPU has little to gain."""
        alone = self._device.type == "cpu" and self._accelerator.num_processes == 1
        if not (alone and module.network.unpads and module.fixed_depth):
            return
        cache = self._activation_cache = self._activation_cache or ActivationCache(
            self._windows, module.fixed_depth, self._subwords.spec.padding
        )
        lengths = dataset["length"][:]
        planned = sum(int(lengths[rows].sum()) for epoch in plan for rows in epoch)
        planned += len(plan) * sum(map(len, self._data.dev))
        if cache.pays(planned, module.network.model.config.hidden_size):
            module.network.activation_cache = cache

    def _samples(self, corpora: Sequence[Sequence[Sentence]]) -> list[Sample]:
        samples = zip(
            balanced(corpora, self._settings.language_balance), self._data.parts, strict=True
        )
        weighted = [Sample(sample.sentences, sample.rate * part.weight) for sample, part in samples]
        return [*weighted, Sample(self._run.unlabelled)]

    def _dev_outputs(self, module: TrainingModule, precision: str) -> list[Output]:
        if precision != self.precision:
            module.network.activation_cache = None
        backend: Backend = TorchBackend(module.network, self._device, precision, None)
        if self._accelerator.num_processes > 1:
            backend = SharedBackend(backend)
        return run_encoder(self._data.dev, self._subwords, backend, self._needs_states)

    def _evaluate(self, module: TrainingModule) -> tuple[dict[str, Any], Tensors]:
        outputs = self._dev_outputs(module, self.precision)
        scores = dev.calibrate_decoders(self._run, self._decoders, outputs, forms=False).scores
        logits = np.concatenate([output.logits for output in outputs])
        return dev.headline(scores), {"logits": torch.from_numpy(logits)}

    def _train(self, module: TrainingModule, stage: Stage) -> TrainOutput:
        self._spare_frozen_layers(module, stage.dataset, stage.plan)
        stage.first_step = self._steps
        with module.frozen_in(self.precision):
            output = Loop(module, stage, self._accelerator).run()
        self._steps += output.progress.steps
        return output

    def _best_of_runs(self) -> tuple[TrainingModule, TrainOutput, int]:
        run, settings = self._run, self._settings
        dataset = self._examples.build(self._samples([part.train for part in self._data.parts]))
        outputs = {}
        for number, seed in enumerate(range(run.seed, run.seed + settings.runs), 1):
            module = self._new_module(seed)
            plan = plan_epochs(dataset, settings, seed, gpu=self._device.type != "cpu")
            path, name = (
                run.checkpoints / f"run-{number}.safetensors",
                f"run {number}/{settings.runs}",
            )
            stage = Stage(name, dataset, plan, seed, path, partial(self._evaluate, module))
            outputs[seed] = self._train(module, stage)
            progress = asdict(outputs[seed].progress)
            kept = {key: progress[key] for key in ("steps", "best_epoch", "epochs")}
            run.facts["runs"].append({"seed": seed, **kept})
        ranked = sorted(outputs, key=lambda seed: -outputs[seed].progress.best_f1)
        best = outputs[ranked[0]]
        run.facts["kept_seeds"] = ranked[:1]
        if settings.average_runs:
            best = self._average(module, {seed: outputs[seed] for seed in ranked})
        log.info("keeping seed %s", " + ".join(map(str, run.facts["kept_seeds"])))
        module.restore(best.weights)
        return module, best, ranked[0]

    def _average(self, module: TrainingModule, ranked: dict[int, TrainOutput]) -> TrainOutput:
        """Average in each further run's weights, unless dev says that it hurts."""
        (_, best), *others = ranked.items()
        kept, best_f1 = self._run.facts["kept_seeds"], best.progress.best_f1
        for seed, other in others:
            share = 1 / (len(kept) + 1)
            weights = {name: w.lerp(other.weights[name], share) for name, w in best.weights.items()}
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
            samples = self._samples([part.train + part.dev for part in parts])
        else:
            # Dev, with as much of train again so that it is not forgotten.
            samples = [Sample(part.dev) for part in parts]
            samples += [Sample(p.train, min(len(p.dev) / len(p.train), 1.0)) for p in parts]
            epochs, scale = max(math.ceil(epochs / 2), 2), 0.7
        dataset = self._examples.build(samples)
        plan = plan_epochs(dataset, self._settings, seed, epochs, gpu=self._device.type != "cpu")
        path = self._run.checkpoints / "refit.safetensors"
        stage = Stage("fit on train and dev", dataset, plan, seed, path, rate_scale=scale)
        self._run.facts["refit_epochs"] = self._train(module, stage).progress.epochs
        return module


def _label_set_for(run: Run, settings: BertSettings) -> LabelSet:
    # Dev is included for --fit-dev, and always, so that the runs are the same with and without it.
    needed = LabelSet.fit(run.data.train + run.data.dev, settings.scheme)
    if run.teacher is None:
        return needed
    taught: LabelSet = run.teacher.label_set
    if taught.scheme != needed.scheme:
        raise TravisError(f"the teacher's scheme is {taught.scheme}; add --scheme {taught.scheme}")
    if unknown := set(needed.categories) - set(taught.categories):
        raise TravisError(f"the teacher lacks {', '.join(sorted(unknown))}; train it on this data")
    return taught


def _relations_of(sentences: Sequence[Sentence]) -> list[str]:
    relations = {t.deprel for s in sentences for t in s.tokens if t.head is not None} - {MISSING}
    if not relations:
        log.warning("the training data has no dependency trees, so parsing_weight has no effect")
    return sorted(relations)
