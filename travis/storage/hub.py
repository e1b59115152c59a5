"""Uploading models to the Hugging Face Hub, and fetching them from it."""

import logging
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import huggingface_hub as hub
from huggingface_hub.errors import HFValidationError, RevisionNotFoundError

from travis.errors import ModelError, TravisError, summarise
from travis.storage.model_folder import (
    CARD,
    DEV_LOGITS,
    LOCAL_PATHS,
    MANIFEST,
    RUN_RECORD,
    ModelFolder,
)

log = logging.getLogger(__name__)

Result = TypeVar("Result")
ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 1.0
# Models and tokenizers come in these. Anything else in a folder is the user's own business.
_MODEL_SUFFIXES = (".json", ".safetensors", ".onnx", ".model", ".codes", ".spm")
_TOKENIZER_TEXTS = ("vocab.txt", "merges.txt", "dict.txt")
_CAUSES = {
    401: "the Hub wants a valid token (401); run 'hf auth login' or set HF_TOKEN",
    403: "the token has no access there (403); use one with the right to it, or another name",
    404: "the Hub has no such repository or owner (404); check the name",
    429: "the Hub is limiting requests (429); try again in a few minutes",
}


def _is_model_file(name: str) -> bool:
    private = name in (LOCAL_PATHS, DEV_LOGITS) or name.startswith(".") or "/" in name
    return not private and (name.endswith(_MODEL_SUFFIXES) or name in _TOKENIZER_TEXTS)


def _status(error: BaseException | None) -> int | None:
    """The HTTP status behind an error, which the client may have wrapped in others."""
    while error is not None:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return int(status)
        error = error.__cause__
    return None


def _explain(error: Exception) -> str:
    if isinstance(error, RevisionNotFoundError):
        return "the repository has no such revision (404); check --revision"
    return _CAUSES.get(_status(error) or 0) or summarise(error)


def _with_retries(call: Callable[[], Result]) -> Result:
    for attempt in range(ATTEMPTS - 1):
        try:
            return call()
        except Exception as error:
            status = _status(error)
            refused = status is not None and status < 500 and status != 429
            if refused or isinstance(error, HFValidationError) or hub.is_offline_mode():
                raise
            log.info("%s; trying again", _explain(error))
            time.sleep(FIRST_PAUSE_SECONDS * 2**attempt)
    return call()


def prepare_repository(repo: str, private: bool) -> str:
    """Make sure that the repository exists and that we may write to it; give its full id."""
    if not hub.get_token():
        raise TravisError(f"cannot push to {repo}: no token; run 'hf auth login' or set HF_TOKEN")
    api = hub.HfApi()
    try:
        created = _with_retries(lambda: api.create_repo(repo, private=private, exist_ok=True))
        # An existing repository is no proof of write access; asking how to upload a file is.
        probe = hub.CommitOperationAdd(MANIFEST, b"{}")
        _with_retries(lambda: api.preupload_lfs_files(created.repo_id, [probe]))
        if private and not _with_retries(lambda: api.model_info(created.repo_id)).private:
            raise TravisError("it exists and is public; make it private, or choose another name")
    except Exception as error:
        raise TravisError(f"cannot push to {repo}: {_explain(error)}") from error
    return created.repo_id


def push_model(folder: Path, repo: str, private: bool = False) -> str:
    """Upload what prediction needs, in one commit; give the repository's address."""
    from travis.storage.card import render_card

    model, api = ModelFolder(folder), hub.HfApi()
    files: dict[str, Path | bytes] = {
        path.name: model.file(path.name)
        for path in sorted(folder.iterdir())
        if path.is_file() and _is_model_file(path.name)
    }

    def commit(repo_id: str) -> None:
        # An earlier model's exports must not be left beside the new weights.
        stale = [n for n in api.list_repo_files(repo_id) if _is_model_file(n) and n not in files]
        operations: list[hub.CommitOperation] = [hub.CommitOperationDelete(name) for name in stale]
        operations += [hub.CommitOperationAdd(name, content) for name, content in files.items()]
        api.create_commit(repo_id, operations, commit_message="Upload a travis model")

    try:
        repo_id = prepare_repository(repo, private)
        if RUN_RECORD in files:
            files[CARD] = render_card(folder, repo_id).encode()
        _with_retries(lambda: commit(repo_id))
    except Exception as error:
        cause = (
            error if isinstance(error, TravisError) else f"cannot push to {repo}: {_explain(error)}"
        )
        retry = shlex.join(["travis", "push", str(folder), repo] + ["--private"] * private)
        raise TravisError(
            f"{cause}. The model is still in {folder}; retry with: {retry}"
        ) from error
    return f"{api.endpoint}/{repo_id}"


def download_model(repo: str, revision: str | None) -> Path:
    """The model's folder in the Hub's cache, which serves alone when the Hub cannot be reached."""
    patterns = [f"*{suffix}" for suffix in _MODEL_SUFFIXES] + list(_TOKENIZER_TEXTS)

    def download() -> str:
        # The manifest first, so that some other kind of model is not fetched in vain.
        folder = hub.snapshot_download(repo, revision=revision, allow_patterns=[MANIFEST])
        if not (Path(folder) / MANIFEST).exists():
            raise HFValidationError(f"it has no {MANIFEST}, so it is not a travis model")
        return hub.snapshot_download(repo, revision=revision, allow_patterns=patterns)

    try:
        return Path(_with_retries(download))
    except Exception as error:
        raise ModelError(
            f"{repo}: no such folder, and not from the Hub: {_explain(error)}"
        ) from error
