"""A folder or a Hub id to the system that it holds."""

from pathlib import Path

from travis.encoder.batches import Backend
from travis.errors import ModelError, UsageError
from travis.files import PathLike
from travis.machine import rank_count
from travis.storage.model_folder import ModelFolder, damaged, reading
from travis.systems.identifier import Identifier

BACKENDS = ("auto", "torch", "onnx", "onnx-fp32", "onnx-int8")


def load(model: PathLike, *, revision: str | None = None, backend: str = "auto") -> Identifier:
    """Open a model of any system from a folder, or by its id on the Hugging Face Hub."""
    if backend not in BACKENDS:
        raise UsageError(f"the back end is one of {', '.join(BACKENDS)}, not {backend!r}")
    folder = open_folder(model, revision)
    system = folder.manifest.system
    if system != "bert" and backend.startswith("onnx"):
        raise UsageError(f"the {system} system has no ONNX back end; leave the back end out")
    with reading(folder.path):
        if system == "bert":
            from travis.systems.tagger.system import Tagger

            return Tagger.load(folder, _open_backend(folder, backend))
        if system == "lexicon":
            from travis.systems.lexicon import LexiconIdentifier

            return LexiconIdentifier.load(folder)
        if system in ("svm", "mlp"):
            from travis.systems.transition.system import TransitionIdentifier

            return TransitionIdentifier.load(folder)
    raise damaged(folder.path, f"this release knows no system {system!r}")


def open_folder(model: PathLike, revision: str | None = None) -> ModelFolder:
    path = Path(model).expanduser()
    if path.exists():
        if revision:
            raise UsageError(f"{model} is a folder, and only models on the Hub have revisions")
        return ModelFolder(path)
    # A path object, or a name that starts in a folder here, is a mistyped folder and no Hub id.
    owner, _, name = str(model).partition("/")
    if not isinstance(model, str) or not owner or not name or "/" in name or owner[0] in ".~":
        raise ModelError(f"{model}: no such folder; give a model's folder or a Hub id (user/name)")
    from travis.storage.hub import download_model

    return ModelFolder(download_model(model, revision))


def _open_backend(folder: ModelFolder, backend: str) -> Backend:
    if backend != "torch":
        from travis.encoder.onnx_backend import open_exported

        if exported := open_exported(folder, backend):
            return exported
    import torch

    from travis.encoder.network import Network, TorchBackend

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if rank_count() > 1:
        from travis.encoder.ranks import join_ranks

        device = join_ranks().device
    return TorchBackend(Network.load(folder), device)
