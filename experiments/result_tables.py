"""The tables of docs/results.md, from the files in results/."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from travis.scoring.measures import Measure, average
from travis.support.files import read_json, write_text
from travis.support.tables import markdown_table

PUBLISHED, TRIALS = (
    tomllib.loads((Path(__file__).parent.parent / "results" / name).read_text("utf-8"))
    for name in ("published.toml", "trials.toml")
)
TRIALS_STORE, READY_STORE = "results/training_trials.json", "results/ready.json"
Run = dict[str, Any]


def stored_results(store: Path) -> dict[str, Any]:
    return read_json(store) if store.exists() else {}


def counts(scores: dict[str, Any], *names: str) -> dict[str, str]:
    """Some measures of `travis evaluate --json`, as a run stores them."""
    each = {**scores, **scores["breakdowns"]}
    return {name: "{correct}/{predicted}/{gold}".format(**each[name]) for name in names}


def measures(runs: Sequence[Run], name: str = "mwe") -> list[Measure]:
    return [Measure(*map(int, run[name].split("/"))) for run in runs]


def mean(runs: Sequence[Run], name: str = "mwe", figure: str = "f1") -> str:
    return f"{100 * fmean(getattr(m, figure) for m in measures(runs, name)):.1f}" if runs else "-"


def select(runs: Sequence[Run], **wanted: Any) -> list[Run]:
    return [run for run in runs if all(run[key] == value for key, value in wanted.items())]


def transition_table(runs: Sequence[Run]) -> str:
    runs = select(runs, edition="1.1", fit_dev=True)
    systems = [s for s in ("svm", "mlp", "mlp-open") if select(runs, system=s)]
    published = PUBLISHED["transition"]
    languages = [
        code
        for code in published
        if systems and all(select(runs, language=code, system=s) for s in systems)
    ]
    rows = [["Language"], *([code] for code in languages), ["F_AVG"], ["F_G"]]
    for system in systems if languages else ():
        each = [select(runs, language=code, system=system) for code in languages]
        seeds = [
            [m for own in each for m in measures(select(own, seed=seed))]
            for seed in set.intersection(*({run["seed"] for run in own} for own in each))
        ]
        overall = [[100 * average(own)[key] for own in seeds] for key in ("f_avg", "f_g")]
        ours = [[100 * m.f1 for m in measures(own)] for own in each] + overall
        theirs = [published[code][system] for code in languages]
        complete = len(languages) == len(published) - 2
        theirs += [round(fmean(theirs), 1), published["F_G"][system] if complete else "-"]
        columns = [[system.upper(), *(f"{fmean(own):.1f}" if own else "-" for own in ours)]]
        if len(seeds) > 1:
            columns.append([f"best of {len(seeds)}", *(f"{max(own):.1f}" for own in ours)])
        for column in [*columns, ["paper", *theirs]]:
            for row, cell in zip(rows, column, strict=True):
                row.append(cell)
    return markdown_table(rows)


def travis_table(runs: Sequence[Run]) -> str:
    names = {"unseen": "Unseen", "mwe": "All MWEs", "token": "Token-based"}
    rows = [["System", "Languages run", *(c for name in names.values() for c in (name, "paper"))]]
    for paper in PUBLISHED["travis"]:
        languages = paper["languages"].split()
        own = select(runs, edition="1.2", system=paper["system"], changed={}, seed=0)
        own = [run for run in own if run["language"] in languages]
        row = [paper["name"], f"{len(own)} of {len(languages)}"]
        for name in names:
            complete = len(own) == len(languages)
            row += [f"{100 * average(measures(own, name))['f_g']:.2f}" if complete else "-"]
            row += [paper.get(name, "-")]
        rows.append(row)
    return markdown_table(rows)


def systems_table(runs: Sequence[Run]) -> str:
    groups = defaultdict(list)
    for run in runs:
        system = " ".join([run["system"], *(f"--{k} {v}" for k, v in run["changed"].items())])
        data = "train + dev" if run["fit_dev"] else "train"
        groups[f"{run['edition']} {run['language']}", system, data].append(run)
    rows = [
        ["Corpus", "System", "Fit on", "Seeds", "P", "R", "F1", "Token", "Unseen", "Discontinuous"]
    ]
    for key, own in sorted(
        groups.items(), key=lambda item: (item[0][0], ":" in item[0][1], item[0])
    ):
        figures = [mean(own, figure=figure) for figure in ("precision", "recall", "f1")]
        figures += [mean(own, name) for name in ("token", "unseen", "discontinuous")]
        rows.append([*key, " ".join(str(run["seed"]) for run in own), *figures])
    return markdown_table(rows)


def encoder_commands(runs: Sequence[Run]) -> str:
    return "".join(
        ["```text\n", *(run["command"] + "\n" for run in runs if ":" in run["system"]), "```\n"]
    )


def trials_table(runs: Sequence[Run]) -> str:
    rows = [["Training", "Language", "Seeds", "Steps", "F1", "Unseen"]]
    for language in sorted({run["language"] for run in runs}):
        for trial, facts in TRIALS.items():
            if own := select(runs, language=language, trial=trial):
                seeds = " ".join(str(run["seed"]) for run in own)
                steps = f"{fmean(run['steps'] for run in own):.0f}"
                rows.append([facts["name"], language, seeds, steps, mean(own), mean(own, "unseen")])
    return markdown_table(rows)


def ready_table(models: dict[str, dict[str, Any]]) -> str:
    names = sorted(models)
    rows = [["Corpus", "Best in 1.1", f"{names[0]} P", "R", "F1", *names[1:]]]
    for corpus in sorted(key for key in models[names[0]] if "/" in key):
        first, *others = ([own] if (own := models[name].get(corpus)) else [] for name in names)
        figures = [mean(first, figure=figure) for figure in ("precision", "recall", "f1")]
        rows.append([corpus, PUBLISHED["best"].get(corpus, "-"), *figures, *map(mean, others)])
    best = PUBLISHED["best"]
    each = [[models[name].get(corpus) for corpus in best] for name in names]
    means = [mean(own) if all(own) else "-" for own in each]
    rows.append([f"Mean of those {len(best)}", f"{fmean(best.values()):.1f}", "", "", *means])
    return markdown_table(rows)


def idioms_table(models: dict[str, dict[str, Any]]) -> str:
    def cell(result: dict[str, str] | None) -> str:
        shares = (
            (map(int, result[key].split("/")) for key in ("found", "flagged")) if result else ()
        )
        return " / ".join(f"{100 * part / total:.0f}" for part, total in shares) or "-"

    names = sorted(models)
    rows = [["Test", *names, *(f"{name}, listed" for name in names), "The list matches"]]
    for key in (key for key in models[names[0]] if f"{key}, listed" in models[names[0]]):
        cells = [models[name].get(key + suffix) for suffix in ("", ", listed") for name in names]
        rows.append([key, *map(cell, [*cells, models[names[0]].get(f"{key}, matched")])])
    return markdown_table(rows)


def write_tables(project: Path) -> None:
    """Fill in each part between `<!-- NAME -->` and `<!-- end -->`, adding it if it is missing."""
    page = project / "docs" / "results.md"
    text = page.read_text("utf-8") if page.exists() else "# Results\n"
    runs, trials, ready = (
        stored_results(project / store)
        for store in ("results/runs.json", TRIALS_STORE, READY_STORE)
    )
    writers = (systems_table, encoder_commands, transition_table, travis_table)
    tables = {write.__name__: write(list(runs.values())) for write in writers}
    tables.update(trials_table=trials_table(list(trials.values())))
    if ready:
        tables.update(ready_table=ready_table(ready), idioms_table=idioms_table(ready))
    for name, table in tables.items():
        start, end = f"<!-- {name} -->\n", "<!-- end -->\n"
        part = re.search(f"{start}.*?{end}", text, re.DOTALL)
        new = f"{start}{table}{end}"
        text = text.replace(part[0], new) if part else f"{text}\n{new}"
    write_text(page, [text])
