"""Loading a mix: corpora that annotate different things, as one training set.

All categories get their names in PARSEME's edition 2.0.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from travis.categories import EDITION_2, GROUPS, NAME, in_edition_2
from travis.corpora import relabelling
from travis.corpora.credits import credit_of_corpus
from travis.corpora.editions import Corpus
from travis.corpora.fingerprints import fingerprints_of
from travis.corpora.merging import merged
from travis.corpora.mix_file import MixCorpus, read_mix
from travis.corpora.sampling import Sampling
from travis.corpora.training_data import Part, TrainingData
from travis.corpora.treebanks import with_tree_labels
from travis.errors import InputError
from travis.formats.base import Contractions
from travis.formats.inputs import BLIND, is_usable, read_input, read_sentences
from travis.formats.text import fit_contractions
from travis.language.codes import training_code
from travis.sentence import MWE, Origin, Sentence
from travis.settings.files import line_of

log = logging.getLogger(__name__)


def load_mix(path: Path, root: Path | None) -> TrainingData:
    """Read the corpora that a mix file lists, as training data.

    Paths in the mix start from `root`, or else from the mix's own folder.
    """
    mix, root, data = read_mix(path), root or path.parent, TrainingData(is_mix=True)
    data.note_file(path, "mix")
    # Raw text comes last, since it is split as the other corpora of its language are.
    corpora = sorted(mix.corpus, key=_is_raw_text)
    for corpus in corpora:
        part = _add(corpus, path.parent if corpus.beside_mix else root, data)
        part.dev_words = mix.dev_words
        _relabel(part, corpus, path)
    for part, corpus in zip(data.parts, corpora, strict=True):
        peers = [peer for peer in data.parts if peer.language == part.language]
        if corpus.unspecified:
            relabelling.specify(part, corpus.unspecified, peers)
        if corpus.idioms:
            relabelling.type_idioms(part, corpus.idioms, peers)
        if not corpus.categories and corpus.labelled == "all" and not corpus.relations:
            _set_scope(part, _categories_in(part))
        if mix.restore_case and relabelling.is_lower_cased(part):
            relabelling.restore_case(part, [p for p in peers if not relabelling.is_lower_cased(p)])
    if not any(part.calibrates and not part.is_partial for part in data.parts):
        raise InputError("no corpus has calibrate = true; give one of natural text", path)
    for file in matching_files(mix.exclude, root, path):
        data.excluded.update(key for s in read_sentences(file) for key in fingerprints_of(s))
    data.dictionaries = [
        (file, source)
        for source in mix.dictionary
        for file in matching_files(source.files, path.parent if source.beside_mix else root, path)
    ]
    _keep_apart(data)
    for part in data.parts:
        part.limit_dev()
    return data


def _is_raw_text(corpus: MixCorpus) -> bool:
    return corpus.format == "phrasebook"


def _add(corpus: MixCorpus, root: Path, data: TrainingData) -> Part:
    """Read one corpus of a mix into `data`, and return its part with its name and credit."""
    files, language = [root / name for name in corpus.train], training_code(corpus.language)
    dev = [root / name for name in corpus.dev] or None
    peers = (s for part in data.parts if part.language == language for s in part.train)
    contractions = fit_contractions(peers) if _is_raw_text(corpus) else {}
    part = data.add(language, files, dev, reader=partial(_read, corpus, language, contractions))
    # A file that is named after its language, as idioms/DE.tsv is, stands for such a folder.
    first = Path(corpus.train[0])
    home = first.with_suffix("") if first.stem.upper() == language else first.parent
    folder = Corpus(language, (root / home).parent.name, files[0].parent)
    if folder.readme.is_file() or corpus.source or corpus.licence or corpus.authors:
        part.credit = credit_of_corpus(folder, corpus.source, corpus.licence or "")
        part.credit.authors = corpus.authors or part.credit.authors
    part.name = "/".join(home.parts[-2:]) or files[0].stem
    part.name += "+" * sum(other.name.rstrip("+") == part.name for other in data.parts[:-1])
    part.weight, part.calibrates = corpus.weight, corpus.calibrate
    part.sampling = Sampling(corpus.words, corpus.context, corpus.natural)
    part.group_by, part.in_lexicon = corpus.group_by, corpus.lexicon
    part.labels_spans = corpus.labelled == "spans"
    return part


def _read(
    corpus: MixCorpus, language: str, contractions: Contractions, path: Path
) -> list[Sentence]:
    read = read_input(path, corpus.format, language, contractions, otherwise="cupt")
    sentences = list(islice(filter(len, read), corpus.sentences))
    if corpus.relations:
        sentences = [with_tree_labels(sentence, corpus.relations) for sentence in sentences]
    usable = [sentence for sentence in sentences if is_usable(sentence, partial=True)]
    if sentences and not usable:
        raise InputError(f"{BLIND}, or name the relations that mark MWEs in its trees", path)
    return usable if corpus.group_by else list(map(_without_lines, usable))


def _without_lines(sentence: Sentence) -> Sentence:
    """Drop the file's lines from a sentence, since they would take more memory than all else."""
    block = sentence.block
    return replace(sentence, block=block and Origin(block.path, block.line, block.ranges))


