"""The spaCy component `travis`."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from travis.formats.text import expand
from travis.sentence import MISSING, Sentence, Token

if TYPE_CHECKING:
    from travis.systems.identifier import Identifier

if not Doc.has_extension("mwes"):
    Doc.set_extension("mwes", default=None)


@Language.factory("travis", default_config={"revision": None, "backend": "auto", "threshold": None})
def make_component(
    nlp: Language,
    name: str,
    model: str,
    revision: str | None,
    backend: str,
    threshold: float | None,
) -> "Component":
    return Component(model, revision, backend, threshold)


class Component:
    """Sets `doc._.mwes`, in plain data so that it survives `to_bytes`, and `doc.spans["mwes"]`."""

    def __init__(
        self, source: str, revision: str | None, backend: str, threshold: float | None
    ) -> None:
        self._source, self._revision, self._backend = source, revision, backend
        self._threshold = threshold
        self._model: Identifier | None = None

    @property
    def model(self) -> "Identifier":
        # Loaded on first use: a saved pipeline brings its own copy, after the factory has run.
        if self._model is None:
            from travis.loading import load

            self._model = load(self._source, revision=self._revision, backend=self._backend)
        return self._model

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            parts = [(doc, *part) for doc in batch for part in self._sentences(doc)]
            tagged = self.model.predict([part[1] for part in parts], threshold=self._threshold)
            for doc in batch:
                doc._.mwes, doc.spans["mwes"] = [], []
            for (doc, _, indexes), sentence in zip(parts, tagged, strict=True):
                for mwe in sentence.mwes:
                    own = sorted({indexes[position] for position in mwe.positions})
                    doc._.mwes.append(
                        {"tokens": own, "category": mwe.category, "confidence": mwe.confidence}
                    )
                    doc.spans["mwes"].append(Span(doc, own[0], own[-1] + 1, mwe.category))
            yield from batch

    def _sentences(self, doc: Doc) -> Iterator[tuple[Sentence, list[int]]]:
        """Each sentence, and for each of its words the index of the spaCy token it came from."""
        if doc.has_annotation("SENT_START"):
            starts = [sentence.start for sentence in doc.sents]
        else:
            starts = [i for i, first in enumerate(Sentencizer().predict([doc])[0]) if first]
        for start, end in zip(starts, [*starts[1:], len(doc)], strict=False):
            tokens, indexes = [], []
            for word in (word for word in doc[start:end] if not word.is_space):
                forms = expand(word.text, self.model.manifest.contractions)
                analysis = (word.lemma_ or MISSING, word.pos_ or MISSING) if len(forms) == 1 else ()
                tokens += [Token(form, *analysis) for form in forms]
                indexes += [word.i] * len(forms)
            yield Sentence(tuple(tokens), annotated=False), indexes

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        from travis.loading import open_folder
        from travis.storage.model_folder import DEV_LOGITS, LOCAL_PATHS

        folder = open_folder(self._source, self._revision).path
        if folder.resolve() != Path(path).resolve():
            private = shutil.ignore_patterns(DEV_LOGITS, LOCAL_PATHS)
            shutil.copytree(folder, path, ignore=private, dirs_exist_ok=True)

    def from_disk(self, path: Path, exclude: Iterable[str] = ()) -> "Component":
        self._source, self._revision, self._model = str(Path(path).resolve()), None, None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": None}
