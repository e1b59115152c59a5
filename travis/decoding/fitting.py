"""Fit the decoders' weights and their threshold, on sentences that the encoder has not learned."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from statistics import fmean
from typing import NamedTuple

import numpy as np

from travis.categories import NAME, NOT_MWE
from travis.decoding.candidates import Features, Table
from travis.decoding.decoder import Decoder
from travis.decoding.listed import ENTRY_PRIORS, TAGGED_ENTRY_PRIORS, never_literal
from travis.decoding.scoring import (
    VIEWS,
    IdiomScorer,
    Reranker,
    SpanClassifier,
    Untaught,
    View,
    Weights,
    entry_features,
    pooled,
)
from travis.scoring.scorer import word_sets
from travis.sentence import MWE, Sentence, covers
from travis.support.logistic import choose_threshold, fit_logistic
from travis.tagger.batches import Output

# How strongly weights are drawn to where they start. Those that shift confidence as a whole are
# left freer, and a reranker that was fit on much data holds a new one closer than the priors do.
_STRENGTH, _BIAS_STRENGTH, _TRANSFER = 4.0, 0.3, 5.0
_BIASES = ("bias", "known", "verbal")
_CLASSIFIER_STRENGTH = 3000.0
_GROUP_SENTENCES = 2000


class Rows(NamedTuple):
    """Candidates to fit weights on."""

    features: Features
    is_mwe: np.ndarray
    # A row's confidence when these weights say no, and when they say yes.
    low: np.ndarray
    high: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        features = {name: values[rows] for name, values in self.features.items()}
        return Rows(features, self.is_mwe[rows], self.low[rows], self.high[rows])


@dataclass
class DevSet:
    """One corpus's dev sentences, with their tables of candidates."""

    decoder: Decoder
    sentences: Sequence[Sentence]
    outputs: Sequence[Output]
    # Whether the decoder gets nothing but the words.
    forms_only: bool = False
    # Each table with its sentences, and for each row 1 if it is an MWE, 0 if not, or -1 if unknown.
    groups: list[tuple[Sequence[Sentence], Table | None, np.ndarray]] = field(init=False)

    def __post_init__(self) -> None:
        self.groups = []
        for start in range(0, len(self.sentences), _GROUP_SENTENCES):
            gold = self.sentences[start : start + _GROUP_SENTENCES]
            given = [sentence.forms_only() for sentence in gold] if self.forms_only else gold
            table = self.decoder.table(given, self.outputs[start : start + _GROUP_SENTENCES])
            self.groups.append((gold, table, _verdicts(gold, table) if table else np.zeros(0)))

    def tables(self) -> Iterator[tuple[Table, np.ndarray]]:
        return ((table, verdicts) for _, table, verdicts in self.groups if table)

    def reranker_rows(self, view: View | None = None) -> Iterator[Rows]:
        """Yield the annotated candidates, of one view or of all, to fit a reranker on."""
        for table, verdicts in self.tables():
            scores, is_judged = self.decoder.score(table), verdicts >= 0
            is_judged &= table.is_reranked if self.decoder.idioms else True
            is_judged &= self.decoder.views(table) == VIEWS.index(view) if view else True
            high = np.where(scores.is_idiom, scores.idiomatic, 1.0)
            yield Rows(table.features, verdicts > 0, np.zeros(len(table)), high).take(is_judged)

    def tag(self, threshold: float) -> list[Sentence]:
        """Return the sentences with the decoder's MWEs, of the kinds that the corpus annotates."""
        tagged = []
        for gold, table, _ in self.groups:
            found: list[list[MWE]] = [[] for _ in gold]
            if table:
                found = self.decoder.select(table, self.decoder.score(table), threshold)
            for sentence, mwes in zip(gold, found, strict=True):
                supervision = sentence.supervision
                # A model hides names unless it is asked, so they flag no literal use.
                kept = (
                    m
                    for m in mwes
                    if (
                        m.category != NAME
                        if supervision.is_partial
                        else supervision.annotates(m.category)
                    )
                )
                tagged.append(sentence.with_mwes(m for m in kept if m.category != NOT_MWE))
        return tagged


def _verdicts(sentences: Sequence[Sentence], table: Table) -> np.ndarray:
    """Return for each row 1 if the annotation has it as an MWE, 0 if not, and -1 if unknown."""
    judges = [sentence.supervision.judge for sentence in sentences]
    rows = zip(table.places, table.category.tolist(), strict=True)
    said = (
        judges[number](positions, table.names[category]) for (number, positions), category in rows
    )
    return np.array([-1 if verdict is None else verdict for verdict in said], int)


