"""Training the `bert` system: the steps from a run's data to a whole tagger."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from travis.categories import NAME
from travis.corpora.holding_out import can_hold_out
from travis.corpora.training_data import TrainingData
from travis.decoding.decoder import Decoder
from travis.errors import TravisError, UsageError
from travis.hardware.computing import computing, keeping_random_state
from travis.hardware.ranks import accelerating
from travis.lexicon.vocabulary import storable_contractions
from travis.runtime.backend import Backend
from travis.runtime.torch_backend import TorchBackend
from travis.sentence import Sentence
from travis.storage.model_folder import DEV_LOGITS, LanguageSettings, Manifest, write_arrays
from travis.storage.weights import save_model
from travis.systems.bert.calibration import Calibration, Calibrator, tag_report
from travis.systems.bert.decoders import Decoders
from travis.systems.bert.dev_outputs import dev_outputs, outputs_as_deployed
from travis.systems.bert.fine_tuning import FineTuning, Material
from travis.systems.bert.pretrained import Encoder, check_tokenisation, subwords_of
from travis.systems.bert.tracking import check_trackers, tracking
from travis.systems.run import Run
from travis.tagger.labels import LabelSet
from travis.tagger.model import TaggerModel
from travis.tagger.schemes import held_by
from travis.tagger.settings import BertSettings
from travis.tagger.subwords import Subwords

log = logging.getLogger(__name__)


class Trained(NamedTuple):
    manifest: Manifest
    subwords: Subwords
    backend: Backend
    decoders: Decoders
    write_encoder: Callable[[Path], None]


def train_tagger(run: Run) -> Trained:
    run.settings = settings = _settings_of(run)
    data, device = run.data, run.hardware.torch_device()
    check_trackers(run.report_to)
    if data.dev or len(data.parts) > 1 or data.is_mix or can_hold_out(data.train):
        data.hold_out(settings.held_out, run.seed, run.inherited)
    else:
        log.info("too few sentences are fully annotated to hold any out, so nothing is scored")
    data.sample(run.seed, settings.budget_share)
    run.unlabelled = data.never_scored(run.unlabelled)
    encoder = Encoder(run.encoder or "", run.parent)
    with keeping_random_state(), computing(device, run.hardware.threads):
        precision = run.hardware.precision_on(device, encoder.width())
        run.facts.update(device=device.type, precision=precision, threads=torch.get_num_threads())
        with (
            accelerating(device, precision, run.report_to, run.logs) as accelerator,
            tracking(accelerator, run.report_to, settings),
        ):
            return _train(run, settings, encoder, device, precision, accelerator)


def _settings_of(run: Run) -> BertSettings:
    """Check that the run's settings go together, and add those inherited from its parent."""
    settings = run.settings
    assert isinstance(settings, BertSettings)
    if run.data.is_mix and settings.decoding == "argmax":
        raise UsageError("a mix is calibrated for each language, which needs constrained decoding")
    if settings.epochs == 0 and not (
        run.parent and (settings.refit == "lexicon" or not run.fit_dev)
    ):
        raise UsageError(
            'epochs = 0 needs a travis model as --encoder, and for --fit-dev refit = "lexicon"'
        )
    if settings.span_classifier and run.fit_dev and settings.refit != "lexicon":
        raise UsageError(
            'a refit would change the span classifier\'s states; set refit = "lexicon"'
        )
    return settings.model_copy(
        update=_inherited(settings, run.parent.manifest) if run.parent else {}
    )


def _inherited(settings: BertSettings, parent: Manifest) -> dict[str, Any]:
    """Return the settings that a continued model takes from its parent by default."""
    inherited: dict[str, Any] = {}
    if "pooling" not in settings.model_fields_set:
        inherited["pooling"] = parent.pooling
    if parent.shared_scorer and not settings.sources:
        # Its scorer is the prior, and expects the features that it was fit with.
        inherited["sources"] = list((parent.decoding or {}).get("sources", ()))
    return inherited


