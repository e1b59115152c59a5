"""A ready model's scores as it comes: packed, on its default back end, and from forms alone."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import travis
from travis.formats.cupt.attributes import attributes_of
from travis.hardware.process import thread_count
from travis.ready import shelf
from travis.ready.package import Package, read_packed_record, replace_packed
from travis.scoring.idioms import found_and_flagged, in_percent
from travis.storage.model_folder import RUN_RECORD
from travis.support.files import read_json, write_json, write_text
from travis.support.tables import markdown_table

STORE = "results/ready.json"
# The pool's tests of idioms. The subtitles have only a dev file, which no model learns.
IDIOMS = {
    "MAGPIE seen": "magpie/EN/test-seen",
    "MAGPIE unseen": "magpie/EN/test-unseen",
    "COLF-VID DE": "colf-vid/DE/test-unseen",
    "Dodiom IT": "dodiom/IT/test-unseen",
    "Dodiom TR": "dodiom/TR/test-unseen",
    "Hebrew idioms": "hebrew-idioms/HE/test-unseen",
    "SemEval EN": "semeval2022/EN/test-unseen",
    "SemEval PT": "semeval2022/PT/test-unseen",
    "Wiktionary DE": "wiktionary/DE/test-unseen",
    "Wiktionary RU": "wiktionary/RU/test-unseen",
    "Subtitles FI": "subtitles/FI/dev-unseen",
    "Subtitles FR": "subtitles/FR/dev-unseen",
}
# The F1 of the best system of edition 1.1's shared task, in either track.
BEST_IN_1_1 = {
    **{"1.1/BG": 65.6, "1.1/DE": 45.5, "1.1/EL": 58.0, "1.1/EN": 33.3, "1.1/EU": 77.0},
    **{"1.1/FA": 78.4, "1.1/FR": 60.9, "1.1/HE": 38.9, "1.1/HR": 55.3, "1.1/HU": 90.3},
    **{"1.1/IT": 49.2, "1.1/PT": 68.2, "1.1/SL": 64.3, "1.1/TR": 58.7},
}
# Each tested corpus, with the categories that it annotates. Names count in STREUSLE alone.
CORPORA = {
    "streusle/EN": "all",
    "sequoia-mwe/FR": None,
    "2.0-sample/SV": None,
    **dict.fromkeys(["1.2/GA", "1.2-rebuilt/HI", *BEST_IN_1_1], "verbal"),
    **{f"1.0/{code}": "verbal" for code in ("CS", "LT", "RO")},
}
Results = dict[str, Any]


def on_corpus(model: Any, data: Path, corpus: str) -> Results:
    """Score a model on a corpus's test file, which is in `data` or in the pool beside it."""
    path = next(p for root in (data, data / "../pool") for p in root.glob(f"{corpus}/test.cupt*"))
    gold = list(travis.read_cupt(path))
    bare = [sentence.forms_only() for sentence in gold]
    tagged = model.predict(bare, language=path.parent.name, categories=CORPORA[corpus])
    return travis.score(gold, tagged).to_dict()


def on_idioms(name: str, path: Path) -> Results:
    """Count the idioms found and the literal uses flagged: as it comes, and with their list."""
    gold = list(travis.read_cupt(path))
    bare = [travis.Sentence.from_words(sentence.words) for sentence in gold]
    model = travis.load(name, lang=path.parent.name, threads=thread_count())
    results = {"as it comes": found_and_flagged(gold, model.predict(bare))}
    if not any(sentence.literal for sentence in gold):
        return results
    names = {row["Idiom"] for sentence in gold for row in attributes_of(sentence) if "Idiom" in row}
    with TemporaryDirectory() as folder:
        listed = Path(folder, "idioms.txt")
        listed.write_text("\n".join(["idiom", *sorted(names)]), "utf-8")
        model.add_dictionary(listed)
    results["listed"] = found_and_flagged(gold, model.predict(bare))
    spelled = (model.pipeline.normalise(sentence) for sentence in bare)
    indexes = (model.pipeline.resources(s.language).index(s) for s in spelled)
    hits = (
        [travis.MWE(hit.positions, "MWE") for hit in model.lists.dictionary.find(index)]
        for index in indexes
    )
    results["matched"] = found_and_flagged(gold, map(travis.Sentence.with_mwes, bare, hits))
    return results


