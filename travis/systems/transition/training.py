"""Training the `svm` and `mlp` systems."""

import logging
from collections.abc import Sequence
from typing import Any

from travis.lexicon.lemmatizer import LookupLemmatizer
from travis.sentence import Sentence
from travis.settings import MlpSettings, SvmSettings
from travis.storage.model_folder import Manifest
from travis.systems.transition.categories import Categoriser
from travis.systems.transition.derivations import Derivations
from travis.systems.transition.system import TransitionIdentifier
from travis.systems.transition.vectors import read_vectors

log = logging.getLogger(__name__)


def train_transition_system(
    sentences: Sequence[Sentence],
    settings: SvmSettings | MlpSettings,
    seed: int,
    vectors: str | None,
) -> tuple[TransitionIdentifier, dict[str, Any]]:
    glossary = LookupLemmatizer.fit(sentences)
    analyses = [glossary.read(sentence) for sentence in sentences]
    derivations = Derivations(sentences, analyses)
    total, lost = derivations.gold_mwes, derivations.gold_mwes - derivations.recovered_mwes
    log.info(
        "the transition system cannot express %d of %d gold MWEs (the oracle recovers %.2f%%)",
        lost,
        total,
        100 * (total - lost) / total,
    )
    if isinstance(settings, SvmSettings):
        from travis.systems.transition.svm import fit_svm

        arrays = fit_svm(derivations, settings, seed)
    else:
        from travis.systems.transition.mlp import fit_mlp, vocabulary_of

        pretrained = {}
        if settings.pretrained and vectors:
            wanted = {word for words in vocabulary_of(derivations, settings) for word in words}
            pretrained = read_vectors(vectors, wanted)
            log.info("%d of %d words have a pretrained vector", len(pretrained), len(wanted))
        arrays = fit_mlp(derivations, settings, seed, pretrained)
    manifest = Manifest(system=settings.system, settings=settings.model_dump())
    model = TransitionIdentifier(manifest, arrays, glossary, Categoriser.fit(sentences, analyses))
    return model, {"inexpressible_mwes": lost, "training_mwes": total}
