"""The benchmark's tasks that run whole commands."""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import islice, product
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from measuring import TRAVIS, Rows, first_words, measure, repeated

import travis
from travis.hardware.process import thread_count

CLIENTS = 16


def _row(name: str, command: list[Any], repeats: int) -> list[str]:
    figures = measure(command, repeats)
    return [name, f"{figures['seconds']:.2f}", f"{figures['megabytes']:.0f}"]


def scale(options: argparse.Namespace) -> Rows:
    gold, model = options.paths
    rows: Rows = [["Words", "Seconds", "Peak MB"]]
    for words in (100_000, 1_000_000):
        source = repeated(gold, words, options.scratch)
        own = measure([*TRAVIS, "predict", "--model", model, source], options.repeats)
        rows.append([f"{words:,}", f"{own['seconds']:.1f}", f"{own['megabytes']:.0f}"])
    return rows


def start(options: argparse.Namespace) -> Rows:
    (source := options.scratch / "one.txt").write_text("She took a long look.\n")
    predict = [*TRAVIS, "predict", "--model", options.paths[0], "--lang", "EN", source]
    commands = {
        "travis --help": [*TRAVIS, "--help"],
        "one sentence of raw text": predict,
        "import torch, transformers.pipelines": [
            sys.executable,
            "-c",
            "import torch, transformers.pipelines",
        ],
    }
    for command in commands.values():
        measure(command, 1)  # to warm the caches
    rows = [_row(name, command, options.repeats) for name, command in commands.items()]
    return [["Task", "Seconds", "Peak MB"], *rows]


def lists(options: argparse.Namespace) -> Rows:
    train, gold, *files = options.paths
    model, large = options.scratch / "lexicon", options.scratch / "large.txt"
    travis.Trainer("lexicon", lang=Path(gold).parent.name, output=model).fit(train)
    words = sorted({word for s in travis.read_cupt(gold) for word in s.words if word.isalpha()})
    pairs = islice(product(words[::7], words[3::7]), 200_000)
    large.write_text("".join(f"{first} {second}\n" for first, second in pairs), "utf-8")
    predict = [*TRAVIS, "predict", "--model", model, repeated(gold, 400_000, options.scratch)]
    flags = {
        "none": [],
        f"the {len(files)} dictionaries": [f"--dictionary={file}" for file in files],
        "200,000 pairs of the text's words, as a lexicon": ["--lexicon", large],
    }
    rows = [_row(name, predict + own, options.repeats) for name, own in flags.items()]
    return [["Lists, on 400,000 words", "Seconds", "Peak MB"], *rows]


def extract(options: argparse.Namespace) -> Rows:
    gold, model = options.paths
    rows: Rows = [["Words", "Seconds", "Peak MB"]]
    for words in (100, 1_000_000):
        source, output = repeated(gold, words, options.scratch), options.scratch / "out.xlsx"
        command = [*TRAVIS, "extract", "--model", model, source, "--output", output, "--overwrite"]
        rows.append(_row(f"{words:,}", command, options.repeats))
    return rows


def svm(options: argparse.Namespace) -> Rows:
    words = sum(len(sentence) for path in options.paths for sentence in travis.read_cupt(path))
    flags = ["--train", *options.paths, "--output", options.scratch / "svm", "--overwrite"]
    row = _row(f"{words:,}", [*TRAVIS, "train", "--system", "svm", *flags], options.repeats)
    return [["Words", "Seconds", "Peak MB"], row]


def serve(options: argparse.Namespace) -> Rows:
    """The clients share the machine with the server."""
    gold, name = options.paths
    language, sentences = Path(gold).parent.name, first_words(travis.read_cupt(gold), options.words)
    texts = [sentence.text or " ".join(sentence.words) for sentence in sentences]
    model = travis.load(name, lang=language, threads=thread_count())
    model.predict_texts(texts[:8])
    command = [*TRAVIS, "serve", "--model", name, "--lang", language, "--port", "0"]

    def ask(address: str, own: list[str]) -> list[Any]:
        connection, answers = HTTPConnection(address), []
        for text in own:
            connection.request("POST", "/predict", json.dumps({"text": text}))
            answers.append(json.load(connection.getresponse()).get("sentences"))
        return answers

    batch_seconds, served_seconds = [], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            address = urlsplit(server.stdout.readline().decode().strip()).netloc
            ask(address, texts[:8])
            for _ in range(options.repeats):
                started = time.perf_counter()
                expected = model.predict_texts(texts)
                batch_seconds.append((middle := time.perf_counter()) - started)
                with ThreadPoolExecutor(CLIENTS) as pool:
                    shares = [texts[first::CLIENTS] for first in range(CLIENTS)]
                    answers = list(pool.map(ask, [address] * CLIENTS, shares))
                served_seconds.append(time.perf_counter() - middle)
        finally:
            server.terminate()
    pairs = [
        (answers[index % CLIENTS][index // CLIENTS] or [], [s.to_dict() for s in own])
        for index, own in enumerate(expected)
    ]
    lost = sum([s["words"] for s in got] != [s["words"] for s in want] for got, want in pairs)
    other = sum(_places(got) != _places(want) for got, want in pairs)
    batch, served = (sum(map(len, sentences)) / median(s) for s in (batch_seconds, served_seconds))
    return [
        ["Batch, words/s", "Served", "Share", "Requests", "Lost or mixed up", "With other MWEs"],
        [f"{batch:,.0f}", f"{served:,.0f}", f"{served / batch:.0%}", len(texts), lost, other],
    ]


def _places(sentences: list[dict[str, Any]]) -> list[Any]:
    return [mwe["offsets"] for sentence in sentences for mwe in sentence["mwes"]]