def _categories_in(part: Part) -> frozenset[str]:
    return frozenset(mwe.category for s in (*part.train, *part.dev) for mwe in s.mwes)


def _set_scope(part: Part, scope: frozenset[str]) -> None:
    relabelling.change(part, partial(replace, scope=scope))


def _relabel(part: Part, corpus: MixCorpus, path: Path) -> None:
    """Rename and leave out a part's categories as the mix says, and set those that it annotates."""

    def category(sentence: Sentence, mwe: MWE) -> str:
        proper = sum(sentence.tokens[position].upos == "PROPN" for position in mwe.positions)
        if mwe.category in corpus.with_names and 2 * proper >= len(mwe.positions):
            return NAME
        return corpus.rename.get(mwe.category, in_edition_2(mwe.category))

    relabelling.leave_out(part, corpus.leave_out)
    relabelling.rename(part, category)
    present = _categories_in(part) - {*corpus.unspecified, *corpus.idioms}
    groups = {**GROUPS, "all": EDITION_2}
    scope = frozenset().union(*(groups.get(n, {in_edition_2(n)}) for n in corpus.categories))
    if corpus.labelled == "spans" or corpus.relations:
        _set_scope(part, scope)
    elif scope and (undeclared := present - scope - {NAME}):
        names = ", ".join(sorted(undeclared))
        cause = f"{part.name} has {names}; add it to its categories, or rename it"
        raise InputError(cause, path, line_of("categories", path))
    elif scope:
        _set_scope(part, scope | present)


def matching_files(patterns: Sequence[str], root: Path, mix: Path) -> list[Path]:
    """Return the files that the glob patterns match. Raise if a pattern matches none."""
    files = []
    for pattern in patterns:
        top = (root / pattern).parents[-1]
        if not (found := sorted(top.glob(str((root / pattern).relative_to(top))))):
            raise InputError(f"no file to exclude or read matches {pattern}; check --data", mix)
        files += found
    return files


def _keep_apart(data: TrainingData) -> None:
    """Remove the excluded sentences, the dev sentences in train, and repeats across corpora.

    A sentence of two corpora stays in the first, with the annotations of both.
    """
    barred = set(data.excluded)
    first_seen: dict[int, tuple[list[Sentence], int]] = {}

    def keep(sentences: list[Sentence], name: str) -> tuple[list[Sentence], dict[int, int]]:
        kept, places = list[Sentence](), dict[int, int]()
        for sentence in sentences:
            if not barred.isdisjoint(keys := fingerprints_of(sentence)):
                continue
            if earlier := next((first_seen[key] for key in keys if key in first_seen), None):
                earlier[0][earlier[1]] = merged(earlier[0][earlier[1]], sentence)
            else:
                places.update(dict.fromkeys(keys, len(kept)))
                kept.append(sentence)
        if len(kept) < len(sentences):
            log.info("%s: %d sentences stand elsewhere", name, len(sentences) - len(kept))
        return kept, places

    for part in data.parts:
        part.dev, places = keep(part.dev, f"{part.name}, dev")
        barred.update(places)
    for part in data.parts:
        part.train, places = keep(part.train, part.name)
        first_seen.update({key: (part.train, place) for key, place in places.items()})
    data.parts = [part for part in data.parts if part.train]