def fit_weights(parts: Iterable[Rows], prior: Weights, strength: float = 1.0) -> Weights:
    """Fit the weights of the features in `prior`, drawn towards its values."""
    parts = list(parts)

    def joined(columns: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate([np.zeros(0), *columns])

    matrix = [joined(p.features.get(name, np.zeros(len(p.low))) for p in parts) for name in prior]
    is_mwe, low, high = (joined(getattr(p, name) for p in parts) for name in Rows._fields[1:])
    penalty = strength * np.array([_BIAS_STRENGTH if n in _BIASES else _STRENGTH for n in prior])
    start = np.array(list(prior.values()))
    fitted = fit_logistic(np.column_stack(matrix), is_mwe, start, penalty, (low, high))
    return dict(zip(prior, fitted, strict=True))


def fit_reranker(
    decoders: Sequence[Decoder],
    devs: Sequence[DevSet],
    parent: Reranker | None = None,
) -> Reranker:
    """Fit the weights of each view. They start from `parent`, or from the decoders' priors."""

    def fit(view: View, rows: Iterable[Rows]) -> Weights:
        prior = {name: w for decoder in decoders for name, w in decoder.priors(view).items()}
        if parent:
            prior = {name: parent.weights_for(view).get(name, w) for name, w in prior.items()}
        return fit_weights(rows, prior, _TRANSFER if parent else 1.0)

    whole, bare = ([dev for dev in devs if dev.forms_only == is_bare] for is_bare in (False, True))
    weights = fit("analysed", (rows for dev in whole for rows in dev.reranker_rows()))
    from_forms = [rows for dev in bare for rows in dev.reranker_rows()]
    parsed = [rows for dev in whole for rows in dev.reranker_rows("tree") if len(rows.is_mwe)]
    return Reranker(
        weights=weights,
        weights_from_forms=fit("forms", from_forms) if bare or parent else weights,
        weights_with_tree=fit("tree", parsed) if parsed or parent else None,
    )


def calibrate(decoder: Decoder, sentences: Sequence[Sentence], outputs: Sequence[Output]) -> float:
    """Give a decoder its weights from one corpus's dev data, and return its threshold."""
    if decoder.decoding.method == "argmax":
        return 0.0
    whole, bare = (DevSet(decoder, sentences, outputs, forms_only) for forms_only in (False, True))
    decoder.take_weights(fit_reranker([decoder], [whole, bare]))
    return fit_threshold([whole])


def fit_rerankers(
    decoders: Mapping[str | None, Decoder],
    devs: Sequence[DevSet],
    without_lexicon: Sequence[DevSet],
    parent: Reranker | None,
) -> Reranker:
    """Give each language of a mix its reranker, and return the shared one that they start from.

    `without_lexicon` are the same corpora with the default decoder. They calibrate the categories
    and the languages that have no dev data, by treating those that have some as if they had none.
    """
    default, by_language = decoders[None], [decoders[code] for code in decoders if code]
    default.take_weights(fit_reranker([default], without_lexicon))
    default.decoding.elsewhere = Untaught(scope=[], known={}, unknown=default.decoding.weights)
    shared = fit_reranker(by_language, devs, parent)
    for decoder in by_language:
        its_devs = [dev for dev in devs if dev.decoder is decoder]
        reranker = fit_reranker(by_language, its_devs, shared)
        scopes = {sentence.scope or frozenset() for dev in its_devs for sentence in dev.sentences}
        scope, unknown = sorted(frozenset().union(*scopes)), default.decoding.weights
        reranker.elsewhere = Untaught(scope=scope, known=shared.weights, unknown=unknown)
        decoder.take_weights(reranker)
    return shared


def fit_entry_weights(idioms: IdiomScorer, devs: Sequence[DevSet]) -> None:
    """Fit the weights that score the candidates from lists and dictionaries, on natural text.

    A corpus of idioms has only true matches, and would make every match look certain.
    """
    alone, with_tagger = [], []
    for dev in devs:
        for gold, table, verdicts in dev.groups:
            if not table:
                continue
            scores = dev.decoder.score(table)
            features, needs_tagger = entry_features(table, dev.decoder.decoding.is_taught(table))
            is_judged = (verdicts >= 0) & np.isin(np.arange(len(table)), list(table.hits))
            low, high = (scores._replace(listed=np.full(len(table), p)).confidence for p in (0, 1))
            with_tagger.append(
                Rows(features, verdicts > 0, low, high).take(is_judged & needs_tagger)
            )
            # A dictionary may draw other bounds than a corpus, and still have the right expression.
            rows = Rows(features, _on_spans(gold, table), np.zeros(len(table)), scores.idiomatic)
            alone.append(rows.take(is_judged))
    idioms.entry_weights = fit_weights(alone, ENTRY_PRIORS)
    idioms.entry_weights_if_taught = fit_weights(with_tagger, TAGGED_ENTRY_PRIORS)


def _on_spans(gold: Sequence[Sentence], table: Table) -> np.ndarray:
    """Tell for each row whether it is listed and covers a labelled span, or is exactly one."""
    is_on_span = np.zeros(len(table), bool)
    for row in table.hits:
        number, positions = table.places[row]
        spans = (span.positions for span in gold[number].spans)
        is_on_span[row] = any(
            s == positions or (covers(positions, s) and covers(s, positions)) for s in spans
        )
    return is_on_span


def fit_never_literal_prior(devs: Sequence[DevSet]) -> float:
    """Return the log-odds that an entry which is "never literal" is idiomatic in these corpora.

    Each entry counts once, since some corpora have hundreds of uses of a few idioms.
    """
    uses = defaultdict(list)
    for gold, table, _ in (group for dev in devs for group in dev.groups):
        if not table:
            continue
        for row in np.flatnonzero(never_literal(table)).tolist():
            number, positions = table.places[row]
            for span in gold[number].spans:
                if covers(positions, span.positions):
                    uses[table.hits[row].entry.text].append(span.category != NOT_MWE)
    idiomatic = sum(map(fmean, uses.values()))
    return log((idiomatic + 1) / (len(uses) - idiomatic + 1))


def fit_threshold(devs: Sequence[DevSet]) -> float:
    """Return the one threshold that suits all these corpora together."""
    outcomes, gold_count = [], 0
    for dev in devs:
        for sentence, tagged in zip(dev.sentences, dev.tag(0.0), strict=True):
            gold_sets = word_sets(sentence)
            outcomes += [(mwe.confidence or 0.0, mwe.positions in gold_sets) for mwe in tagged.mwes]
            gold_count += len(gold_sets)
    return choose_threshold(outcomes, gold_count)


def fit_span_classifier(
    corpora: Sequence[tuple[str, Sequence[Sentence], Sequence[Output]]], width: int
) -> SpanClassifier:
    """Fit the classifier that tells an idiomatic use from a literal one.

    Each of the `corpora` has its language, its sentences and the encoder's outputs for them. The
    classifier learns nothing else, or it would not carry over to other languages. Its confidence is
    scaled by how it does in each language when that one is left out.
    """
    classifier = SpanClassifier(inside=[0.0] * width, around=[0.0] * width, bias=0.0)
    parts = [
        (language, *_spans(sentences, outputs, classifier.context_words))
        for language, sentences, outputs in corpora
    ]
    # With one kind of use alone, a corpus would teach its language as a cue.
    if not (parts := [part for part in parts if len(set(part[2].tolist())) == 2]):
        return classifier.model_copy(update={"bias": 3.0})
    languages = np.concatenate([[language] * len(labels) for language, _, labels in parts])
    states, labels = (np.concatenate([part[column] for part in parts]) for column in (1, 2))
    # In each corpus, the literal uses count as much as the idiomatic ones.
    weights = np.concatenate([np.where(y, 1 / y.mean(), 1 / (1 - y.mean())) / 2 for *_, y in parts])
    slopes, bias = _fit_linear(states, labels, weights)
    if len(set(languages)) > 1:
        held_out = np.zeros(len(labels))
        for is_held in (languages == language for language in set(languages)):
            fitted = _fit_linear(states[~is_held], labels[~is_held], weights[~is_held])
            held_out[is_held] = states[is_held] @ fitted[0] + fitted[1]
        (scale,) = fit_logistic(held_out, labels, np.ones(1), np.ones(1), importance=weights)
        slopes, bias = scale * slopes, scale * bias
    inside, around = (part.round(6).tolist() for part in np.split(slopes, 2))
    return SpanClassifier(inside=inside, around=around, bias=bias)


def _spans(
    sentences: Sequence[Sentence], outputs: Sequence[Output], context: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the pooled states of each labelled span, and whether its use is idiomatic."""
    states, labels = [], []
    for sentence, output in zip(sentences, outputs, strict=True):
        assert output.states is not None
        bounds = np.array([0]), np.array([len(sentence)])
        for span in sentence.spans:
            states.append(
                np.hstack(pooled(output.states, np.array([span.positions]), bounds, context))[0]
            )
            labels.append(span.category != NOT_MWE)
    return np.array(states, np.float32), np.array(labels)


def _fit_linear(
    states: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    """Fit a logistic regression on standardised states, and return its raw slopes and bias."""
    from sklearn.linear_model import LogisticRegression

    mean, spread = states.mean(axis=0), states.std(axis=0) + 1e-3
    fitted = LogisticRegression(C=1 / _CLASSIFIER_STRENGTH, max_iter=300)
    fitted.fit((states - mean) / spread, labels, weights / weights.mean())
    slopes = fitted.coef_[0].astype(float) / spread
    return slopes, float(fitted.intercept_[0] - slopes @ mean)
