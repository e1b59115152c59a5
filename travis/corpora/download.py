"""Fetching a corpus folder over HTTP."""

import logging
import time
from pathlib import Path

import requests
from tqdm import tqdm

from travis.errors import InputError, TravisError, redact, summarise
from travis.files import staged_file
from travis.formats.cupt.reader import read_cupt

log = logging.getLogger(__name__)

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
TIMEOUT_SECONDS = 30
# The train split comes last: a folder that has it is complete.
_OPTIONAL_FILES = ("README.md", "dev.cupt", "test.cupt", "test.blind.cupt")


def download_corpus(url: str, folder: Path) -> None:
    """Fetch the files of `url` that `folder` lacks."""
    for name in (*_OPTIONAL_FILES, "train.cupt"):
        if (folder / name).exists():
            continue
        if not _download(f"{url}/{name}", folder / name) and name not in _OPTIONAL_FILES:
            raise _failure(f"{url}/{name}", "not found")


def _failure(url: str, cause: str) -> TravisError:
    return TravisError(
        f"cannot download {redact(url)}: {cause}. Try again, set TRAVIS_DATA_URL to a mirror, "
        "or give a folder that holds the corpus with --data"
    )


def _download(url: str, target: Path) -> bool:
    """False if the server has no such file."""
    cause = ""
    for attempt in range(ATTEMPTS):
        if attempt:
            log.info("%s: %s; trying again", target.name, cause)
            time.sleep(FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
        try:
            with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
                if response.status_code == 404:
                    return False
                if response.status_code == 200:
                    _save(response, target)
                    return True
                cause = f"HTTP {response.status_code}"
                if response.status_code < 500 and response.status_code not in (408, 429):
                    break
        except requests.RequestException as error:
            cause = summarise(error)
        except InputError as error:
            cause = f"line {error.line}: {error.cause}"
    raise _failure(url, cause)


def _save(response: requests.Response, target: Path) -> None:
    packed = "Content-Encoding" in response.headers
    size = None if packed else int(response.headers.get("Content-Length", 0)) or None
    with staged_file(target) as staging:
        bar = tqdm(desc=target.name, total=size, unit="B", unit_scale=True)
        with bar, staging.open("wb") as stream:
            for piece in response.iter_content(1 << 16):
                bar.update(stream.write(piece))
        if target.suffix == ".cupt":
            # An error page sent with status 200 must not enter the cache.
            first = next(read_cupt(staging), None)
            if first is None and target.name == "train.cupt":
                raise InputError("the file is empty", target, 1)
