"""Training windows with their tag ids, and the mask of what each one's annotation says."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from datasets import Dataset, Features, List, Value, concatenate_datasets

from travis.encoder.subwords import Subwords, Window
from travis.sentence import Sentence
from travis.settings.systems import BertSettings
from travis.tagging.label_set import LabelSet

log = logging.getLogger(__name__)

IGNORED = -100
# How many rows are held as Python objects before Arrow takes them.
_CHUNK_SENTENCES = 2000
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

    def build(self, samples: Sequence[Sample]) -> Dataset:
        if self._teacher:
            log.info(
                "the teacher labels %s sentences", f"{sum(len(s.sentences) for s in samples):,}"
            )
        features, chunks = self._features(), []
        for sample in samples:
            for start in range(0, len(sample.sentences), _CHUNK_SENTENCES):
                sentences = sample.sentences[start : start + _CHUNK_SENTENCES]
                taught: Any = self._teacher(sentences) if self._teacher else [None] * len(sentences)
                pairs = zip(sentences, taught, strict=True)
                rows = [row for pair in pairs for row in self._rows(*pair, sample.rate)]
                columns = {name: [row[name] for row in rows] for name in features}
                chunks.append(Dataset.from_dict(columns, features))
        return concatenate_datasets(chunks).with_format("numpy")

    def _features(self) -> Features:
        lists = {"input_ids": "int32", "firsts": "int16", "tags": "int16", "marks": "int16"}
        lists |= {"scope": "bool", "settled": "bool"}
        lists |= {"teacher": "float16"} if self._teacher else {}
        lists |= {"heads": "int16", "relations": "int16"} if self._relations else {}
        columns = {name: List(Value(kind)) for name, kind in lists.items()}
        return Features(length=Value("int32"), rate=Value("float64"), **columns)

    def _rows(
        self, sentence: Sentence, taught: np.ndarray | None, rate: float
    ) -> Iterator[dict[str, Any]]:
        labels, supervision = self._label_set, sentence.supervision
        tags, marks = labels.tag_ids(sentence)
        scope = [supervision.annotates(name) for name in labels.categories]
        settled = supervision.settled_words()
        # How much the targets want each word in an MWE. A literal use is as telling as an MWE.
        wanted = np.array([tag > 0 or p in settled for p, tag in enumerate(tags)], dtype=float)
        if taught is not None:
            weight = 1.0 if supervision.is_empty else self._settings.teacher_weight
            wanted = (1 - weight) * wanted + weight * (1 - labels.probabilities(taught)[0][:, 0])
        for window in self._subwords.windows(sentence.words, self._settings.train_subwords):
            first, end = window.first_word, window.first_word + len(window.firsts)
            share = 1.0 if wanted[first:end].max() > 0.2 else self._settings.empty_sentences
            yield {
                "input_ids": window.ids,
                "firsts": window.firsts,
                "tags": tags[first:end],
                "marks": [n for p, *rest in marks if first <= p < end for n in (p - first, *rest)],
                "scope": scope,
                "settled": [position in settled for position in range(first, end)],
                "teacher": None if taught is None else taught[first:end].astype("float16").ravel(),
                "length": len(window.ids),
                "rate": rate * share,
                **(self._syntax(sentence, window) if self._relations else {}),
            }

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