def score_model(name: str, data: Path, project: Path) -> None:
    """Run the tests that this build has no result for, and store each as it arrives."""
    packed, store = shelf() / name, project / STORE
    files = Package.read(packed).files
    build = {part: files[part][:12] for part in ("changes.safetensors", "travis.json")}
    stored = read_json(store) if store.exists() else {}
    if stored.get(name, {}).get("files") != build:
        stored[name] = {"files": build, "idioms": {}, "corpora": {}}
    results = stored[name]
    for kind, test, run in _tests(name, data):
        if test not in results[kind]:
            scores = run()
            results[kind][test] = scores if kind == "idioms" else _counts(scores)
            write_json(store, stored)
            print(name, test, results[kind][test], flush=True)
    record = read_packed_record(packed)
    record["idioms_on_test"] = {test: row["as it comes"] for test, row in results["idioms"].items()}
    record["scores"]["test"] = results["corpora"]
    replace_packed(packed, RUN_RECORD, json.dumps(record, ensure_ascii=False).encode())


def _tests(name: str, data: Path) -> Iterator[tuple[str, str, Callable[[], Results]]]:
    for test, path in IDIOMS.items():
        yield "idioms", test, partial(on_idioms, name, data / f"../pool/{path}.cupt.xz")
    model = travis.load(name, threads=thread_count())
    for corpus in CORPORA:
        if Path(corpus).name in model.languages:
            yield "corpora", corpus, partial(on_corpus, model, data, corpus)


def _counts(scores: Results) -> Results:
    return {measure: scores[measure] for measure in ("mwe", "token")}


def corpora_table(models: dict[str, Results]) -> str:
    """Return the table of F1 by corpus, with the first model's precision and recall."""

    def percent(model: str, corpora: list[str], figure: str = "f1") -> str:
        scores = models[model]["corpora"]
        if not all(corpus in scores for corpus in corpora):
            return "-"
        return f"{100 * fmean(scores[corpus]['mwe'][figure] for corpus in corpora):.1f}"

    def row(label: str, best: object, corpora: list[str]) -> list[Any]:
        figures = (percent(names[0], corpora, figure) for figure in ("precision", "recall"))
        return [label, best, *figures, *(percent(name, corpora) for name in names)]

    names = sorted(models)
    rows = [["Corpus", "Best in 1.1", f"{names[0]} P", "R", "F1", *names[1:]]]
    rows += [row(name, BEST_IN_1_1.get(name, "-"), [name]) for name in sorted(CORPORA)]
    rows.append(row("Mean of 1.1", f"{fmean(BEST_IN_1_1.values()):.1f}", list(BEST_IN_1_1)))
    return markdown_table(rows)


def idioms_table(models: dict[str, Results]) -> str:
    """Return the table of idioms found and literal uses flagged, in percent."""

    def cell(model: str, test: str, how: str) -> str:
        return in_percent(models[model]["idioms"].get(test, {}).get(how, {})) or "-"

    names = sorted(models)
    rows = [["Test", *names, *(f"{name}, listed" for name in names), "The list matches"]]
    for test in IDIOMS:
        cells = (cell(name, test, how) for how in ("as it comes", "listed") for name in names)
        rows.append([test, *cells, cell(names[0], test, "matched")])
    return markdown_table(rows)


def write_tables(project: Path) -> None:
    """Replace the tables between `<!-- NAME -->` and `<!-- end -->` in docs/results.md."""
    page, models = project / "docs" / "results.md", read_json(project / STORE)
    text = page.read_text("utf-8")
    for write in (corpora_table, idioms_table):
        start, end = f"<!-- {write.__name__} -->\n", "<!-- end -->\n"
        part = re.search(f"{start}.*?{end}", text, re.DOTALL)
        assert part, f"{page} has no {start}"
        text = text.replace(part[0], f"{start}{write(models)}{end}")
    write_text(page, [text])
