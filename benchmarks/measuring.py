"""What the benchmark's tasks share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import travis

Rows = list[list[Any]]
TRAVIS = [sys.executable, "-m", "travis"]


def measure(command: list[Any], repeats: int) -> dict[str, float]:
    """A command's seconds and peak megabytes, with any figures that it prints as JSON."""
    trials = []
    for _ in range(repeats):
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            started = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            figures = {
                "seconds": time.perf_counter() - started,
                "megabytes": usage.ru_maxrss / 1024,
            }
            if status:
                errors.seek(0)
                sys.exit(errors.read().decode())
            output.seek(0)
            trials.append(figures | (json.load(output) if "contend" in command else {}))
    return medians(trials)


def medians(trials: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: median(trial[name] for trial in trials) for name in trials[0]}


def first_words(sentences: Any, words: int) -> list[travis.Sentence]:
    taken = []
    for sentence in sentences:
        if (words := words - len(sentence)) < 0:
            break
        taken.append(sentence)
    return taken


def repeated(gold: str, words: int, folder: Path) -> Path:
    """A file of so many words, in a folder that names its language as the gold file's does."""
    path = folder / Path(gold).parent.name / f"{words}.cupt"
    travis.write_cupt(first_words(cycle(travis.read_cupt(gold)), words), path)
    return path
