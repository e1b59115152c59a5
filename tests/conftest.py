"""Fixtures: a corpus, tiny encoders, one trained model of each system, and loopback servers."""

import os
import shutil
import tempfile
from dataclasses import replace

# Before any library reads them: no test may reach the network or the user's caches.
_HOME = tempfile.TemporaryDirectory(prefix="travis-tests-")
for _name in ("TRAVIS_DATA", "HF_TOKEN", "HF_HUB_CACHE", "HF_ENDPOINT"):
    os.environ.pop(_name, None)
os.environ.update(
    HF_HOME=f"{_HOME.name}/huggingface",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_XET="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    XDG_CACHE_HOME=f"{_HOME.name}/cache",
    TRAVIS_DATA_URL="unset://",
    CUDA_VISIBLE_DEVICES="",
    OMP_NUM_THREADS="1",
)

import pytest  # noqa: E402
from helpers import PROJECT, Result, travis_ok  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402
from servers import Hub, Mirror  # noqa: E402
from tiny_encoders import QUICK_CONFIG, build_encoder  # noqa: E402

import travis  # noqa: E402
from travis.commands import main  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(capfd):
    def run(*arguments):
        capfd.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The sample as a corpus folder, DATA/1.2/FR, with made-up POS and trees."""
    folder = tmp_path_factory.mktemp("data") / "1.2" / "FR"
    train, test = (
        list(travis.read_cupt(PROJECT / f"sample/{name}.cupt")) for name in ("train", "test")
    )
    verbs = {s.tokens[m.positions[0]].lemma for s in train for m in s.mwes}

    def analysed(sentence):
        tokens = [
            token._replace(
                upos="VERB" if token.lemma in verbs else "X",
                head=i - 1,
                deprel="dep" if i else "root",
            )
            for i, token in enumerate(sentence.tokens)
        ]
        return replace(sentence, tokens=tokens, block=None)

    for name, sentences in {"train": train[:220], "dev": train[220:], "test": test}.items():
        travis.write_cupt(map(analysed, sentences), folder / f"{name}.cupt")
    blind = (replace(analysed(s), mwes=(), annotated=False) for s in test)
    travis.write_cupt(blind, folder / "test.blind.cupt")
    readme = (
        "Authors\n---\nThe <b>sample</b> team\n\n## Licence\nCC-BY-NC-SA 4.0\n\n## Other\nUnrelated"
    )
    (folder / "README.md").write_text(readme)
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, corpus):
    root = tmp_path_factory.mktemp("encoders")
    words = [
        word for sentence in travis.read_cupt(corpus / "train.cupt") for word in sentence.words
    ]

    def get(kind="bert"):
        if not (root / kind).exists():
            build_encoder(kind, words, root / kind)
        return root / kind

    return get


@pytest.fixture(scope="session")
def quick(tmp_path_factory):
    path = tmp_path_factory.mktemp("configs") / "quick.toml"
    path.write_text(QUICK_CONFIG)
    return path


@pytest.fixture(scope="session")
def on_corpus(corpus):
    return ["train", "--lang", "fr", "--data", corpus.parent.parent]


@pytest.fixture(scope="session")
def trained(tmp_path_factory, corpus, on_corpus, encoder, quick):
    """The folder of a model of one of SYSTEMS; tests that change it take a copy."""
    root = tmp_path_factory.mktemp("models")

    def get(system, copy_to=None):
        if not (root / system).exists():
            flags = ["--system", system]
            if system in ("default", "paper"):
                flags = [
                    "--recipe",
                    system,
                    "--encoder",
                    encoder(),
                    "--config",
                    quick,
                    "--runs",
                    1,
                    "--epochs",
                    8,
                ]
            if system == "paper":
                # An encoder that was never pretrained can only learn by heart.
                flags += ["--dev", corpus / "train.cupt", "--epochs", 20]
            travis_ok(*on_corpus, *flags, "--output", root / system)
        return shutil.copytree(root / system, copy_to) if copy_to else root / system

    return get


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "hub-home") as server:
        yield server


@pytest.fixture
def mirror(tmp_path, corpus, monkeypatch):
    with Mirror() as server:
        server.files.update(
            {f"/1.2/FR/{path.name}": path.read_bytes() for path in corpus.iterdir()}
        )
        monkeypatch.setenv("TRAVIS_DATA_URL", server.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield server
