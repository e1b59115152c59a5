import argparse
import textwrap
from pathlib import Path

from travis.errors import UsageError
from travis.support.files import write_json, write_text

EXAMPLE = "travis models ready-open"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="print this model's whole card")
    parser.add_argument("--json", action="store_true")


def run(options: argparse.Namespace) -> None:
    from travis.ready.listing import describe_models

    models = describe_models()
    if options.name and options.name not in models:
        raise UsageError(f"no ready model {options.name!r}; there are {', '.join(models)}")
    if options.json:
        write_json(None, models[options.name] if options.name else models)
    elif options.name:
        write_text(None, [Path(models[options.name]["card"]).read_text("utf-8")])
    else:
        for name, model in models.items():
            scores = (f"{corpus} {100 * f1:.1f}" for corpus, f1 in model["test_f1"].items())
            corpora = (f"{corpus['edition']}/{corpus['language']}" for corpus in model["corpora"])
            facts = {
                "Terms": model["terms"],
                "Build": model["build"],
                "Base": model["base"],
                "Languages": " ".join(model["languages"]),
                "Categories": " ".join(model["categories"]),
                "F1 on test": ", ".join(scores) or "not measured",
                "Corpora": " ".join(corpora),
            }
            print(f"{name}: {model['summary']}")
            for label, text in facts.items():
                print(
                    textwrap.fill(
                        text, 100, initial_indent=f"  {label:<12}", subsequent_indent=" " * 14
                    )
                )
            print()
        print("'travis models NAME' prints a model's card, with each corpus's credit and licence.")
