"""Choosing, loading and checking a pretrained encoder."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from torch import nn
from transformers import AutoModelForTokenClassification, AutoTokenizer, PreTrainedTokenizerFast
from transformers.utils import cached_file

from travis.encoder.network import Network, quiet_transformers
from travis.encoder.subwords import Subwords, SubwordSpec, TokenizationStatistics, wrap_tokenizer
from travis.errors import TravisError, summarise
from travis.storage.model_folder import MANIFEST, ModelFolder, reading
from travis.tagging.label_set import LabelSet

log = logging.getLogger(__name__)

# Sound pairs of encoder and corpus give 1.1 to 2.2 subwords a word and under 2% unknown words.
_MOST_SUBWORDS_PER_WORD = 3.0
_MOST_UNKNOWN = 0.05
_MOST_SPELLED_OUT = 0.5


@dataclass
class Encoder:
    """A Hub id, a transformers folder, or a travis model to continue from."""

    name: str

    def _unavailable(self, error: Exception) -> TravisError:
        return TravisError(
            f"cannot load the encoder {self.name} ({summarise(error)}). Check the name and the "
            "connection, or fetch it elsewhere and give its folder with --encoder DIR, or choose "
            "another one, such as --encoder multi"
        )

    def network(self, label_set: LabelSet, outside_bias: float) -> Network:
        """The encoder under new heads, drawn from torch's current random state."""
        quiet_transformers()
        try:
            model, report = AutoModelForTokenClassification.from_pretrained(
                self.name,
                id2label=dict(enumerate(label_set.labels)),
                label2id={label: index for index, label in enumerate(label_set.labels)},
                ignore_mismatched_sizes=True,
                trust_remote_code=False,
                dtype=torch.float32,
                output_loading_info=True,
            )
        except Exception as error:
            raise self._unavailable(error) from error
        if lost := [
            k for k in report["missing_keys"] if k.startswith(model.base_model_prefix + ".")
        ]:
            raise self._unavailable(ValueError(f"it has no weights for {lost[0]}"))
        network = Network(model, label_set)
        with torch.no_grad():
            for head, labels in _heads(network, label_set):
                head.weight.normal_(std=0.02)
                head.bias.copy_(torch.tensor([outside_bias * (tag[0] == "O") for tag in labels]))
            if (Path(self.name) / MANIFEST).is_file():
                _inherit_heads(network, label_set, ModelFolder(Path(self.name)))
        return network

    def revision(self) -> str | None:
        """The Hub commit that was last loaded, which names its folder in the cache."""
        if Path(self.name).exists():
            return None
        config = try_to_load_from_cache(self.name, "config.json")
        return Path(config).parent.name if isinstance(config, str) else None

    def tokenizer(self, words: list[str]) -> Any:
        quiet_transformers()
        try:
            tokenizer = AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)
        except Exception as error:
            raise self._unavailable(error) from error
        # Some transformers releases rebuild CamemBERT-family tokenizers so that they spell words
        # out. The encoder's own tokenizer.json is what it was pretrained with.
        if _subwords(tokenizer, 512).statistics(words).spelled_out_rate > _MOST_SPELLED_OUT:
            own = cached_file(
                self.name, "tokenizer.json", _raise_exceptions_for_missing_entries=False
            )
            if own:
                return PreTrainedTokenizerFast(tokenizer_file=own, **tokenizer.special_tokens_map)
        return tokenizer


def _heads(network: Network, label_set: LabelSet) -> list[tuple[nn.Linear, list[str]]]:
    heads = [(network.plain_head, label_set.labels)]
    if network.layer_head is not None:
        heads.append((network.layer_head, label_set.layer_labels))
    return heads


def _inherit_heads(network: Network, label_set: LabelSet, folder: ModelFolder) -> None:
    """Keep what a trained model knows of the tags that the new data has too."""
    with reading(folder.path):
        old_heads = _heads(Network.load(folder), LabelSet.model_validate(folder.manifest.tags))
    for (head, labels), (old, old_labels) in zip(
        _heads(network, label_set), old_heads, strict=False
    ):
        for row, label in enumerate(labels):
            if label in old_labels:
                head.weight[row] = old.weight[old_labels.index(label)]
                head.bias[row] = old.bias[old_labels.index(label)]


def _subwords(tokenizer: Any, limit: int) -> Subwords:
    bare, framed = tokenizer.encode("a", add_special_tokens=False), tokenizer.encode("a")
    start = next(i for i in range(len(framed) + 1) if framed[i : i + len(bare)] == bare)
    backend = getattr(tokenizer, "backend_tokenizer", None)
    splitter = str(backend.pre_tokenizer) if backend else ""
    spec = SubwordSpec(
        prefix=framed[:start],
        suffix=framed[start + len(bare) :],
        padding=tokenizer.pad_token_id or 0,
        unknown=tokenizer.unk_token_id,
        # Byte-level BPE knows a word's start only by the space before it.
        leading_space="ByteLevel" in splitter or hasattr(tokenizer, "byte_encoder"),
        fast=backend is not None,
        limit=limit,
    )
    return Subwords(wrap_tokenizer(tokenizer), spec)


def subwords_for(tokenizer: Any, model: Any, limit: int) -> Subwords:
    positions = getattr(model.config, "max_position_embeddings", None) or limit
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        positions -= getattr(table, "padding_idx") + 1  # noqa: B009 (RoBERTa counts from there)
    return _subwords(tokenizer, min(limit, positions if positions > 0 else limit))


def check_tokenisation(
    subwords: Subwords, words: list[str], language: str
) -> TokenizationStatistics:
    """A silent fault here ruined two of the paper's runs."""
    statistics = subwords.statistics(words)
    figures = (
        f"{statistics.subwords_per_word:.2f} subwords per word, "
        f"{statistics.unknown_rate:.2%} of words with an unknown token"
    )
    log.info("%s: %s", language, figures)
    if (
        statistics.subwords_per_word > _MOST_SUBWORDS_PER_WORD
        or statistics.unknown_rate > _MOST_UNKNOWN
        or statistics.spelled_out_rate > _MOST_SPELLED_OUT
    ):
        log.warning(
            "ABNORMAL TOKENISATION for %s: %s, %.0f%% of longer words split into characters. "
            "Scores will be poor. The encoder may not know this language or script; check "
            "--encoder, or try --encoder multi",
            language,
            figures,
            100 * statistics.spelled_out_rate,
        )
    return statistics