def _train(
    run: Run, settings: BertSettings, encoder: Encoder, device: Any, precision: str, ranks: Any
) -> Trained:
    data, label_set = run.data, _label_set_for(run, settings)
    words = [word for part in data.parts for s in part.for_encoder for word in s.words]
    tokenizer = encoder.tokenizer(words)
    subwords = subwords_of(tokenizer, encoder.most_subwords(settings.predict_subwords))
    subwords.spec.unknown_rate = subwords.statistics(words).unknown_rate
    log.info("training on %s in %s", device, precision)
    run.facts |= _describe(data, subwords, label_set, len(run.unlabelled))

    stored = run.parent.manifest.shared_scorer if run.parent else None
    calibrator = Calibrator(
        data, settings, label_set, subwords, run.dictionary, stored, run.inherited
    )
    teacher = run.teacher.logits if run.teacher else None
    inputs = encoder, subwords, label_set, data.parts, run.unlabelled, teacher
    material = Material(*inputs, run.seed, run.checkpoints, calibrator.evaluate)
    tuning = FineTuning(material, settings, device, precision, ranks)
    if data.dev:
        fits = " and fits the decoder" * (settings.decoding != "argmax")
        log.info("dev_f1 is optimistic, since dev picks the checkpoint%s", fits)
    trainable, best, seed = tuning.best_of_runs()

    if not settings.span_classifier:
        outputs = dev_outputs(calibrator, tuning, trainable, best, device)
    else:
        outputs = outputs_as_deployed(
            calibrator, trainable.finish(), run, device, ranks.num_processes
        )
    calibration = calibrator.calibrate(outputs)
    if settings.span_classifier:
        run.facts["idioms_on_dev"] = calibration.idioms_on_dev
    outputs = outputs[: len(data.dev)]
    run.facts["scores"] = {"dev": {k: v.to_dict() for k, v in calibration.scores.items()}}
    if data.dev:
        run.facts["tag_report"] = tag_report(label_set, data.dev, outputs)
    run.facts["encoder_revision"] = encoder.revision()
    if run.fit_dev and data.dev and settings.refit != "lexicon":
        trainable = tuning.refit(trainable, best, seed)
    run.facts |= tuning.facts
    decoders = calibrator.refitted(run.sentences) if run.fit_dev else calibrator.decoders

    model = trainable.finish()
    manifest = _manifest(run.sentences, subwords, decoders, calibration)
    manifest.pooling = model.pooling
    logits = np.concatenate([output.logits for output in outputs] or [np.zeros(0, np.float32)])
    return Trained(
        manifest,
        subwords,
        TorchBackend(model, device, "fp32", run.hardware.threads),
        Decoders(manifest, decoders, calibrator.headwords if settings.span_classifier else None),
        partial(_write_encoder, model, tokenizer, logits),
    )


def _describe(
    data: TrainingData, subwords: Subwords, label_set: LabelSet, unlabelled: int
) -> dict[str, Any]:
    """Log and return facts about the training data, for the run's record."""
    tokenisation = {
        (name := part.name or part.language): check_tokenisation(
            subwords, [word for s in part.for_encoder for word in s.words], name
        )._asdict()
        for part in data.parts
    }
    total = sum(len(sentence.mwes) for sentence in data.train)
    if lost := total - sum(len(held_by(label_set.scheme, s.mwes)) for s in data.train):
        message = "%d of %d training MWEs overlap others in ways that the %s tags cannot express"
        log.info(message, lost, total, label_set.scheme)
    return {
        "unlabelled_sentences": unlabelled,
        "tokenisation": tokenisation,
        "inexpressible_mwes": lost,
    }


def _write_encoder(
    model: TaggerModel, tokenizer: Any, dev_logits: np.ndarray, folder: Path
) -> None:
    save_model(model, folder)
    tokenizer.save_pretrained(folder)
    write_arrays(folder / DEV_LOGITS, {"logits": dev_logits})


def _manifest(
    sentences: Sequence[Sentence],
    subwords: Subwords,
    decoders: dict[str | None, Decoder],
    calibration: Calibration,
) -> Manifest:
    by_language = {
        language: LanguageSettings(
            threshold=calibration.threshold,
            decoding=decoder.decoding.model_dump(),
            contractions=storable_contractions(s for s in sentences if s.language == language),
        )
        for language, decoder in decoders.items()
        if language
    }
    label_set = decoders[None].label_set
    return Manifest(
        system=BertSettings.system,
        threshold=calibration.threshold,
        tags=label_set.model_dump(),
        subwords=subwords.spec.model_dump(),
        decoding=decoders[None].decoding.model_dump(),
        by_language=by_language,
        shared_scorer=calibration.shared.model_dump() if calibration.shared else None,
        idioms=calibration.idioms.model_dump() if calibration.idioms else None,
        hidden_categories=[NAME] * bool(by_language and NAME in label_set.categories),
    )


def _label_set_for(run: Run, settings: BertSettings) -> LabelSet:
    """Return the tags to train on: the teacher's, or else those that the data needs."""
    # Dev is included for --fit-dev, and always, so that the runs are the same with and without it.
    needed = LabelSet.fit(run.data.train + run.data.dev + run.data.spare, settings.scheme)
    if run.teacher is None:
        return needed
    taught: LabelSet = run.teacher.label_set
    if taught.scheme != needed.scheme:
        raise TravisError(f"the teacher's scheme is {taught.scheme}; add --scheme {taught.scheme}")
    if unknown := set(needed.categories) - set(taught.categories):
        raise TravisError(f"the teacher lacks {', '.join(sorted(unknown))}; train it on this data")
    return taught
