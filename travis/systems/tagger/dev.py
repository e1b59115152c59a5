"""Scoring a tagger on dev from its logits."""

import logging
from collections.abc import Sequence
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np

from travis.corpora.training_data import TrainingData
from travis.decoding.decoder import Decoder
from travis.scoring.scorer import Scores, score
from travis.sentence import Sentence
from travis.tagging.schemes import encode

log = logging.getLogger(__name__)


def calibrate_and_score(
    decoder: Decoder, data: TrainingData, logits: Sequence[np.ndarray]
) -> tuple[float, dict[str, Scores]]:
    """Tune the decoder on dev; give its threshold and each language's scores."""
    threshold, tagged = decoder.calibrate(data.dev, logits)
    rest = iter(tagged)
    return threshold, {
        part.language: score(part.dev, list(islice(rest, len(part.dev))), part.train)
        for part in data.parts
    }


def headline(scores: dict[str, Scores]) -> dict[str, float]:
    """The figure that picks a checkpoint: MWE-based F1, averaged over the languages."""
    each = {f"dev_f1_{language}": own.mwe.f1 for language, own in scores.items()}
    return {
        "dev_f1": fmean(each.values()),
        "dev_precision": fmean(own.mwe.precision for own in scores.values()),
        "dev_recall": fmean(own.mwe.recall for own in scores.values()),
        **(each if len(each) > 1 else {}),
    }


def tag_report(decoder: Decoder, dev: Sequence[Sentence], logits: Sequence[np.ndarray]) -> Any:
    """seqeval's view of the plain tags. It cuts an MWE at each gap, so it is only a diagnostic."""
    from seqeval.metrics import classification_report

    gold = [encode(sentence.mwes, len(sentence)) for sentence in dev]
    guessed = [decoder.label_set.plain_tags(own) for own in logits]
    report = classification_report(gold, guessed, digits=4, zero_division=0)
    log.info("seqeval's tag-level report on dev (a diagnostic, not the MWE score):\n%s", report)
    return report
