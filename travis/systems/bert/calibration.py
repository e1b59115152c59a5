"""Fits a run's decoders on its training data, and calibrates them on dev's encoder outputs."""

import logging
import random
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from statistics import fmean
from typing import Any

import numpy as np

from travis.corpora.sampling import around_spans
from travis.corpora.training_data import Part, TrainingData
from travis.decoding import fitting
from travis.decoding.decoder import Decoder
from travis.decoding.fitting import DevSet
from travis.decoding.scoring import IdiomScorer, Reranker
from travis.errors import UsageError
from travis.lexicon.entry_list import EntryList
from travis.lexicon.expression_types import ExpressionTypes
from travis.lexicon.headword_choice import choose_headwords
from travis.lexicon.headwords import Headwords
from travis.lexicon.sentence_index import SentenceIndex, joined_forms
from travis.lexicon.vocabulary import storable_contractions
from travis.runtime.backend import Backend, run_encoder
from travis.scoring.idioms import found_and_flagged
from travis.scoring.scorer import Scores, score
from travis.sentence import Sentence
from travis.support.registry import SOURCES
from travis.systems.bert.decoders import lists_of
from travis.systems.resources import LanguageResources
from travis.tagger.batches import Output
from travis.tagger.labels import LabelSet
from travis.tagger.schemes import OUTSIDE, encode_tags
from travis.tagger.settings import BertSettings
from travis.tagger.subwords import Subwords

log = logging.getLogger(__name__)

# Of a corpus of idioms, at most so many further sentences teach the span classifier.
_MOST_UNREAD, _CONTEXT_WORDS = 1200, 8


@dataclass
class Calibration:
    """The threshold, scores and shared weights that calibrating gives."""

    threshold: float
    scores: dict[str, Scores]
    # For a mix: the reranker that its languages start from, and the scorer of idioms' uses.
    shared: Reranker | None = None
    idioms: IdiomScorer | None = None
    # For each corpus that labels only idioms, how many idiomatic and literal uses were marked.
    idioms_on_dev: dict[str, dict[str, str]] = field(default_factory=dict)

    def headline(self) -> dict[str, float]:
        """Return the figures that pick a checkpoint: MWE-based F1, averaged over the corpora."""
        f1_by_corpus = {f"dev_f1_{name}": scores.mwe.f1 for name, scores in self.scores.items()}
        return {
            "dev_f1": fmean(f1_by_corpus.values()),
            "dev_precision": fmean(scores.mwe.precision for scores in self.scores.values()),
            "dev_recall": fmean(scores.mwe.recall for scores in self.scores.values()),
            **(f1_by_corpus if len(f1_by_corpus) > 1 else {}),
        }


