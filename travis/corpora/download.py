"""Fetching a corpus folder over HTTP."""

import logging
import re
from contextlib import closing
from pathlib import Path

import requests
import tenacity
from tqdm import tqdm

from travis.errors import InputError, TravisError, redact, summarise
from travis.formats.cupt.reader import read_table
from travis.support.files import staged_file
from travis.support.lines import read_lines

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
            if has_only_blind_test(folder):
                return
            raise _Failure(f"{url}/{name}", "not found")


def download_file(url: str, target: Path) -> None:
    """A file that is no corpus."""
    try:
        cause = None if _download(url, target) else "not found"
    except _Failure as error:
        cause = error.args[1]
    if cause:
        raise TravisError(
            f"cannot download {redact(url)}: {cause}. Try again, or give a mirror as --url"
        )


def has_only_blind_test(folder: Path) -> bool:
    """As Ancient Greek has in edition 2.0."""
    return [path.name for path in folder.glob("*.cupt")] == ["test.blind.cupt"]


class _Failure(TravisError):
    """Its arguments are the address and the cause."""

    def __str__(self) -> str:
        return (
            f"cannot download {redact(self.args[0])}: {self.args[1]}. Try again, set "
            "TRAVIS_DATA_URL to a mirror, or give a folder that holds the corpus with --data"
        )


class _Passing(Exception):
    """A failure that another attempt may not meet."""


def _download(url: str, target: Path) -> bool:
    """False if the server has no such file."""

    def tell(state: tenacity.RetryCallState) -> None:
        log.info("%s: %s; trying again", target.name, state.outcome and state.outcome.exception())

    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS),
        retry=tenacity.retry_if_exception_type(_Passing),
        before_sleep=tell,
        reraise=True,
    )
    try:
        return retrying(_attempt, url, target)
    except _Passing as error:
        raise _Failure(url, str(error)) from error


def _attempt(url: str, target: Path) -> bool:
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            if (status := response.status_code) == 200:
                _save(response, target)
            elif status >= 500 or status in (408, 429):
                raise _Passing(f"HTTP {status}")
            elif status != 404:
                raise _Failure(url, f"HTTP {status}")
            return status == 200
    except requests.RequestException as error:
        raise _Passing(summarise(error)) from error
    except InputError as error:
        raise _Passing(f"line {error.line}: {error.cause}") from error


def _save(response: requests.Response, target: Path) -> None:
    headers = response.headers
    size = None if "Content-Encoding" in headers else int(headers.get("Content-Length", 0)) or None
    with staged_file(target) as staging:
        bar = tqdm(desc=target.name, total=size, unit="B", unit_scale=True, disable=None)
        with bar, staging.open("wb") as stream:
            for piece in response.iter_content(1 << 16):
                bar.update(stream.write(piece))
        _check(staging, target)
        # Without a length or chunks, a cut looks like the end. The same bytes twice are no cut.
        if "Content-Length" not in headers and "chunked" not in headers.get(
            "Transfer-Encoding", ""
        ):
            again = requests.get(response.url, timeout=TIMEOUT_SECONDS).content
            whole = (
                target.suffix != ".cupt" or not again or again.replace(b"\r", b"").endswith(b"\n\n")
            )
            if again != staging.read_bytes() or not whole:
                raise _Passing("the download was cut short")


def _check(staging: Path, target: Path) -> None:
    """An error or sign-in page sent with status 200 must not enter the cache."""
    if target.suffix != ".cupt":
        if re.match(
            rb"\W*(!doctype html|html|head\b|\?xml)", staging.read_bytes()[:999], re.IGNORECASE
        ):
            raise InputError("this is an HTML page, not the file", target, 1)
        return
    # Closed at once: Windows cannot delete a file that is open.
    with closing(read_lines(staging, encoding="utf-8")) as lines:
        first = next(filter(len, read_table(lines, target.name)), None)
    if first is None and target.name == "train.cupt":
        raise InputError("the file is empty", target, 1)
