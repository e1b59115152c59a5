"""Training windows with their targets, and the batches of each epoch."""

import logging
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset

from travis.encoder.batches import group_by_budget
from travis.encoder.subwords import Subwords, Window
from travis.sentence import Sentence
from travis.settings import BertSettings
from travis.tagging.label_set import LabelSet

log = logging.getLogger(__name__)

IGNORED = -100
_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 12
Plan = list[list[list[int]]]
# Gives each sentence's logits.
Teacher = Callable[[Sequence[Sentence]], list[np.ndarray]]


@dataclass
class Sample:
    """Sentences of which an epoch takes `rate` times as many as there are."""

    sentences: Sequence[Sentence]
    rate: float = 1.0


class Examples:
    def __init__(
        self,
        subwords: Subwords,
        label_set: LabelSet,
        settings: BertSettings,
        relations: Sequence[str],
        teacher: Teacher | None,
    ) -> None:
        self._subwords = subwords
        self._label_set = label_set
        self._settings = settings
        self._relations = {name: index for index, name in enumerate(relations)}
        self._teacher = teacher
        self._soft_targets: dict[int, np.ndarray] = {}

    def build(self, samples: Sequence[Sample]) -> Dataset:
        columns: dict[str, list[Any]] = {}
        masked = not self._teacher and any(s.scope for sample in samples for s in sample.sentences)
        for sample in samples:
            self._ask_teacher(sample.sentences)
            for sentence in sample.sentences:
                targets = self._targets(sentence)
                mask = {"outside": self._outside(sentence)} if masked else {}
                for window in self._subwords.windows(sentence.words, self._settings.train_subwords):
                    rows = targets[window.first_word :][: len(window.firsts)]
                    # The first column is the plain head's O.
                    share = 1.0 if rows[:, 0].min() < 0.8 else self._settings.empty_sentences
                    row = {
                        "input_ids": window.ids,
                        "firsts": window.firsts,
                        "targets": rows.ravel(),
                        "length": len(window.ids),
                        "rate": sample.rate * share,
                        **self._syntax(sentence, window),
                        **mask,
                    }
                    for name, value in row.items():
                        columns.setdefault(name, []).append(value)
        return Dataset.from_dict(columns).with_format("numpy")

    def _ask_teacher(self, sentences: Sequence[Sentence]) -> None:
        if self._teacher is None:
            return
        new = [sentence for sentence in sentences if id(sentence) not in self._soft_targets]
        if new:
            log.info("the teacher is labelling %s sentences", f"{len(new):,}")
        for start in range(0, len(new), 500):
            chunk = new[start : start + 500]
            for sentence, logits in zip(chunk, self._teacher(chunk), strict=True):
                self._soft_targets[id(sentence)] = self._label_set.soft_targets(logits)

    def _outside(self, sentence: Sentence) -> np.ndarray:
        """The plain tags that an O of this sentence's corpus may stand for."""
        outside = ~self._label_set.annotated(sentence)[: len(self._label_set.labels)]
        outside[0] = True
        return outside

    def _targets(self, sentence: Sentence) -> np.ndarray:
        gold = self._label_set.targets(sentence)
        annotated = self._label_set.annotated(sentence)
        if self._teacher is None:
            return gold * annotated
        soft = self._soft_targets[id(sentence)]
        if sentence.scope is not None:
            # The teacher fills in what the corpus does not annotate.
            outside = np.flatnonzero(self._outside(sentence))
            shares = soft[:, outside] + 1e-9
            filled = gold[:, :1] * shares / shares.sum(axis=1, keepdims=True)
            gold = np.where(annotated, gold, soft)
            gold[:, outside] = filled
        weight = self._settings.teacher_weight if sentence.annotated else 1.0
        return weight * soft + (1 - weight) * gold

    def _syntax(self, sentence: Sentence, window: Window) -> dict[str, list[int]]:
        """Each word's head within the window (the root heads itself) and its relation."""
        tokens = sentence.tokens[window.first_word :][: len(window.firsts)]
        heads, relations = [], []
        for index, token in enumerate(tokens):
            head = IGNORED if token.head is None else token.head - window.first_word
            head = index if token.head == -1 else head
            inside = 0 <= head < len(tokens)
            heads.append(head if inside else IGNORED)
            relations.append(self._relations.get(token.deprel, IGNORED) if inside else IGNORED)
        return {"heads": heads, "relations": relations}


def balanced(languages: Sequence[Sequence[Sentence]], balance: float) -> list[Sample]:
    """With balance 0 each language counts by its size, and with 1 all count the same."""
    sizes = [len(sentences) for sentences in languages]
    shares = [size ** (1 - balance) for size in sizes]
    scale = sum(sizes) / sum(shares)
    triples = zip(languages, sizes, shares, strict=True)
    return [Sample(sentences, round(scale * share / size, 6)) for sentences, size, share in triples]


def plan_epochs(
    dataset: Dataset,
    settings: BertSettings,
    seed: int,
    epochs: int | None = None,
    gpu: bool = False,
) -> Plan:
    """The rows of every batch of every epoch, so that a resumed run repeats them exactly."""
    lengths, rates = dataset["length"][:].tolist(), dataset["rate"][:].tolist()
    rng = random.Random(seed)
    growth = _batch_growth(np.dot(lengths, rates), settings) if gpu else 1

    def one_epoch() -> list[list[int]]:
        repeats = (int(rate + rng.random()) for rate in rates)
        rows = [row for row, count in enumerate(repeats) for _ in range(count)] or [0]
        # Sorted by length, for little padding; blurred, for new company in each epoch.
        rows.sort(key=lambda row: lengths[row] + 2 * rng.random())
        batches = group_by_budget(
            rows, lengths, growth * settings.batch_subwords, growth * settings.batch_size
        )
        rng.shuffle(batches)
        return batches

    plan = [one_epoch()]
    if epochs is None and settings.epochs != "auto":
        epochs = settings.epochs
    elif epochs is None:
        # A small corpus needs many passes to give the optimiser enough steps.
        epochs = min(
            max(math.ceil(settings.auto_steps / len(plan[0])), _FEWEST_EPOCHS), _MOST_EPOCHS
        )
    plan += [one_epoch() for _ in range(epochs - 1)]
    left = settings.max_steps or sum(map(len, plan))
    for number, batches in enumerate(plan):
        plan[number], left = batches[:left], max(left - len(batches), 0)
    return [batches for batches in plan if batches]


def _batch_growth(epoch_subwords: float, settings: BertSettings) -> int:
    """A GPU idles on small batches, so they grow as far as leaves the optimiser enough steps."""
    epochs = _FEWEST_EPOCHS if settings.epochs == "auto" else settings.epochs
    largest = min(epochs * epoch_subwords / settings.auto_steps, settings.gpu_batch_subwords or 0)
    return max(int(largest // settings.batch_subwords), 1)
