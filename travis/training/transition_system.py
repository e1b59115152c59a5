"""Training the `svm` and `mlp` systems."""

import logging
from collections.abc import Sequence
from typing import Any

from travis.baselines.categories import Categoriser
from travis.baselines.system import TransitionIdentifier
from travis.lexicon.glossary import Glossary
from travis.model_folder import Manifest
from travis.sentence import Sentence
from travis.settings import MlpSettings, SvmSettings
from travis.training.derivations import Derivations
from travis.training.vectors import read_vectors

log = logging.getLogger(__name__)


def train_transition_system(
    sentences: Sequence[Sentence],
    settings: SvmSettings | MlpSettings,
    seed: int,
    vectors: str | None,
) -> tuple[TransitionIdentifier, dict[str, Any]]:
    glossary = Glossary.learn(sentences)
    readings = [glossary.read(sentence) for sentence in sentences]
    derivations = Derivations(sentences, readings)
    total, lost = derivations.gold_mwes, derivations.gold_mwes - derivations.recovered_mwes
    log.info(
        "the transition system cannot express %d of %d gold MWEs (the oracle recovers %.2f%%)",
        lost,
        total,
        100 * (total - lost) / total,
    )
    if isinstance(settings, SvmSettings):
        from travis.training.svm import fit_svm

        arrays = fit_svm(derivations, settings, seed)
    else:
        from travis.training.mlp import fit_mlp, vocabulary_of

        pretrained = {}
        if settings.pretrained and vectors:
            wanted = {word for words in vocabulary_of(derivations, settings) for word in words}
            pretrained = read_vectors(vectors, wanted)
            log.info("%d of %d words have a pretrained vector", len(pretrained), len(wanted))
        arrays = fit_mlp(derivations, settings, seed, pretrained)
    manifest = Manifest(system=settings.system, settings=settings.model_dump())
    model = TransitionIdentifier(manifest, arrays, glossary, Categoriser.learn(sentences, readings))
    return model, {"inexpressible_mwes": lost, "training_mwes": total}
