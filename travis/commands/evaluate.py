import argparse
from pathlib import Path

from travis.commands import options as shared
from travis.errors import InputError, UsageError
from travis.files import write_json, write_text
from travis.scoring.reference import read_reference
from travis.scoring.scorer import Scores
from travis.scoring.submission import score_files, score_folders
from travis.scoring.text import languages_text, macro_averages, official_text

EXAMPLE = "travis evaluate --gold FR/test.cupt --pred FR/test.system.cupt --train FR/train.cupt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gold", required=True, metavar="FILE|DIR", help="a folder has one subfolder a language")
    add("--pred", required=True, metavar="FILE|DIR")
    shared.add_reference_arguments(parser)
    add("--json", action="store_true", help="print every measure as JSON")
    add(
        "--by",
        action="extend",
        nargs="+",
        default=[],
        choices=("frequency", "length"),
        help="add the breakdown by training frequency or by length",
    )
    add("--record", metavar="MODEL", help="add the scores to this model's record and card")


def run(options: argparse.Namespace) -> None:
    gold, pred = Path(options.gold), Path(options.pred)
    if gold.is_dir() or pred.is_dir():
        languages = _score_folders(gold, pred, options)
        if options.json:
            each = {name: scores.to_dict() for name, scores in languages.items()}
            write_json(None, {"languages": each, "average": macro_averages(languages)})
        else:
            write_text(None, [languages_text(languages, options.by)])
        return
    if options.gold == options.pred == "-":
        raise UsageError("only one of --gold and --pred can be standard input")
    if "frequency" in options.by and not options.train:
        raise UsageError("--by frequency needs --train")
    scores = score_files(options.gold, options.pred, read_reference(options.train, options.dev))
    if options.json:
        write_json(None, scores.to_dict())
    else:
        write_text(None, [official_text(scores, options.by)])
    if options.record:
        from travis.storage.record import add_scores

        add_scores(Path(options.record), gold, scores)


def _score_folders(gold: Path, pred: Path, options: argparse.Namespace) -> dict[str, Scores]:
    folders = [gold, pred, *map(Path, options.train), *map(Path, filter(None, [options.dev]))]
    for path in folders:
        if not path.exists():
            raise InputError("no such folder; check the path", path)
    if len(options.train) > 1 or options.record or not all(path.is_dir() for path in folders):
        raise UsageError("give files, or one folder each for --gold, --pred, --train and --dev")
    train = Path(options.train[0]) if options.train else None
    return score_folders(gold, pred, train, Path(options.dev) if options.dev else None)