@dataclass
class Calibrator:
    """Fits and calibrates a run's decoders.

    There is one decoder, under the key None. For a mix of corpora that is the default, and each
    language has its own too.
    """

    data: TrainingData
    settings: BertSettings
    label_set: LabelSet
    subwords: Subwords
    dictionary: EntryList
    # The shared reranker of the model that this one continues, and the sentences that it learned.
    parent_reranker: Mapping[str, Any] | None = None
    inherited: Container[Sentence] = ()

    def __post_init__(self) -> None:
        if unknown := [name for name in self.settings.sources if name not in SOURCES]:
            raise UsageError(f"no candidate source {unknown[0]!r}, only {', '.join(SOURCES)}")
        if self.settings.span_classifier and not self.data.is_mix:
            raise UsageError("span_classifier needs a --mix")
        if self.data.dictionaries and not self.settings.span_classifier:
            raise UsageError("a mix's dictionaries need the setting span_classifier = true")

    @cached_property
    def decoders(self) -> dict[str | None, Decoder]:
        return self._fit_decoders(self.data.train)

    @property
    def needs_states(self) -> bool:
        """Whether decoding needs the encoder's hidden states as well as its logits."""
        sources = (SOURCES[name] for name in self.settings.sources)
        return self.settings.span_classifier or any(source.needs_states for source in sources)

    @cached_property
    def unread(self) -> list[list[Sentence]]:
        """For each corpus, the training sentences that only the span classifier learns from."""
        parts = self.data.parts
        return [self._unread(part) if self.settings.span_classifier else [] for part in parts]

    @property
    def sentences(self) -> list[Sentence]:
        """The sentences whose outputs `calibrate` takes: dev, and then those of `unread`."""
        return [*self.data.dev, *chain.from_iterable(self.unread)]

    @cached_property
    def headwords(self) -> dict[str, Headwords]:
        def index_of(sentence: Sentence) -> SentenceIndex:
            analysis = self.decoders[sentence.language].analyse(sentence)
            return SentenceIndex(sentence, analysis, joined_forms({}, sentence.language))

        return choose_headwords(self.data.dictionaries, self.data.train, index_of)

    def encode(self, backend: Backend) -> list[Output]:
        return run_encoder(self.sentences, self.subwords, backend, self.needs_states)

    def evaluate(self, backend: Backend) -> tuple[dict[str, Any], np.ndarray]:
        """Score the encoder as it is on dev, with a quick calibration. Also return its logits."""
        outputs = run_encoder(self.data.dev, self.subwords, backend, self.needs_states)
        figures = self.calibrate(outputs, is_final=False).headline()
        return figures, np.concatenate([output.logits for output in outputs])

    def calibrate(self, outputs: Sequence[Output], *, is_final: bool = True) -> Calibration:
        """Give the decoders their weights, and find the threshold.

        Only the final calibration fits the span classifier, which tells idiomatic uses from literal
        ones, and the weights for input that has no lemmas or POS.
        """
        rest = iter(outputs)
        devs = [(part, list(islice(rest, len(part.dev)))) for part in self.data.parts]
        idioms = (
            self._add_idioms(devs, list(rest))
            if is_final and self.settings.span_classifier
            else None
        )
        devs = [(part, rows) for part, rows in devs if part.dev and part.calibrates]
        natural = [(p, rows) for p, rows in devs if not (self.data.is_mix and p.is_partial)]
        if self.settings.decoding == "argmax":
            tagged = [self._argmax(part, rows) for part, rows in natural]
            return Calibration(0.0, _scores([part for part, _ in natural], tagged))
        of_idioms = [
            (part, DevSet(self._decoder_of(part), _spans_alone(part.dev), rows, forms_only=True))
            for part, rows in devs
            if idioms and part.is_partial
        ]
        if idioms:
            others = [dev for part, dev in of_idioms if not self._is_dictionary(part)]
            idioms.never_literal_prior = fitting.fit_never_literal_prior(others)
        whole = [DevSet(self._decoder_of(part), part.dev, rows) for part, rows in natural]
        bare = [
            DevSet(dev.decoder, dev.sentences, dev.outputs, forms_only=True)
            for dev in whole
            if is_final and dev.decoder.lexicon
        ]
        parent = Reranker.model_validate(self.parent_reranker) if self.parent_reranker else None
        result = Calibration(0.0, {}, idioms=idioms)
        if self.data.is_mix:
            default = [DevSet(self.decoders[None], part.dev, rows) for part, rows in natural]
            result.shared = fitting.fit_rerankers(self.decoders, whole + bare, default, parent)
        else:
            decoder = self.decoders[None]
            decoder.take_weights(fitting.fit_reranker([decoder], whole + bare, parent))
        if idioms:
            fitting.fit_entry_weights(idioms, bare or whole)
        result.threshold = fitting.fit_threshold(whole)
        tagged = [dev.tag(result.threshold) for dev in whole]
        result.scores = _scores([part for part, _ in natural], tagged)
        for part, dev in of_idioms:
            result.idioms_on_dev[part.name] = found_and_flagged(part.dev, dev.tag(result.threshold))
        return result

    def refitted(self, sentences: Sequence[Sentence]) -> dict[str | None, Decoder]:
        """Return decoders that are fit on more sentences, and keep their calibrated weights.

        The weights are not fit again, because dev is no longer unseen.
        """
        decoders = self._fit_decoders(sentences)
        for language, decoder in decoders.items():
            decoder.take_weights(self.decoders[language].decoding)
        return decoders

    def _decoder_of(self, part: Part) -> Decoder:
        return self.decoders[part.language if self.data.is_mix else None]

    def _is_dictionary(self, part: Part) -> bool:
        """Tell whether a corpus is a dictionary's own examples, which cannot put it to the test."""
        titles = (source.credit(path).title for path, source in self.data.dictionaries)
        return part.credit is not None and part.credit.title in titles

    def _argmax(self, part: Part, outputs: Sequence[Output]) -> list[Sentence]:
        return list(
            map(Sentence.with_mwes, part.dev, self.decoders[None].decode(part.dev, outputs))
        )

    def _fit_decoders(self, sentences: Sequence[Sentence]) -> dict[str | None, Decoder]:
        unlisted = (part for part in self.data.parts if not part.in_lexicon)
        left_out = {id(s) for part in unlisted for s in (*part.train, *part.dev, *part.spare)}
        sentences = [sentence for sentence in sentences if id(sentence) not in left_out]
        if not self.data.is_mix:
            return {None: self._fit_decoder(sentences, self.settings)}
        default = self._fit_decoder(sentences, self.settings.model_copy(update={"lexicon": False}))
        decoders: dict[str | None, Decoder] = {None: default}
        pooled = default.decoding.constraints
        for language in self.data.languages:
            in_language = [sentence for sentence in sentences if sentence.language == language]
            decoders[language] = self._fit_decoder(in_language, self.settings)
            # The pool speaks for the categories that the language's corpora do not annotate.
            scope = frozenset().union(*{s.scope or frozenset() for s in in_language})
            constraints = decoders[language].decoding.constraints
            constraints.overlaps |= {o for o in pooled.overlaps if not scope.issuperset(o[1:])}
            constraints.most_words = max(constraints.most_words, min(pooled.most_words, 8))
        pooled.one_word_categories = set()
        for decoder in decoders.values():
            decoder.decoding.constraints.whole_idioms = True
        return decoders

    def _fit_decoder(self, sentences: Sequence[Sentence], settings: BertSettings) -> Decoder:
        decoder = Decoder.fit(sentences, self.label_set, settings)
        if self.dictionary:
            language = sentences[0].language if sentences else None
            joined = joined_forms(storable_contractions(sentences), language)
            resources = LanguageResources(language, ExpressionTypes.fit(sentences), None, joined)
            decoder.lists = lists_of(self.dictionary, resources)
        return decoder

    def _add_idioms(
        self, devs: Sequence[tuple[Part, Sequence[Output]]], unread_outputs: Sequence[Output]
    ) -> IdiomScorer:
        """Fit the span classifier, and give each language's decoder that and its headwords."""
        rest, corpora = iter(unread_outputs), []
        for (part, rows), unread in zip(devs, self.unread, strict=True):
            rows = [*rows, *islice(rest, len(unread))]
            corpora += [(part.language, [*part.dev, *unread], rows)] * _has_literal_uses(part)
        states = next(output.states for _, rows in devs for output in rows)
        assert states is not None
        idioms = IdiomScorer(classifier=fitting.fit_span_classifier(corpora, states.shape[1]))
        for language, decoder in self.decoders.items():
            decoder.idioms = idioms
            if language:
                joined, headwords = joined_forms({}, language), self.headwords.get(language)
                resources = LanguageResources(language, ExpressionTypes(), None, joined, headwords)
                resources.wiktionary = None  # What this machine has fetched is no training data.
                decoder.lists = lists_of(self.dictionary, resources)
        return idioms

    def _unread(self, part: Part) -> list[Sentence]:
        """Sample the labelled spans that training skipped, half of them literal where possible.

        The encoder is too sure of the sentences that it has learned to teach the classifier.
        """
        if part.read is None or not _has_literal_uses(part):
            return []
        read, rng = set(map(id, part.read)), random.Random(0)
        unread = [s for s in part.train if id(s) not in read and s not in self.inherited]
        kinds = ([s for s in unread if bool(s.literal) == literal] for literal in (True, False))
        samples = (rng.sample(kind, min(len(kind), _MOST_UNREAD // 2)) for kind in kinds)
        return [around_spans(sentence, _CONTEXT_WORDS) for kind in samples for sentence in kind]


def _spans_alone(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Return the sentences without a scope, so that an MWE of any category may cover a span."""
    return [replace(sentence, scope=frozenset()) for sentence in sentences]


def _has_literal_uses(part: Part) -> bool:
    return part.is_partial and any(sentence.literal for sentence in part.train)


def _scores(parts: Sequence[Part], tagged: Sequence[Sequence[Sentence]]) -> dict[str, Scores]:
    pairs = zip(parts, tagged, strict=True)
    return {part.name or part.language: score(part.dev, found, part.train) for part, found in pairs}


def tag_report(label_set: LabelSet, dev: Sequence[Sentence], outputs: Sequence[Output]) -> str:
    """Return seqeval's report on the plain tags. It cuts MWEs at gaps, and is only a diagnostic."""
    from seqeval.metrics import classification_report

    gold = [encode_tags(sentence.mwes, len(sentence)) for sentence in dev]
    pred = [
        [
            tag if sentence.supervision.annotates(tag[2:]) else OUTSIDE
            for tag in label_set.plain_tags(row.logits)
        ]
        for sentence, row in zip(dev, outputs, strict=True)
    ]
    log.info("seqeval's report on the plain tags of dev is in run.json, as tag_report")
    return str(classification_report(gold, pred, digits=4, zero_division=0))
